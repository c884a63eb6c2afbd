package train

import (
	"maps"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

// previewed gives the groups' scores, with those of the batch under way for any that has none yet.
// In a slow world, the first update may be many minutes off. Any goroutine may call it.
func (t *Trainer) previewed(scores map[string]results.Group) map[string]results.Group {
	collector, isLocal := t.collector.(*rollout.Collector)
	if !isLocal {
		return scores
	}
	scores = maps.Clone(scores)
	for _, g := range t.roster.list() {
		score := scores[g.role.Name]
		if score.MeanReturn != nil {
			continue
		}
		if sum := collector.Preview(g.role); sum.Lives > 0 {
			lives := float64(sum.Lives)
			score.Episodes, score.ManyLives = sum.Lives, sum.Later
			score.MeanReturn, score.MeanLength = new(sum.Return/lives), new(float64(sum.Length)/lives)
			scores[g.role.Name] = score
		}
	}
	return scores
}

// lastResult is the result of a run that has ended, perhaps between two updates.
func (t *Trainer) lastResult(err error) results.Result {
	saved := t.scores.Load()
	steps, seconds := t.now()
	if results.StatusOf(err) != results.Interrupted || steps <= saved.Steps {
		return t.result(results.StatusOf(err), saved.Steps, saved.Seconds)
	}
	r := t.result(results.Interrupted, steps, seconds)
	r.SavedSteps = &saved.Steps
	return r
}
