package explore

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// An action is a choice of four, and two reals.
var heads = compute.Heads{Discrete: []int{4}, Continuous: 2}

type rewardRule func(choice int, x, y float64, rng *rand.Rand) float64

func play(rule rewardRule) (batch []*trajectory.Segment) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		s := &trajectory.Segment{Ending: env.Truncated}
		for range 10 {
			choice, x, y := rng.IntN(4), float32(0.6*rng.NormFloat64()), float32(0.6*rng.NormFloat64())
			s.Action = append(s.Action, float32(choice), x, y)
			reward := rule(choice, float64(min(max(x, -1), 1)), float64(min(max(y, -1), 1)), rng)
			s.Reward = append(s.Reward, float32(reward))
		}
		batch = append(batch, s)
	}
	return batch
}

func chance(rng *rand.Rand, p float64) float64 { return math.Floor(p + rng.Float64()) }

func TestRareRewardsAreToldFromDenseOnes(t *testing.T) {
	rare := map[string]rewardRule{
		"nothing":          func(int, float64, float64, *rand.Rand) float64 { return 0 },
		"a cost each step": func(int, float64, float64, *rand.Rand) float64 { return -1 },
		"fuel":             func(_ int, x, y float64, _ *rand.Rand) float64 { return -1e-4 * (x*x + 3*y*y) },
		"a throttle":       func(_ int, x, _ float64, _ *rand.Rand) float64 { return -500 * (x + 1) },
		"speed":            func(_ int, x, y float64, _ *rand.Rand) float64 { return -0.1 - math.Hypot(x, y) },
		"a shot that misses": func(choice int, _, _ float64, rng *rand.Rand) float64 {
			return float64(choice/3) * (2*chance(rng, 0.02) - 1)
		},
		"fuel, shots and a prize": func(choice int, x, _ float64, rng *rand.Rand) float64 {
			return 100*chance(rng, 0.002) - float64(choice/3) - 0.1*math.Abs(x)
		},
	}
	dense := map[string]rewardRule{
		"pay for living":   func(int, float64, float64, *rand.Rand) float64 { return 1 },
		"a right answer":   func(_ int, _, _ float64, rng *rand.Rand) float64 { return chance(rng, 0.1) },
		"frequent crashes": func(_ int, _, _ float64, rng *rand.Rand) float64 { return -chance(rng, 0.1) },
		"an arm that pays": func(choice int, _, _ float64, _ *rand.Rand) float64 { return float64(choice / 3) },
		"distance and much fuel": func(_ int, x, y float64, rng *rand.Rand) float64 {
			return -0.2*rng.Float64() - x*x - y*y
		},
	}
	for name, rule := range rare {
		var e Explorer
		if e.Observe(play(rule), heads, "auto", 0); e.Weight < 0.7 {
			t.Errorf("%s gives a weight of %v, with the costs %+v", name, e.Weight, e.Costs)
		}
	}
	for name, rule := range dense {
		var auto, on Explorer
		auto.Observe(play(rule), heads, "auto", 0)
		on.Observe(play(rule), heads, "on", 0)
		if auto.Used || on.Weight != 1 {
			t.Errorf("%s gives a weight of %v, and %v if it is on", name, auto.Weight, on.Weight)
		}
	}
}

func TestExploringFadesBeforeTheRunEnds(t *testing.T) {
	batch := play(func(int, float64, float64, *rand.Rand) float64 { return 0 })
	for done, want := range map[float64]float64{0: 1, 0.5: 1, 0.65: 0.5, 0.8: 0, 1: 0} {
		var e Explorer
		if e.Observe(batch, heads, "on", done); math.Abs(e.Weight-want) > 1e-9 {
			t.Errorf("at %v of the run the weight is %v, want %v", done, e.Weight, want)
		}
	}
}

func TestNoveltyPrefersANewThingToANewArrangement(t *testing.T) {
	in := compute.Inputs{Size: 2, Categories: []compute.Category{{At: 0}, {At: 1}}}
	var n novelty
	visit := func(life uint64, obs ...float32) []float64 {
		s := &trajectory.Segment{Life: life, Obs: obs, Reward: make([]float32, len(obs)/2-1)}
		return slices.Clone(n.score([]*trajectory.Segment{s}, in))
	}
	for life := range uint64(50) {
		visit(life, 0, 0, 1, 1)
	}
	scores := visit(50, 0, 0, 0, 1, 0, 2, 0, 1)
	if arrangement, thing, again := scores[0], scores[1], scores[2]; thing <= arrangement || arrangement <= again {
		t.Errorf("a new arrangement, a new thing and a repeat score %v", scores)
	}
	if sum := scores[0] + scores[1] + scores[2]; math.Abs(sum) > 1e-9 {
		t.Errorf("the scores add up to %v", sum)
	}
}

func TestDenseRewardsBecomeRareOnceTheirPenaltiesAreAvoided(t *testing.T) {
	cliff := func(step, falls float64) []*trajectory.Segment {
		return play(func(_ int, _, _ float64, rng *rand.Rand) float64 { return step - 99*chance(rng, falls) })
	}
	for step, wantRare := range map[float64]bool{-1: true, 0: false} { // if steps are free, to be safe is enough
		var e Explorer
		if e.Observe(cliff(step, 0.3), heads, "auto", 0); e.Weight > 0 {
			t.Errorf("it explores among frequent penalties, with a weight of %v", e.Weight)
		}
		if e.Observe(cliff(step, 0.01), heads, "auto", 0.1); (e.BonusWeight == 1) != wantRare {
			t.Errorf("where a step pays %v, the bonus has a weight of %v", step, e.BonusWeight)
		}
	}
}
