package rollout

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestHeldDrawsRepeatButAreDistributedAsBefore(t *testing.T) {
	const decisions = 1_000_000
	repeatedShare := func(hold float32) float64 {
		l, rng := life{controller: &Controller{Hold: hold}}, rand.New(rand.NewPCG(1, 2))
		var tenths [10]float64
		last, repeated, run := float32(-1), 0.0, 0
		for ; l.Length < decisions; l.Length++ {
			draws := []float32{rng.Float32()}
			l.holdDraws(draws, rng)
			tenths[int(10*draws[0])]++
			if draws[0] != last {
				last, run = draws[0], 0
				continue
			}
			repeated++
			if run++; run >= longestHold {
				t.Fatalf("a draw was held for more than %d decisions", longestHold)
			}
		}
		for i, count := range tenths {
			if math.Abs(count/decisions-0.1) > 0.005 {
				t.Errorf("at %v, tenth %d of the range has %v of the draws", hold, i, count/decisions)
			}
		}
		return repeated / decisions
	}
	// A hold lasts five decisions on average, so four in five of a holding spell's are repeats.
	if full, half := repeatedShare(1), repeatedShare(0.5); math.Abs(full-0.43) > 0.04 || math.Abs(half-0.22) > 0.04 {
		t.Errorf("%v of the draws are repeats at full weight, and %v at half", full, half)
	}
}
