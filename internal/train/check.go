package train

import (
	"context"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/cast"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/report"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/schema"
)

// A check lasts this long, or this many steps if they come sooner. Some of its actions are extreme.
const (
	checkTime    = 3 * time.Second
	checkSteps   = 200_000
	checkExtreme = 0.25
)

// Check plays random and extreme legal actions through every check that training makes.
func Check(ctx context.Context, c *config.Config, m Machinery) (report.Result, error) {
	plain := *c
	plain.AgentIDs, plain.Groups = 0, nil
	actors := &troupe{make: func(g env.Group) (*rollout.Role, error) {
		return &rollout.Role{Name: g.Name, Schema: schema.New(g), Script: cast.Random(checkExtreme), Learns: true}, nil
	}}
	if c.Opponent == SelfPlay { // random play is its own opponent
		m.Opponent = nil
	}
	director := cast.New(&plain, actors.roleFor, m.Opponent)
	return perform(ctx, m, actors, m.rollout(c, "check", director), func(collector *rollout.Collector) error {
		for began := time.Now(); time.Since(began) < checkTime && collector.Steps() < checkSteps; {
			if err := collector.Collect(1); err != nil {
				return err
			}
			actors.gather(collector)
		}
		return nil
	})
}
