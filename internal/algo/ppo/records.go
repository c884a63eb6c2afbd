package ppo

import (
	"errors"
	"math"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// takeFigures follows an update that was applied.
func (l *Learner) takeFigures(rate, value, explained float64) {
	l.figures.Take(l.device.stats, rate)
	entropy, _ := l.figures.Latest(compute.ChoiceEntropyStat)
	l.vitals = algo.Diagnostics{Known: true, Value: value, ChoiceEntropy: entropy}
	if !math.IsNaN(explained) {
		l.explained, l.explains = l.explained+explained, l.explains+1
	}
}

// Metrics implements algo.Learner.
func (l *Learner) Metrics() map[string]float64 {
	metrics := l.figures.Means(map[string]compute.Stat{
		"policy_loss": compute.PolicyLossStat, "value_loss": compute.ValueLossStat, "entropy": compute.EntropyStat,
		"kl": compute.KLStat, "clip_fraction": compute.ClippedStat,
	})
	if metrics == nil {
		return nil
	}
	if l.explains > 0 {
		metrics["explained_variance"] = l.explained / l.explains
	}
	l.explained, l.explains = 0, 0
	for _, logStd := range nn.Row(l.policy.Params.Data, l.policy.LogStd, 0) {
		metrics["noise"] += math.Exp(float64(logStd)) / float64(l.policy.LogStd.Columns)
	}
	return metrics
}

// Export implements algo.Learner.
func (l *Learner) Export(file *safetensors.File, prefix string) error {
	l.layout.Export(file, prefix, compute.Contents(l.params))
	l.optimizer.Export(file, prefix+"optimizer/")
	return errors.Join(l.recovery.Export(file, prefix), file.Encode(prefix+"state", l.state))
}

// Import implements algo.Learner.
func (l *Learner) Import(file *safetensors.File, prefix string, policy *model.Policy, sameRun bool) error {
	flat := make([]float32, l.layout.Size)
	err := errors.Join(l.layout.Import(file, prefix, flat), l.optimizer.Import(file, prefix+"optimizer/"), file.Decode(prefix+"state", &l.state))
	if err != nil {
		return err
	}
	l.policy.CopyFrom(policy)
	if l.Cloning != nil && !sameRun { // the best of the clones, and not the last
		copy(flat, policy.Params.Data)
	}
	l.setParams(flat)
	if l.Cloning != nil && sameRun && len(l.Config.Imitate.Recordings) > 0 {
		l.policy.CopyFrom(policy)
	}
	return l.recovery.Import(file, prefix, sameRun)
}

// Adopt implements algo.Learner. With no critic, a new one first learns alone, as after imitation.
func (l *Learner) Adopt(policy *model.Policy) {
	flat := compute.Contents(l.params)
	copy(flat, policy.Params.Data)
	if critic := policy.Critic; critic == nil {
		l.Cloning = &cloning{}
	} else {
		copy(flat[policy.Layout.Size:], critic.Params)
		if l.Config.Normalize.Rewards {
			l.Values.Moments = normalize.Moments{Count: normalize.RecalledCount, Mean: critic.Shift, Variance: critic.Scale * critic.Scale}
		}
	}
	l.policy.CopyFrom(policy)
	l.setParams(flat)
	l.Observations.Recall(policy.Schema.Inputs, policy.Mean.Data, policy.Scale.Data)
	l.recovery.Trust()
}
