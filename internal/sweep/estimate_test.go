package sweep

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestCriticalValuesAreThoseOfTheTables(t *testing.T) {
	for df, want := range map[int]float64{1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 9: 2.262, 30: 2.042, 1e6: 1.962} {
		if got := tCritical(df); math.Abs(got-want) > 6e-4 {
			t.Errorf("with %d degrees of freedom it is %v; want %v", df, got, want)
		}
	}
}

func TestIntervalsAndVerdictsAreWrongNoMoreOftenThanTheySay(t *testing.T) {
	const tries = 20_000
	random := rand.New(rand.NewPCG(1, 2))
	for _, seeds := range []int{2, 3, 10} {
		sample := func(std float64) estimate {
			means := make([]float64, seeds)
			for i := range means {
				means[i] = std * random.NormFloat64()
			}
			return overSeeds(means)
		}
		var missed, separated float64
		for range tries {
			a := sample(1)
			b := sample(3)
			if interval := a.interval(); interval[0] > 0 || interval[1] < 0 {
				missed += 1.0 / tries
			}
			if a.beats(b) || b.beats(a) {
				separated += 1.0 / tries
			}
		}
		if math.Abs(missed-0.05) > 0.005 || separated < 0.005 || separated > 0.055 {
			t.Errorf("with %d seeds, %.3f of intervals miss, and %.3f of equals are told apart", seeds, missed, separated)
		}
	}
}
