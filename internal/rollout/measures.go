package rollout

import "github.com/surefoot-rl/surefoot/internal/rollout/guard"

// maxMeasures bounds the names of the worlds' own numbers, which a careless world may make without end.
const maxMeasures = 256

// Measures sums the numbers that worlds report, by name. A name keeps its place once it has one.
type Measures map[string]*Sum

// Sum is some values and how many there were.
type Sum struct {
	Total, Count float64
	// Summed means that the total is reported in place of the mean. Latest means that each value replaces the last.
	Summed, Latest bool
}

func (s *Sum) add(more Sum) {
	if more.Latest {
		*s = Sum{}
	}
	if more.Count > 0 {
		*s = Sum{s.Total + more.Total, s.Count + more.Count, more.Summed, more.Latest}
	}
}

// value is not finite if there was none.
func (s *Sum) value() float64 {
	if s.Summed {
		return s.Total
	}
	return s.Total / s.Count
}

func (m Measures) add(name string, s Sum) {
	if sum := m[name]; sum != nil {
		sum.add(s)
	} else if len(m) < maxMeasures {
		m[name] = new(s)
	}
}

// Drain moves the sums of others into m.
func (m Measures) Drain(others Measures) {
	for name, sum := range others {
		m.add(name, *sum)
		*sum = Sum{}
	}
}

// TakeMeans gives the mean for each name that has had a value since the last call, or nil if none has.
func (m Measures) TakeMeans() (means map[string]float64) {
	for name, sum := range m {
		if mean := sum.value(); guard.Finite(mean) {
			if means == nil {
				means = map[string]float64{}
			}
			means[name] = mean
		}
		*sum = Sum{}
	}
	return means
}

func (w *world) takeMeasures() {
	for name, value := range w.Driver.Measured {
		if guard.Finite(value) {
			w.worker.measures.add(name, Sum{Total: value, Count: 1})
		}
	}
	for _, s := range w.Statistics {
		if guard.Finite(s.Value) {
			w.worker.measures.add(s.Name, Sum{Total: s.Value, Count: 1, Summed: s.Summed, Latest: !s.Summed})
		}
	}
}
