package algo

import "github.com/surefoot-rl/surefoot/internal/compute"

// Stats sums what a learner's programs report, until the next metrics.
type Stats struct {
	sums          [compute.StatCount]float64
	rate          float64
	latest, zeros [compute.StatCount]float32
	skipped       [1]float32
}

// Skipped reports whether the device has left out a step. If so it empties the device's sums,
// which that step has spoiled.
func (f *Stats) Skipped(stats compute.Floats) bool {
	stats.Read(int(compute.SkippedStat), f.skipped[:])
	if f.skipped[0] == 0 {
		return false
	}
	stats.Write(0, f.zeros[:])
	return true
}

// Take empties the device's sums into these.
func (f *Stats) Take(stats compute.Floats, rate float64) {
	stats.Read(0, f.latest[:])
	stats.Write(0, f.zeros[:])
	for i, v := range f.latest {
		f.sums[i] += float64(v)
	}
	f.rate = rate
}

// Latest is a figure's mean over the steps last taken, and whether there were any.
func (f *Stats) Latest(stat compute.Stat) (float64, bool) {
	steps := f.latest[compute.AppliedStat]
	return float64(f.latest[stat] / max(steps, 1)), steps > 0
}

// Means gives the named figures, with the optimiser's own, and starts again.
// It is nil if no step was taken.
func (f *Stats) Means(names map[string]compute.Stat) map[string]float64 {
	steps := f.sums[compute.AppliedStat]
	if steps == 0 {
		return nil
	}
	means := map[string]float64{"learning_rate": f.rate, "gradient_norm": f.sums[compute.GradientNormStat] / steps}
	for name, stat := range names {
		means[name] = f.sums[stat] / steps
	}
	*f = Stats{}
	return means
}
