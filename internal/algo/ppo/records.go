package ppo

import (
	"errors"
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/nn"
	"github.com/surefoot-rl/surefoot/internal/tensorfile"
)

// figures are the sums behind the next metrics.
type figures struct {
	sums                 [compute.StatCount]float64
	explained, explains  float64
	rate                 float64
	fromDevice, allZeros [compute.StatCount]float32
}

func (f *figures) explain(share float64) { f.explained, f.explains = f.explained+share, f.explains+1 }

// take empties the device's sums into these, and reports whether a step was skipped.
func (f *figures) take(stats compute.Floats, rate float64) (skipped bool) {
	stats.Read(0, f.fromDevice[:])
	stats.Write(0, f.allZeros[:])
	if f.fromDevice[compute.SkippedStat] > 0 {
		return true
	}
	for i, v := range f.fromDevice {
		f.sums[i] += float64(v)
	}
	f.rate = rate
	return false
}

// Metrics implements algo.Learner.
func (l *Learner) Metrics() map[string]float64 {
	f := l.figures
	l.figures = figures{}
	steps := f.sums[compute.AppliedStat]
	if steps == 0 {
		return nil
	}
	metrics := map[string]float64{"learning_rate": f.rate}
	for name, stat := range map[string]compute.Stat{
		"policy_loss": compute.PolicyLossStat, "value_loss": compute.ValueLossStat, "entropy": compute.EntropyStat,
		"kl": compute.KLStat, "clip_fraction": compute.ClippedStat, "gradient_norm": compute.GradientNormStat,
	} {
		metrics[name] = f.sums[stat] / steps
	}
	if f.explains > 0 {
		metrics["explained_variance"] = f.explained / f.explains
	}
	for _, logStd := range nn.Row(l.policy.Params.Data, l.policy.LogStd, 0) {
		metrics["noise"] += math.Exp(float64(logStd)) / float64(l.policy.LogStd.Columns)
	}
	return metrics
}

// Export implements algo.Learner.
func (l *Learner) Export(file *tensorfile.File, prefix string) error {
	l.layout.Export(file, prefix, compute.Contents(l.params))
	l.optimizer.Export(file, prefix+"optimizer/")
	return file.Encode(prefix+"state", l.state)
}

// Import implements algo.Learner.
func (l *Learner) Import(file *tensorfile.File, prefix string, policy *model.Policy) error {
	flat := make([]float32, l.layout.Size)
	err := errors.Join(l.layout.Import(file, prefix, flat), l.optimizer.Import(file, prefix+"optimizer/"), file.Decode(prefix+"state", &l.state))
	if err != nil {
		return err
	}
	l.policy.CopyFrom(policy)
	l.setParams(flat)
	return nil
}
