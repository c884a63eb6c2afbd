package sac

import (
	"errors"
	"math"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// temperature is in the environment's units of reward.
func (l *Learner) temperature() float64 {
	var log [1]float32
	l.params.Read(l.logTemperature.Offset, log[:])
	return math.Exp(float64(log[0])) * l.Unit()
}

func (l *Learner) takeFigures(rate float64) {
	l.figures.Take(l.stats, rate)
	if value, ok := l.figures.Latest(compute.ValueStat); ok {
		entropy, _ := l.figures.Latest(compute.EntropyStat)
		l.vitals = algo.Diagnostics{Known: true, Value: value * l.Unit(), Bonus: l.temperature() * math.Abs(entropy)}
	}
}

// Metrics implements algo.Learner.
func (l *Learner) Metrics() map[string]float64 {
	metrics := l.figures.Means(map[string]compute.Stat{
		"policy_loss": compute.PolicyLossStat, "value_loss": compute.ValueLossStat, "entropy": compute.EntropyStat, "mean_value": compute.ValueStat,
	})
	if metrics != nil {
		metrics["mean_value"] *= l.Unit()
		metrics["temperature"], metrics["replay_size"] = l.temperature(), float64(l.experience.Buffer.Len())
	}
	return metrics
}

// Export implements algo.Learner.
func (l *Learner) Export(file *safetensors.File, prefix string) error {
	l.layout.Export(file, prefix, compute.Contents(l.params))
	l.layout.Export(file, prefix+"target/", compute.Contents(l.target))
	l.optimizer.Export(file, prefix+"optimizer/")
	return errors.Join(l.recovery.Export(file, prefix), l.experience.Export(file, prefix), file.Encode(prefix+"state", l.Counters))
}

// Import implements algo.Learner.
func (l *Learner) Import(file *safetensors.File, prefix string, policy *model.Policy, sameRun bool) error {
	params, target := make([]float32, l.layout.Size), make([]float32, l.layout.Size)
	err := errors.Join(
		l.layout.Import(file, prefix, params), l.layout.Import(file, prefix+"target/", target),
		l.optimizer.Import(file, prefix+"optimizer/"), file.Decode(prefix+"state", &l.Counters))
	if err != nil {
		return err
	}
	l.policy.CopyFrom(policy)
	l.params.Write(0, params)
	l.target.Write(0, target)
	return errors.Join(l.recovery.Import(file, prefix, sameRun), l.experience.Import(file, prefix, sameRun))
}

// Adopt implements algo.Learner.
func (l *Learner) Adopt(policy *model.Policy) {
	flat := compute.Contents(l.params)
	copy(flat, policy.Params.Data)
	if policy.Critic != nil {
		copy(flat[policy.Layout.Size:], policy.Critic.Params)
	}
	l.policy.CopyFrom(policy)
	l.goBack(flat)
	l.experience.Adopt(policy)
	l.recovery.Trust()
}
