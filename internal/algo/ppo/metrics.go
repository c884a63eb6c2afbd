package ppo

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// takeStats follows an update that was applied.
func (l *Learner) takeStats(rate, meanValue, explained float64) {
	l.Stats.Take(rate)
	entropy, _ := l.Stats.Latest(discreteEntropyStat)
	l.diagnostics = algo.Diagnostics{Known: true, Value: meanValue, Bonus: l.Explorer.Bonus(), ChoiceEntropy: entropy}
	if !math.IsNaN(explained) {
		l.explainedSum += explained
		l.explainedCount++
	}
}

// Diagnostics implements [algo.Learner].
func (l *Learner) Diagnostics() algo.Diagnostics { return l.diagnostics }

// Metrics implements [algo.Learner].
func (l *Learner) Metrics() map[string]float64 {
	metrics := l.Stats.Metrics(policyLossStat, valueLossStat, entropyStat, klStat, clippedStat)
	if metrics == nil {
		return nil
	}
	if l.explainedCount > 0 {
		metrics["explained_variance"] = l.explainedSum / l.explainedCount
	}
	l.explainedSum, l.explainedCount = 0, 0
	policy := l.Policy()
	for _, logStd := range nn.Row(policy.Params.Data, policy.LogStd, 0) {
		metrics["noise"] += math.Exp(float64(logStd)) / float64(policy.LogStd.Columns)
	}
	return metrics
}
