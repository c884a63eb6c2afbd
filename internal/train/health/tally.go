package health

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/train/stats"
)

// clearly is the score at which a difference is believed. It is high, since the best of many comparisons is taken.
const clearly = 3.5

// tally is a sample whose numbers may come in clusters, such as the returns of a team that is paid as one.
type tally struct {
	stats.Sample `json:"all,omitzero"`
	// Over the clusters, these add up sum times sum, sum times count, and count times count.
	Clusters [3]float64 `json:"clusters,omitzero"`
}

func (t *tally) addCluster(c stats.Sample) {
	*t = t.plus(tally{c, [3]float64{c.Sum * c.Sum, c.Sum * c.Count, c.Count * c.Count}})
}

func (t tally) plus(u tally) tally {
	for i, sum := range u.Clusters {
		t.Clusters[i] += sum
	}
	t.Sample = t.Plus(u.Sample)
	return t
}

func (t tally) deviation() float64 { return math.Sqrt(t.Variance()) }

// constant reports whether the numbers differ by no more than rounding.
func (t tally) constant() bool { return t.deviation() <= 1e-6*math.Abs(t.Mean()) }

// sharedVariance is what the likeness within clusters adds to the variance of the mean.
func (t tally) sharedVariance() float64 {
	mean := t.Mean()
	clustered := t.Clusters[0] - 2*mean*t.Clusters[1] + mean*mean*t.Clusters[2]
	return max(0, clustered-t.Count*t.Variance()) / (t.Count * t.Count)
}

// change compares some earlier numbers with some later ones. Either may be empty.
type change struct{ before, after tally }

func (c change) gain() float64 { return c.after.Mean() - c.before.Mean() }

// margin is the standard error of the gain, if nothing has changed. Rounding never passes for a change.
func (c change) margin() float64 {
	if c.before.Count == 0 || c.after.Count == 0 {
		return math.Inf(1)
	}
	both := c.before.Plus(c.after.Sample)
	variance := both.Variance()*(1/c.before.Count+1/c.after.Count) + c.before.sharedVariance() + c.after.sharedVariance()
	return math.Sqrt(variance) + 1e-6*math.Abs(both.Mean()) + 1e-30
}

// score is the gain in standard errors.
func (c change) score() float64 { return c.gain() / c.margin() }

func (c change) rose() bool { return c.score() >= clearly }

func (c change) fell() bool { return c.score() <= -clearly }

// roseBy reports whether it rose by so many standard deviations of the earlier numbers.
func (c change) roseBy(deviations float64) bool {
	return c.rose() && c.gain() >= deviations*c.before.deviation()
}
