package dqn

import (
	"cmp"
	"errors"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/tensorfile"
)

func (l *Learner) takeFigures(rate float64) {
	l.figures.Take(l.device.stats, rate)
	if value, ok := l.figures.Latest(compute.ValueStat); ok {
		l.vitals = algo.Vitals{Known: true, Value: value * cmp.Or(l.RewardUnit, 1)}
	}
}

// Metrics implements algo.Learner.
func (l *Learner) Metrics() map[string]float64 {
	metrics := l.figures.Means(map[string]compute.Stat{"value_loss": compute.ValueLossStat, "mean_value": compute.ValueStat})
	if metrics != nil {
		metrics["mean_value"] *= cmp.Or(l.RewardUnit, 1)
		metrics["epsilon"], metrics["replay_size"] = float64(l.epsilon), float64(l.memory.Len())
	}
	return metrics
}

// Export implements algo.Learner.
func (l *Learner) Export(file *tensorfile.File, prefix string) error {
	l.policy.Layout.Export(file, prefix+"target/", compute.Contents(l.target))
	l.optimizer.Export(file, prefix+"optimizer/")
	tensorfile.Put(file, prefix+"fresh", slices.Clone(l.fresh))
	return errors.Join(l.recovery.Export(file, prefix), l.memory.Export(file, prefix+"replay/"), file.Encode(prefix+"state", l.state))
}

// Import implements algo.Learner. A new run gathers its own experience.
func (l *Learner) Import(file *tensorfile.File, prefix string, policy *model.Policy, sameRun bool) error {
	target := make([]float32, l.policy.Layout.Size)
	err := errors.Join(l.policy.Layout.Import(file, prefix+"target/", target), l.optimizer.Import(file, prefix+"optimizer/"), file.Decode(prefix+"state", &l.state))
	if err != nil {
		return err
	}
	l.policy.CopyFrom(policy)
	l.params.Write(0, l.policy.Params.Data)
	l.target.Write(0, target)
	if err := l.recovery.Import(file, prefix, sameRun); err != nil {
		return err
	}
	if !sameRun {
		l.Steps, l.Unlearned = 0, 0
		return nil
	}
	l.fresh, err = tensorfile.Get[float32](file, prefix+"fresh")
	return errors.Join(err, l.memory.Import(file, prefix+"replay/"))
}
