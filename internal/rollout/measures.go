package rollout

import "github.com/surefoot-rl/surefoot/internal/rollout/guard"

// maxMeasures bounds the names of the worlds' own numbers, which a careless world may make without end.
const maxMeasures = 256

// Measures sums the numbers that worlds report, by name. A name keeps its place once it has one.
type Measures map[string]*Sum

// Sum is some values and how many there were.
type Sum struct{ Total, Count float64 }

func (m Measures) add(name string, s Sum) {
	if sum := m[name]; sum != nil {
		sum.Total += s.Total
		sum.Count += s.Count
	} else if len(m) < maxMeasures {
		m[name] = &Sum{s.Total, s.Count}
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
		if mean := sum.Total / sum.Count; guard.Finite(mean) {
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
			w.worker.measures.add(name, Sum{value, 1})
		}
	}
}
