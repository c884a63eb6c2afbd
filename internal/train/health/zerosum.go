package health

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/train/stats"
)

// ZeroSum detects that one learner's gain is another's loss, so that their mean return cannot improve.
// Returns then differ within an update, while their mean is the same in every one. It is checkpointed.
type ZeroSum struct {
	Mean    float64 `json:"mean"`
	Updates int64   `json:"updates"`
	Same    int64   `json:"same"`
}

// Add takes in the returns of all the learners' lives in one batch.
func (z *ZeroSum) Add(returns stats.Sample) {
	mean := returns.Mean()
	if variance := returns.Variance(); variance > 1e-9*mean*mean {
		z.Updates++
		if math.Abs(mean-z.Mean) < 1e-4*math.Sqrt(variance) {
			z.Same++
		}
		z.Mean = mean
	}
}

// Found reports whether the mean has stayed the same in most updates.
func (z ZeroSum) Found() bool { return 4*z.Same > 3*z.Updates }
