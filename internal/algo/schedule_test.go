package algo

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestANewTotalMakesNoScheduleJump(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		kind := []string{"linear", "cosine", "constant"}[rng.IntN(3)]
		s := NewSchedule(1000 + rng.Int64N(1e6))
		for range 3 {
			step := min(s.Total, s.From+rng.Int64N(2*(s.Total-s.From)))
			next := s.Retotal(kind, step, step+1000+rng.Int64N(1e7))
			rateJump := math.Abs(next.RateShare(kind, step, step) - s.RateShare(kind, step, step))
			if rateJump > 1e-12 || next.Progress(step) != s.Progress(step) {
				t.Fatalf("%s: %+v goes on as %+v", kind, s, next)
			}
			positionJump := math.Abs(next.Position(step)/float64(next.Total) - s.Progress(step))
			if positionJump > 1e-9 || math.Abs(next.Progress(next.Total)-1) > 1e-9 {
				t.Fatalf("%+v does not go from %v to the end", next, s.Progress(step))
			}
			early := step + (next.Total-step)/10
			unbroken := NewSchedule(next.Total).RateShare(kind, step, step)
			if rate := next.RateShare(kind, early, early); rate < 0.4*unbroken || rate > 1 {
				t.Fatalf("%s: %+v has a rate of %v, where an unbroken run's is %v", kind, next, rate, unbroken)
			}
			s = next
		}
	}
}
