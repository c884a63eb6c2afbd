package dqn

import (
	"errors"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
)

func (l *Learner) takeFigures(rate float64) {
	l.figures.Take(l.stats, rate)
	if value, ok := l.figures.Latest(compute.ValueStat); ok {
		l.vitals = algo.Diagnostics{Known: true, Value: value * l.Unit()}
	}
}

// Metrics implements algo.Learner.
func (l *Learner) Metrics() map[string]float64 {
	metrics := l.figures.Means(map[string]compute.Stat{"value_loss": compute.ValueLossStat, "mean_value": compute.ValueStat})
	if metrics != nil {
		metrics["mean_value"] *= l.Unit()
		metrics["epsilon"], metrics["replay_size"] = float64(l.epsilon), float64(l.experience.Buffer.Len())
	}
	return metrics
}

// Export implements algo.Learner.
func (l *Learner) Export(file *safetensors.File, prefix string) error {
	l.policy.Layout.Export(file, prefix+"target/", compute.Contents(l.target))
	l.optimizer.Export(file, prefix+"optimizer/")
	return errors.Join(l.recovery.Export(file, prefix), l.experience.Export(file, prefix), file.Encode(prefix+"state", l.state))
}

// Import implements algo.Learner.
func (l *Learner) Import(file *safetensors.File, prefix string, policy *model.Policy, sameRun bool) error {
	target := make([]float32, l.policy.Layout.Size)
	err := errors.Join(l.policy.Layout.Import(file, prefix+"target/", target), l.optimizer.Import(file, prefix+"optimizer/"), file.Decode(prefix+"state", &l.state))
	if err != nil {
		return err
	}
	l.policy.CopyFrom(policy)
	l.params.Write(0, l.policy.Params.Data)
	l.target.Write(0, target)
	return errors.Join(l.recovery.Import(file, prefix, sameRun), l.experience.Import(file, prefix, sameRun))
}

// Adopt implements algo.Learner.
func (l *Learner) Adopt(policy *model.Policy) {
	l.policy.CopyFrom(policy)
	l.goBack(policy.Params.Data)
	l.experience.Adopt(policy)
	l.recovery.Trust()
}
