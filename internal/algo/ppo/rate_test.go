package ppo

import (
	"math"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

func TestTheRateIsTurnedDownOnlyWhileTheKLIsOverItsTarget(t *testing.T) {
	r, at := references(t)[0], algo.Progress{Fullness: 1}
	l := r.learner(t, kernel.Available()[0])
	for _, c := range []struct{ target, share float64 }{
		{100, 1}, {1e-9, steepestCut}, {1e-9, steepestCut * steepestCut},
		{100, steepestCut * steepestCut * steepestRise}, {0, 1},
	} {
		l.Config.PPO.KLTarget = c.target
		must(t, l.Learn(r.Batch, at))
		if share := l.rate(at) / l.Rate(at); math.Abs(share-c.share) > 1e-9 {
			t.Errorf("with a target of %v the rate is %v of the schedule's, want %v", c.target, share, c.share)
		}
	}
}

func TestTheSteadyValueOfAConstantReward(t *testing.T) {
	for ending, want := range map[env.Ending]float64{env.Truncated: 20, env.Terminated: 2} {
		got := steadyValue([]*trajectory.Segment{{Reward: []float32{2}, Ending: ending}}, 0.9)
		if math.Abs(got-want) > 1e-9 {
			t.Errorf("with the ending %v it is %v, want %v", ending, got, want)
		}
	}
}
