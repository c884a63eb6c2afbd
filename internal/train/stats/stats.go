// Package stats keeps the mean and the variance of a stream of numbers, in a form that checkpoints store.
package stats

// Sample sums some numbers.
type Sample struct {
	Count   float64 `json:"count"`
	Sum     float64 `json:"sum"`
	Squares float64 `json:"squares"`
}

// Add takes in one more number.
func (s *Sample) Add(x float64) {
	s.Count++
	s.Sum += x
	s.Squares += x * x
}

// Plus pools two samples.
func (s Sample) Plus(t Sample) Sample {
	return Sample{Count: s.Count + t.Count, Sum: s.Sum + t.Sum, Squares: s.Squares + t.Squares}
}

// Mean is 0 for an empty sample.
func (s Sample) Mean() float64 { return s.Sum / max(s.Count, 1) }

// Variance is the population variance.
func (s Sample) Variance() float64 { return max(0, s.Squares/max(s.Count, 1)-s.Mean()*s.Mean()) }
