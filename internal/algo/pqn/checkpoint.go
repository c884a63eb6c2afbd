package pqn

import (
	"errors"

	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// Export implements [algo.Learner]. The checkpoint's policy has all the weights.
func (l *Learner) Export(file *safetensors.File, prefix string) error {
	l.Optimizer.Export(file, prefix+"optimizer/")
	return errors.Join(l.recovery.Export(file, prefix), file.Encode(prefix+"state", l.state))
}

// Import implements [algo.Learner].
func (l *Learner) Import(file *safetensors.File, prefix string, policy *model.Policy, sameRun bool) error {
	l.Params.Write(0, l.WeightsFrom(policy))
	return errors.Join(
		l.Optimizer.Import(file, prefix+"optimizer/"),
		file.Decode(prefix+"state", &l.state),
		l.recovery.Import(file, prefix, sameRun),
	)
}

// Adopt implements [algo.Learner].
func (l *Learner) Adopt(policy *model.Policy) {
	l.restart(l.WeightsFrom(policy))
	l.Observations.Recall(policy.Schema.Inputs, policy.Mean.Data, policy.Scale.Data)
	if policy.Critic != nil && l.Config.Normalize.Rewards {
		l.Recall(policy.Critic.Units)
	}
	l.recovery.Trust()
}

// restart goes on from some weights, with a fresh optimiser.
func (l *Learner) restart(weights []float32) {
	l.Params.Write(0, weights)
	l.ShareActor()
	l.Optimizer.Reset()
}
