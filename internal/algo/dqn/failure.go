package dqn

import (
	"cmp"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/nn"
	"github.com/surefoot-rl/surefoot/internal/schema"
)

// skip follows a gradient that was left out. Transitions that caused it leave the buffer, or
// they would be drawn again and again.
func (l *Learner) skip(at algo.Progress) error {
	networks := []nn.Network{{Name: "network", Layers: l.policy.Net, Params: l.params}, {Name: "target network", Layers: l.policy.Net, Params: l.target}}
	rows, b, layout := len(l.misses), &l.batch, l.policy.Schema
	blame, err := nn.Trace(l.Device, l.descend.Program, networks, 0, rows, rows)
	if err != nil {
		return err
	}
	inputs, heads := layout.Inputs.Size, layout.Heads.Size()
	f := algo.Failure{
		At: at, Blame: blame, Schema: layout, Origin: "a transition in the replay buffer",
		Obs:     slices.Concat(b.Obs[blame.Row*inputs:][:inputs], b.NextObs[blame.Row*inputs:][:inputs]),
		Action:  b.Action[blame.Row*heads:][:heads],
		Rewards: "The rewards in its target came to " + schema.Number(float64(b.Return[blame.Row])*cmp.Or(l.RewardUnit, 1)) + ".",
	}
	if !blame.Widespread() {
		f.Origin += ", which will not be drawn again"
		for _, row := range blame.WildRows {
			l.memory.Forget(b, row)
		}
	}
	return l.recovery.Failed(f)
}

func (l *Learner) goBack(weights []float32) {
	l.params.Write(0, weights)
	l.target.Write(0, weights)
	l.optimizer.Reset()
}
