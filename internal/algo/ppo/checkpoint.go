package ppo

import (
	"errors"

	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// Export implements [algo.Learner].
func (l *Learner) Export(file *safetensors.File, prefix string) error {
	l.Layout.Export(file, prefix, compute.Contents(l.Params))
	l.Optimizer.Export(file, prefix+"optimizer/")
	return errors.Join(
		l.recovery.Export(file, prefix),
		l.CentralInputs().Export(file, prefix),
		file.Encode(prefix+"state", l.state),
	)
}

// Import implements [algo.Learner].
func (l *Learner) Import(file *safetensors.File, prefix string, policy *model.Policy, sameRun bool) error {
	if !l.CentralInputs().Matches(file, prefix) {
		return l.importActor(file, prefix, policy)
	}
	flat := make([]float32, l.Layout.Size)
	err := errors.Join(
		l.CentralInputs().Import(file, prefix),
		l.Layout.Import(file, prefix, flat),
		l.Optimizer.Import(file, prefix+"optimizer/"),
		file.Decode(prefix+"state", &l.state),
	)
	if err != nil {
		return err
	}
	l.Policy().CopyFrom(policy)
	if l.Cloning != nil && !sameRun { // the best of the clones, and not the last
		copy(flat, policy.Params.Data)
	}
	l.setParams(flat)
	if l.Cloning != nil && sameRun && len(l.Config.Imitate.Recordings) > 0 {
		l.Policy().CopyFrom(policy)
	}
	return l.recovery.Import(file, prefix, sameRun)
}

// importActor is Import from a learner whose critic had other inputs. A new critic first learns alone.
func (l *Learner) importActor(file *safetensors.File, prefix string, policy *model.Policy) error {
	if err := file.Decode(prefix+"state", &l.state); err != nil {
		return err
	}
	l.CriticInputs, l.Cloning = normalize.Observations{}, &cloning{}
	l.setParams(l.WeightsFrom(withoutCritic(policy)))
	l.recovery.Trust()
	return nil
}

func withoutCritic(policy *model.Policy) *model.Policy {
	actor := *policy
	actor.Critic = nil
	return &actor
}

// Adopt implements [algo.Learner]. With no critic that it can use, a new one first learns alone, as after imitation.
func (l *Learner) Adopt(policy *model.Policy) {
	if l.CentralInputs() != nil {
		policy = withoutCritic(policy)
	}
	if critic := policy.Critic; critic == nil {
		l.Cloning = &cloning{}
	} else if l.Config.Normalize.Rewards {
		variance := critic.Scale * critic.Scale
		l.Values.Moments = normalize.Moments{Count: normalize.RecalledCount, Mean: critic.Shift, Variance: variance}
	}
	l.setParams(l.WeightsFrom(policy))
	l.Observations.Recall(policy.Schema.Inputs, policy.Mean.Data, policy.Scale.Data)
	l.recovery.Trust()
}
