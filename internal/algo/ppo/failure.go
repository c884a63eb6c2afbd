package ppo

import (
	"errors"
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

func finite(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return v-v != 0 })
}

// failure is the rows of a pass that were not finite. If marked, steps may have been taken before it.
type failure struct {
	first, rows int
	marked      bool
}

// skip leaves out a whole update. It looks for the cause first, with the weights that showed it.
func (l *Learner) skip(batch []*trajectory.Segment, at algo.Progress, pass algo.Pass, failed failure) error {
	networks := []nn.Network{{Name: "policy", Layers: l.policy.Net, Params: l.params}, {Name: "critic", Layers: l.critic, Params: l.params}}
	blame, err := nn.Trace(l.Device, pass.Program, networks, failed.first, failed.rows, len(l.data.value))
	if failed.marked {
		err = errors.Join(err, l.optimizer.Rewind())
	}
	if err != nil {
		return err
	}
	step := blame.Row
	for step >= batch[0].Rows() {
		step, batch = step-batch[0].Rows(), batch[1:]
	}
	s, layout := batch[0], l.policy.Schema
	f := algo.Failure{At: at, Blame: blame, Schema: layout, Origin: s.Describe(step), Obs: s.Obs[step*layout.Inputs.Size:][:layout.Inputs.Size]}
	if step < s.Len() {
		f.Action = s.Action[step*layout.Heads.Size():][:layout.Heads.Size()]
		reward := func(i int) string { return schema.Number(float64(s.Reward[step+i] + l.Offset.Value)) }
		f.Rewards = "Its reward was " + reward(0) + "."
		if later := algo.Largest(s.Reward[step:]); later > 0 {
			f.Rewards += fmt.Sprintf(" The largest after it was %s, at decision %d.", reward(later), s.Age+int64(step+later)+1)
		}
	}
	return l.recovery.Failed(f)
}

func (l *Learner) goBack(weights []float32) {
	l.setParams(weights)
	l.optimizer.Reset()
}
