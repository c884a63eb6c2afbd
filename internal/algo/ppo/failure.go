package ppo

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/nn"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/schema"
)

func finite(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return v-v != 0 })
}

// skip leaves out a whole update, some rows of which were not finite in a pass. It looks for
// the cause first, since undo takes back the weights that showed it.
func (l *Learner) skip(batch []*rollout.Stretch, at algo.Progress, pass algo.Pass, first, rows int, undo func()) error {
	networks := []nn.Network{{Name: "policy", Layers: l.policy.Net, Params: l.params}, {Name: "critic", Layers: l.critic, Params: l.params}}
	blame, err := nn.Trace(l.Device, pass.Program, networks, first, rows, len(l.data.value))
	if undo(); err != nil {
		return err
	}
	step := blame.Row
	for step >= rowsOf(batch[0]) {
		step, batch = step-rowsOf(batch[0]), batch[1:]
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
