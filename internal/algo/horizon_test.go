package algo

import (
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

func lifeOf(steps int, usual, last float32, ending env.Ending) *trajectory.Segment {
	return &trajectory.Segment{Reward: append(slices.Repeat([]float32{usual}, steps-1), last), Ending: ending}
}

func TestTheHorizonFollowsTheLives(t *testing.T) {
	for name, c := range map[string]struct {
		life *trajectory.Segment
		want float64
	}{
		"a short time limit":        {lifeOf(50, -1, -1, env.Truncated), 40},
		"a very short one":          {lifeOf(3, -1, -1, env.Truncated), 20},
		"a long one":                {lifeOf(1000, 1, 1, env.Truncated), 100},
		"short lives that end":      {lifeOf(10, 1, 1, env.Terminated), 100},
		"a late prize":              {lifeOf(400, 0.1, 10, env.Terminated), 800},
		"a prize at a time limit":   {lifeOf(30, 0, 1, env.Truncated), 60},
		"a very late prize":         {lifeOf(5000, 0, 1, env.Terminated), 2000},
		"a late penalty":            {lifeOf(400, 0, -10, env.Terminated), 100},
		"a last reward like others": {lifeOf(400, 1, 1.5, env.Terminated), 100},
	} {
		var h Horizon
		h.Observe(slices.Repeat([]*trajectory.Segment{c.life}, minPrizes))
		if h.Steps() != c.want {
			t.Errorf("with %s it is %v, want %v", name, h.Steps(), c.want)
		}
	}
}

func TestAPrizeThatCanBeHadSoonNeedsNoLongHorizon(t *testing.T) {
	var h Horizon
	h.Observe(slices.Repeat([]*trajectory.Segment{lifeOf(400, 0, 1, env.Terminated)}, minPrizes))
	h.Observe([]*trajectory.Segment{lifeOf(30, 0, 1, env.Terminated)})
	if auto, given := h.Gamma(&config.Config{Gamma: config.Auto}), h.Gamma(&config.Config{}); auto != 0.99 || given != 0 {
		t.Errorf("gamma is %v with auto, and %v with 0", auto, given)
	}
}
