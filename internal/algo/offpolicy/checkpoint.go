package offpolicy

import (
	"errors"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// hasOwnWeights reports whether the learner has any that do not act. If not, the checkpoint's policy has them all.
func (l *Learner) hasOwnWeights() bool { return l.Layout.Size > l.Policy().Layout.Size }

// Export implements [algo.Learner].
func (l *Learner) Export(file *safetensors.File, prefix string) error {
	if l.hasOwnWeights() {
		l.Layout.Export(file, prefix, compute.Contents(l.Params))
	}
	l.Layout.Export(file, prefix+"target/", compute.Contents(l.target))
	l.Optimizer.Export(file, prefix+"optimizer/")
	safetensors.Put(file, prefix+"fresh", slices.Clone(l.fresh))
	return errors.Join(
		l.recovery.Export(file, prefix),
		l.buffer.Export(file, prefix+"replay/"),
		file.Encode(prefix+"state", l.state),
	)
}

// Import implements [algo.Learner]. A new run gathers its own experience.
func (l *Learner) Import(file *safetensors.File, prefix string, policy *model.Policy, sameRun bool) error {
	weights := l.WeightsFrom(policy)
	target := slices.Clone(weights)
	err := errors.Join(l.Optimizer.Import(file, prefix+"optimizer/"), file.Decode(prefix+"state", &l.state))
	if sameRun || file.Has(prefix+"fresh") { // a run of PQN has no target network
		err = errors.Join(err, l.Layout.Import(file, prefix+"target/", target))
	}
	if l.hasOwnWeights() {
		err = errors.Join(err, l.Layout.Import(file, prefix, weights))
	}
	if err != nil {
		return err
	}
	l.Params.Write(0, weights)
	l.target.Write(0, target)
	if err := l.recovery.Import(file, prefix, sameRun); err != nil {
		return err
	}
	if !sameRun {
		l.state.Steps, l.state.Unlearned = 0, 0
		return nil
	}
	if l.fresh, err = safetensors.Get[float32](file, prefix+"fresh"); err != nil {
		return err
	}
	return l.buffer.Import(file, prefix+"replay/")
}

// Adopt implements [algo.Learner].
func (l *Learner) Adopt(policy *model.Policy) {
	l.restart(l.WeightsFrom(policy))
	l.state.Updates = 1 // its values have their offset and their centre already
	l.state.Observations.Recall(policy.Schema.Inputs, policy.Mean.Data, policy.Scale.Data)
	if policy.Critic != nil && l.Config.Normalize.Rewards {
		l.state.Recall(policy.Critic.Units)
	}
	l.recovery.Trust()
}
