package offpolicy

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// normalizeEvery is how many observations are gathered before the normaliser moves.
const normalizeEvery = 1024

// maxFirstRewards is enough to find an offset in.
const maxFirstRewards = 4096

// store puts new steps in the buffer, and has the normalisers follow them.
func (l *Learner) store(batch []*trajectory.Segment) {
	c, state := l.Config, &l.state
	policy := l.Policy()
	inputs := policy.Schema.Inputs
	for _, s := range batch {
		l.buffer.Add(s)
		state.Steps += int64(s.Len())
		state.Unlearned += min(int64(s.Len()), max(0, state.Steps-l.settings.BurnIn))
		if c.Normalize.Observations && inputs.Stats() > 0 {
			first := len(l.fresh)
			l.fresh = append(l.fresh, s.Obs[:s.Len()*inputs.Size]...)
			if l.hindsight != nil {
				l.hindsight.MixGoals(l.fresh, first)
			}
			state.Observations.Images.Center(inputs, s.Image[:s.Len()*inputs.PixelBytes()], policy.Mean.Data)
		}
	}
	if len(l.fresh) >= normalizeEvery*inputs.Size || l.due() && state.Updates == 0 {
		state.Observations.Update(l.Pool, inputs, l.fresh, policy.Mean.Data, policy.Scale.Data)
		l.fresh = l.fresh[:0]
	}
	if c.Normalize.Rewards {
		l.observeRewards(batch)
	}
}

// observeRewards changes those of a batch that the buffer has copied. The buffer's own are changed as they are drawn.
func (l *Learner) observeRewards(batch []*trajectory.Segment) {
	state := &l.state
	state.ObserveRewards(batch)
	if state.Updates > 0 {
		l.ClipRewards(batch, state.Rewards.Limit()) // for its warning
		return
	}
	if l.hindsight != nil { // under which a life may terminate at any age, so no offset is harmless
		return
	}
	if len(state.FirstRewards) < maxFirstRewards {
		state.FirstRewards = algo.AppendRewards(state.FirstRewards, batch)
	}
	if l.due() {
		state.FindOffset(state.FirstRewards)
		state.FirstRewards = nil
	}
}

// due reports whether there have been steps enough for another gradient.
func (l *Learner) due() bool { return l.state.Unlearned >= l.settings.LearnEvery && l.buffer.Len() > 0 }

// draw sends the batch for the gradient that is due, and counts that as done.
func (l *Learner) draw(at algo.Progress) error {
	state := &l.state
	d := replay.Draw{
		Rows: l.settings.Batch, Steps: l.settings.NStep, Gamma: float32(l.Gamma()),
		RewardLimit: math.MaxFloat32, RewardScale: 1,
		Correction: 0.4 + 0.6*l.Schedule.Overall(at.Steps),
	}
	if l.Config.Normalize.Rewards {
		if factor, grew := state.GrowUnit(); grew {
			l.changeWeights(l.algorithm.Rescale, factor)
		}
		if limit := state.Rewards.Limit(); limit > 0 {
			d.RewardLimit = float32(min(limit, math.MaxFloat32))
		}
		d.RewardOffset, d.RewardScale = state.Offset.Value, float32(1/l.Unit())
	}
	l.Seed.Named("replay").Numbered(state.Updates).Start(&l.source)
	if state.Updates == 0 && l.Config.Normalize.Rewards {
		if err := l.centerValues(d); err != nil {
			return err
		}
	}
	if err := l.drawFromBuffer(d); err != nil {
		return err
	}
	state.Updates++
	state.Unlearned -= l.settings.LearnEvery
	l.Batch.send(&l.sample, l.rng)
	return nil
}

func (l *Learner) drawFromBuffer(d replay.Draw) error {
	if l.hindsight != nil {
		return l.sampleWithHindsight(d)
	}
	l.buffer.Sample(&l.sample, d, l.rng)
	return nil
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
