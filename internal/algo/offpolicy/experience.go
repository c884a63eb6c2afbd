package offpolicy

import (
	"cmp"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// normalizeEvery is how many observations are gathered before the normaliser moves.
const normalizeEvery = 1024

// store puts new steps in the buffer, and has the normalisers follow them.
func (l *Learner) store(batch []*trajectory.Segment) {
	c, state := l.Config, &l.state
	policy := l.Policy()
	inputs := policy.Schema.Inputs
	for _, s := range batch {
		l.buffer.Add(s)
		state.Rewards.Add(s.Reward)
		state.Steps += int64(s.Len())
		state.Unlearned += min(int64(s.Len()), max(0, state.Steps-l.settings.BurnIn))
		if c.Normalize.Observations && inputs.Stats() > 0 {
			l.fresh = append(l.fresh, s.Obs[:s.Len()*inputs.Size]...)
			state.Observations.Images.Center(inputs, s.Image[:s.Len()*inputs.PixelBytes()], policy.Mean.Data)
		}
	}
	if len(l.fresh) >= normalizeEvery*inputs.Size || l.due() && state.Updates == 0 {
		state.Observations.Update(l.Pool, inputs, l.fresh, policy.Mean.Data, policy.Scale.Data)
		l.fresh = l.fresh[:0]
	}
	if c.Normalize.Rewards && state.Updates > 0 {
		// This is only for its warning: the buffer's rewards are clipped as they are drawn.
		l.ClipRewards(batch, state.Rewards.Limit())
	}
}

// due reports whether there have been steps enough for another gradient.
func (l *Learner) due() bool { return l.state.Unlearned >= l.settings.LearnEvery && l.buffer.Len() > 0 }

// draw sends the batch for the gradient that is due, and counts that as done.
func (l *Learner) draw(at algo.Progress) {
	state := &l.state
	d := replay.Draw{
		Rows: l.settings.Batch, Steps: l.settings.NStep, Gamma: float32(l.Gamma()),
		RewardLimit: math.MaxFloat32, RewardScale: 1,
		Correction: 0.4 + 0.6*l.Schedule.Overall(at.Steps),
	}
	if unit := state.Rewards.Unit(); l.Config.Normalize.Rewards && unit > 0 {
		if unit > 2*state.RewardUnit {
			l.changeUnit(unit)
		}
		d.RewardLimit = float32(min(state.Rewards.Limit(), math.MaxFloat32))
		d.RewardScale = float32(1 / state.RewardUnit)
	}
	l.Seed.Named("replay").Numbered(state.Updates).Start(&l.source)
	state.Updates++
	state.Unlearned -= l.settings.LearnEvery
	l.buffer.Sample(&l.sample, d, l.rng)
	l.Batch.send(&l.sample, l.rng)
}

// changeUnit rescales the networks, so that their values stand for the same rewards as before.
func (l *Learner) changeUnit(unit float64) {
	factor := float32(cmp.Or(l.state.RewardUnit, unit) / unit)
	for _, params := range []compute.Floats{l.Params, l.target} {
		weights := compute.Contents(params)
		l.algorithm.Rescale(weights, factor)
		params.Write(0, weights)
	}
	l.state.RewardUnit = unit
}

// skip follows a step that was left out. The transitions that caused it leave the buffer,
// or they would be drawn again and again.
func (l *Learner) skip(at algo.Progress) error {
	rows, sample := l.settings.Batch, &l.sample
	spaces := l.Policy().Schema
	blame, err := l.Trace(l.step, 0, rows, rows)
	if err != nil {
		return err
	}
	obsSize, actionSize := spaces.Inputs.Size, spaces.Heads.Size()
	rewards := float64(sample.Return[blame.Row]) * l.Unit()
	f := algo.Failure{
		At: at, Blame: blame, Schema: spaces, Origin: "a transition in the replay buffer",
		Obs:     slices.Concat(sample.Obs[blame.Row*obsSize:][:obsSize], sample.Next.Obs[blame.Row*obsSize:][:obsSize]),
		Action:  sample.Action[blame.Row*actionSize:][:actionSize],
		Rewards: "The rewards in its target came to " + schema.Number(rewards) + ".",
	}
	if !blame.Widespread() {
		f.Origin += ", which will not be drawn again"
		for _, row := range blame.HugeRows {
			l.buffer.Forget(sample, row)
		}
	}
	return l.recovery.Failed(f)
}
