package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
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
	plain := *c
	plain.AgentIDs, plain.Groups = 0, nil
	k := &checker{rewards: map[*rollout.Controller]*rewardSizes{}}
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
	actors     *actorSet
	options    rollout.Options
	rewards    map[*rollout.Controller]*rewardSizes
	ownSeconds float64
}

type rewardSizes struct {
	normalize.Rewards
	largest float64 // in absolute size
}

func (k *checker) play(collector *rollout.Collector) error {
	var sample *episodelog.Log
	ticks := int64(0)
	for began := time.Now(); time.Since(began) < checkTime && collector.Steps() < checkSteps; ticks++ {
		if err := collector.Tick(); err != nil {
			return err
		}
		k.actors.gather(collector)
		k.measureRewards()
		if sample == nil {
			sample = collector.Sample(checkRepeat)
		}
	}
	k.ownSeconds = collector.OwnSeconds()
	collector.NoteEndless()
	collector.NoteConstants()
	k.noteOutlierRewards()
	if collector.Steps() == 0 && ticks >= checkRepeat && firstFault(k.options.Log.List()) == nil {
		return guard.NoAgents(ticks)
	}
	return k.repeat(cmp.Or(sample, collector.Sample(0)))
}

// repeat plays an episode again, after the world has been through others.
func (k *checker) repeat(sample *episodelog.Log) error {
	if sample == nil || sample.First > 0 || !k.options.Reseed {
		return nil
	}
	options := k.options
	options.Log = &finding.Log{} // what it meets has been counted
	again := rollout.New(options)
	defer again.Close()
	how, err := again.Replay(sample)
	if err == nil && how.Differed >= 0 {
		at := finding.Place{World: sample.World, Step: how.Differed}
		k.options.Log.Add(guard.Unseeded(at, "An episode was played twice, with others in between."))
	}
	return err
}

func (k *checker) measureRewards() {
	for _, a := range k.actors.list {
		if k.rewards[a.controller] == nil {
			k.rewards[a.controller] = &rewardSizes{}
		}
		sizes := k.rewards[a.controller]
		for _, s := range a.controller.Batch.Segments {
			sizes.Add(s.Reward)
			for _, reward := range s.Reward {
				if math.Abs(float64(reward)) > math.Abs(sizes.largest) {
					sizes.largest = float64(reward)
				}
			}
		}
	}
}

func (k *checker) noteOutlierRewards() {
	for _, a := range k.actors.list {
		sizes := k.rewards[a.controller]
		if sizes == nil || math.Abs(sizes.largest) <= sizes.Limit() {
			continue
		}
		clipped := math.Copysign(sizes.Limit(), sizes.largest)
		k.options.Log.Add(finding.New(finding.Warning, "reward.outlier",
			fmt.Sprintf("group %s got a reward of %s, tens of thousands of times its usual size",
				a.controller.Name, schema.Number(sizes.largest)),
			fmt.Sprintf("Training would clip it to %s, unless normalize.rewards is off.", schema.Number(clipped)),
			"If it is a mistake, fix the environment."))
	}
}
