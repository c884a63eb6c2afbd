// Package normalize keeps the running statistics that make training blind to units.
// None of them can be ruined by a large offset or by a few outliers.
package normalize

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

// InputLimit is the most standard deviations that a network is shown, and that a value may
// pull the statistics by. A real shift is still followed: the variance grows with every batch.
const InputLimit = 10

// Moments are a running mean and variance.
type Moments struct {
	Count    float64 `json:"count"`
	Mean     float64 `json:"mean"`
	Variance float64 `json:"variance"`
}

// merge takes in count values, given the sums of their distances from origin and of the squares.
// Measuring from a nearby origin is what keeps a large offset from swamping the variance.
func (m *Moments) merge(count, origin, sum, squares float64) {
	shift := sum / count
	gap, share := origin+shift-m.Mean, count/(m.Count+count)
	m.Variance = (1-share)*m.Variance + share*max(0, squares/count-shift*shift) + share*(1-share)*gap*gap
	m.Mean += share * gap
	m.Count += count
}

// Observations holds the moments of each real input.
type Observations struct {
	Moments []Moments `json:"moments"`
	// Sets holds those of each set's elements.
	Sets []Observations `json:"sets,omitempty"`
	// Images has an Update of its own.
	Images Images `json:"images,omitzero"`

	sums            *batchSums
	sorted, present []float32
}

// column is the range that one input's values are clipped to, and the origin that they are measured from.
type column struct{ low, high, origin float64 }

// Update takes in raw observations, and writes the mean and scale that normalise each input.
func (o *Observations) Update(pool *threadpool.Pool, in compute.Inputs, obs, mean, scale []float32) {
	if len(obs) == 0 {
		return
	}
	o.Sets = append(o.Sets, make([]Observations, max(0, len(in.Sets)-len(o.Sets)))...)
	for i, set := range in.Sets {
		o.present = o.present[:0]
		for row := range slices.Chunk(obs, in.Size) {
			o.present = append(o.present, set.Present(row)...)
		}
		o.Sets[i].Update(pool, set.Element, o.present, mean[set.StatsAt:], scale[set.StatsAt:])
	}
	if o.sums == nil {
		o.sums = newBatchSums(in)
		o.Moments = append(o.Moments, make([]Moments, len(in.Floats)-len(o.Moments))...)
	}
	columns := o.sums.columns
	for i, m := range o.Moments {
		if reach := InputLimit * math.Sqrt(m.Variance); reach > 0 {
			columns[i] = column{low: m.Mean - reach, high: m.Mean + reach, origin: m.Mean}
		} else {
			columns[i] = o.firstClipRange(obs[in.Floats[i]:], in.Size)
		}
	}
	for i, total := range o.sums.of(pool, obs) {
		m := &o.Moments[i]
		m.merge(float64(len(obs)/in.Size), columns[i].origin, total.sum, total.squares)
		mean[i] = float32(m.Mean)
		if m.Variance > 0 { // an input that has never moved keeps its scale
			const resolution = 0x1p-24
			scale[i] = float32(1 / max(math.Sqrt(m.Variance), resolution*math.Abs(m.Mean), 1e-30))
		}
	}
}

// Settle makes the moments as slow to move as if they came from at least so many observations.
func (o *Observations) Settle(count float64) {
	if o.Images.Count > 0 {
		o.Images.Count = max(o.Images.Count, count)
	}
	for i, m := range o.Moments {
		o.Moments[i].Count = max(m.Count, count)
	}
	for i := range o.Sets {
		o.Sets[i].Settle(count)
	}
}

// RecalledCount is how many values the moments are taken to come from, when only their result is known.
const RecalledCount = 1e5

// Recall sets the moments to those that give a policy's mean and scale.
func (o *Observations) Recall(in compute.Inputs, mean, scale []float32) {
	o.Moments, o.Sets = make([]Moments, len(in.Floats)), make([]Observations, len(in.Sets))
	o.Images.recall(in, scale)
	for i := range o.Moments {
		if deviation := 1 / float64(scale[i]); scale[i] > 0 {
			o.Moments[i] = Moments{Count: RecalledCount, Mean: float64(mean[i]), Variance: deviation * deviation}
		}
	}
	for i, set := range in.Sets {
		o.Sets[i].Recall(set.Element, mean[set.StatsAt:], scale[set.StatsAt:])
	}
}

// firstClipRange bounds an input that has shown no variance yet, by the middle 96% of its values.
// If those are all equal, as for a flag that is seldom set, only the two extremes are distrusted.
func (o *Observations) firstClipRange(values []float32, stride int) column {
	o.sorted = o.sorted[:0]
	for i := 0; i < len(values); i += stride {
		o.sorted = append(o.sorted, values[i])
	}
	slices.Sort(o.sorted)
	n := len(o.sorted)
	var low, high float64
	for _, trim := range []int{max(n/50, 1), 1} {
		trim = min(trim, (n-1)/2)
		if low == high {
			low, high = float64(o.sorted[trim]), float64(o.sorted[n-1-trim])
		}
	}
	margin := 2 * (high - low)
	return column{low: low - margin, high: high + margin, origin: float64(o.sorted[n/2])}
}
