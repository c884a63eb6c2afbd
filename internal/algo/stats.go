package algo

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
)

// Stats holds the named means that a learner's programs report, and sums them until the next metrics.
type Stats struct {
	buffer compute.Floats // on the device
	places map[string]compute.Stat

	sums          [compute.StatCount]float64
	rate          float64
	latest, zeros [compute.StatCount]float32
	one           [1]float32
}

// Place gives the place of a named mean on the device.
func (s *Stats) Place(name string) compute.Stat {
	if _, known := s.places[name]; !known {
		s.places[name] = compute.FirstMeanStat + compute.Stat(len(s.places))
	}
	return s.places[name]
}

// Report has a graph report the mean of a value under a name.
func (s *Stats) Report(g *graph.Graph, name string, x *graph.Value) { g.Report(x, s.Place(name)) }

// Peek gives the device's sum of a statistic, over the runs since it was last emptied.
func (s *Stats) Peek(stat compute.Stat) float32 {
	s.buffer.Read(int(stat), s.one[:])
	return s.one[0]
}

// Discard empties the device's sums.
func (s *Stats) Discard() { s.buffer.Write(0, s.zeros[:]) }

// Skipped reports whether the optimiser has left out a step. If so it discards the sums, which that step has spoiled.
func (s *Stats) Skipped() bool {
	skipped := s.Peek(compute.SkippedStat) != 0
	if skipped {
		s.Discard()
	}
	return skipped
}

// Take moves the device's sums into these, with the learning rate of their steps.
func (s *Stats) Take(rate float64) {
	s.buffer.Read(0, s.latest[:])
	s.Discard()
	for i, v := range s.latest {
		s.sums[i] += float64(v)
	}
	s.rate = rate
}

// Latest is a mean over the steps last taken, and whether there were any.
func (s *Stats) Latest(name string) (float64, bool) {
	steps := s.latest[compute.AppliedStat]
	return float64(s.latest[s.Place(name)] / max(steps, 1)), steps > 0
}

// Metrics gives the named means, with the optimiser's own, and starts again. It is nil if no step was taken.
func (s *Stats) Metrics(names ...string) map[string]float64 {
	steps := s.sums[compute.AppliedStat]
	if steps == 0 {
		return nil
	}
	means := map[string]float64{"learning_rate": s.rate, "gradient_norm": s.sums[compute.GradientNormStat] / steps}
	for _, name := range names {
		means[name] = s.sums[s.Place(name)] / steps
	}
	clear(s.sums[:])
	return means
}
