package algo

import "github.com/surefoot-rl/surefoot/internal/compute"

// Figures sums what a learner's programs report, until the next metrics.
type Figures struct {
	sums          [compute.StatCount]float64
	rate          float64
	latest, zeros [compute.StatCount]float32
}

// Take empties the device's sums into these, and reports whether a step was skipped.
func (f *Figures) Take(stats compute.Floats, rate float64) (skipped bool) {
	stats.Read(0, f.latest[:])
	stats.Write(0, f.zeros[:])
	if f.latest[compute.SkippedStat] > 0 {
		return true
	}
	for i, v := range f.latest {
		f.sums[i] += float64(v)
	}
	f.rate = rate
	return false
}

// Means gives the named figures, with the optimiser's own, and starts again.
// It is nil if no step was taken.
func (f *Figures) Means(names map[string]compute.Stat) map[string]float64 {
	steps := f.sums[compute.AppliedStat]
	if steps == 0 {
		return nil
	}
	means := map[string]float64{"learning_rate": f.rate, "gradient_norm": f.sums[compute.GradientNormStat] / steps}
	for name, stat := range names {
		means[name] = f.sums[stat] / steps
	}
	*f = Figures{}
	return means
}
