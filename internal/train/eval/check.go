package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/explore"
	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/health"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

const (
	// A check lasts this long, or this many steps if they come sooner.
	checkTime  = 3 * time.Second
	checkSteps = 200_000
	// checkExtreme is the share of its actions that are extreme.
	checkExtreme = 0.25
	// checkRepeat is how many steps of one episode are played again, to see whether the world repeats them.
	checkRepeat = 300
)

// CheckWorlds is the most worlds that a check makes. With few, each gets far enough to stall.
const CheckWorlds = 2

// Check plays random and extreme legal actions through every check that training makes, and a few of its own.
func Check(ctx context.Context, c *config.Config, rt runner.Runtime) (results.Result, error) {
	return check(ctx, c, rt, checkSteps)
}

func check(ctx context.Context, c *config.Config, rt runner.Runtime, steps int64) (results.Result, error) {
	plain := *c
	plain.AgentIDs, plain.Groups = 0, nil
	k := &checker{config: c, steps: steps, surveys: map[*rollout.Controller]*survey{}}
	k.actors = &actorSet{make: func(g env.Group) (*rollout.Controller, error) {
		random := policymap.Random(checkExtreme)
		return &rollout.Controller{Name: g.Name, Schema: schema.New(g), Script: random, Learns: true}, nil
	}}
	if c.Opponent == policymap.SelfPlay { // random play is its own opponent
		rt.Opponent = nil
	}
	k.options = rt.Options(c, "check", policymap.New(&plain, k.actors.controllerFor, rt.Opponent))
	k.options.Timed = true
	k.options.WatchCameras = true
	k.options.Twins, k.options.Transcript = c.Reseed, &k.first.transcript
	if k.options.OnFault == rollout.Contain {
		k.options.OnFault = rollout.Continue
	}
	r, err := k.actors.run(ctx, k.options, k.play)
	if err == nil && k.ownSeconds > 0 {
		r.EnvStepsPerSecond = float64(r.Steps) / k.ownSeconds
	}
	err = cmp.Or(err, firstFault(r.Findings))
	r.Status = results.StatusOf(err)
	r.Parameters = c.Plan().Results()
	return r, err
}

type checker struct {
	config     *config.Config
	steps      int64 // the most that it takes
	actors     *actorSet
	options    rollout.Options
	surveys    map[*rollout.Controller]*survey
	first      firstEpisode
	ownSeconds float64
}

// survey follows one group as training would.
type survey struct {
	config  *config.Config
	rewards normalize.Rewards
	largest float64 // in absolute size
	horizon algo.Horizon
	health  health.Monitor
}

func (k *checker) play(collector *rollout.Collector) error {
	ticks := int64(0)
	for began := time.Now(); time.Since(began) < checkTime && collector.Steps() < k.steps; ticks++ {
		if err := collector.Tick(); err != nil {
			return err
		}
		k.actors.gather(collector)
		k.observe()
		k.first.take(collector, checkRepeat)
	}
	k.ownSeconds = collector.OwnSeconds()
	collector.NoteEndless()
	collector.NoteConstants()
	k.noteOutlierRewards()
	if collector.Steps() == 0 && ticks >= checkRepeat && firstFault(k.options.Log.List()) == nil {
		return guard.NoAgents(ticks)
	}
	k.first.take(collector, 0)
	err := k.first.repeat(k.options)
	for _, a := range k.actors.list {
		if s := k.surveys[a.controller]; s != nil {
			u := health.Update{Config: s.config, Controller: a.controller, Gamma: s.horizon.Gamma(s.config)}
			s.health.Survey(u, k.options.Log)
		}
	}
	return err
}

func (k *checker) observe() {
	for _, a := range k.actors.list {
		if k.surveys[a.controller] == nil {
			k.surveys[a.controller] = &survey{
				config: k.config.ForGroup(a.controller.Name),
				health: health.New(a.controller.Schema.Heads.Continuous),
			}
		}
		group := k.surveys[a.controller]
		group.health.Observe(a.controller, group.horizon.Gamma(group.config), &explore.Explorer{})
		group.horizon.Observe(a.controller.Batch.Segments)
		for _, s := range a.controller.Batch.Segments {
			group.rewards.Add(s.Reward)
			for _, reward := range s.Reward {
				if math.Abs(float64(reward)) > math.Abs(group.largest) {
					group.largest = float64(reward)
				}
			}
		}
	}
}

func (k *checker) noteOutlierRewards() {
	for _, a := range k.actors.list {
		group := k.surveys[a.controller]
		if group == nil || math.Abs(group.largest) <= group.rewards.Limit() {
			continue
		}
		clipped := math.Copysign(group.rewards.Limit(), group.largest)
		k.options.Log.Add(finding.New(finding.Warning, "reward.outlier",
			fmt.Sprintf("group %s got a reward of %s, tens of thousands of times its usual size",
				a.controller.Name, schema.Number(group.largest)),
			fmt.Sprintf("Training would clip it to %s, unless normalize.rewards is off.", schema.Number(clipped)),
			"If it is a mistake, fix the environment."))
	}
}
