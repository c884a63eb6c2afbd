package ppo

import (
	"math"
	"testing"
)

func TestTheDeadlinesTermHasAMeanOfZeroOverALife(t *testing.T) {
	for _, gamma := range []float64{0.7, 0.99, 1} {
		d, sum := deadline{Slope: 3}, 0.0
		d.set(25, gamma)
		for age := range int64(25) {
			sum += d.value(age)
		}
		if math.Abs(sum) > 1e-9 || d.value(0) <= d.value(24) {
			t.Errorf("with a gamma of %v it goes from %v to %v, and adds up to %v", gamma, d.value(0), d.value(24), sum)
		}
	}
}
