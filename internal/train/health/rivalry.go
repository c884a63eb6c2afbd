package health

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/train/stats"
)

// Rivalry detects learners whose returns mostly cancel, as in a game with draws or with a cost for each move.
// Their mean then varies far less from one round to the next than if each life had its own luck. It is checkpointed.
type Rivalry struct {
	// Open has each group's returns in the round under way.
	Open map[string]stats.Sample `json:"open,omitempty"`
	// Mean is the last round's, and Noise its variance if the lives were independent.
	Mean  float64 `json:"mean"`
	Noise float64 `json:"noise"`
	// Moved sums the squared changes of the mean, and Expected what they would then be.
	Moved    float64 `json:"moved"`
	Expected float64 `json:"expected"`
	Rounds   float64 `json:"rounds"`
}

// Add takes in the batches of all the learners.
func (r *Rivalry) Add(learners []*rollout.Controller) {
	const roundLives = 32
	if r.Open == nil {
		r.Open = map[string]stats.Sample{}
	}
	var lives, sum, squares float64
	for _, c := range learners {
		open := r.Open[c.Name]
		for _, life := range c.Batch.Lives {
			open.Add(life.Return)
		}
		r.Open[c.Name] = open
		lives += open.Count
		sum += open.Sum
		squares += open.Count * open.Variance()
	}
	if lives < roundLives {
		return
	}
	mean, noise := sum/lives, squares/(lives*lives)
	if r.Rounds > 0 {
		r.Moved += (mean - r.Mean) * (mean - r.Mean)
		r.Expected += noise + r.Noise
	}
	r.Mean, r.Noise = mean, noise
	r.Rounds++
	clear(r.Open)
}

// Found asks for less with more rounds, since chance then counts for less.
func (r *Rivalry) Found() bool {
	return r.Rounds > 0 && r.Moved < 0.5*(1-2.5/math.Sqrt(r.Rounds))*r.Expected
}
