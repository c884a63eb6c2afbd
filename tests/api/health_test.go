package api_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// lever is one step with one continuous action.
type lever struct {
	pay func(pull float64, rng *rand.Rand) float64
	rng *rand.Rand
}

func (*lever) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("light")}, []env.Head{env.Continuous("pull", -1, 1)}
}

func (l *lever) Reset(seed uint64) error {
	l.rng = rand.New(rand.NewPCG(seed, 0))
	return nil
}

func (l *lever) Step(action []float32) (float64, env.Ending, error) {
	return l.pay(float64(action[0]), l.rng), env.Terminated, nil
}

func (l *lever) Observe(obs []float32, _ []bool) { obs[0] = l.rng.Float32() }

func withLever(name string, pay func(float64, *rand.Rand) float64) string {
	return register(name, func() env.Env { return env.OneAgent(&lever{pay: pay}) })
}

// duel is a game of one move each, which the higher key wins. Neither side can do better than the other.
type duel struct{}

func (duel) Spec() env.Spec { return pair{}.Spec() }

func (duel) Reset(_ uint64, f *env.Frame) error {
	for side, name := range []string{"left", "right"} {
		obs, _ := f.Ask(f.Join(name, env.DefaultGroup))
		obs[0] = float32(side)
	}
	return nil
}

func (duel) Step(f *env.Frame) error {
	winner := 0
	if f.Action(1)[0] > f.Action(0)[0] || f.Action(0)[0] == 0 {
		winner = 1
	}
	f.Reward(winner, 1)
	f.Over(env.Terminated)
	return nil
}

var quick = surefoot.Settings{
	"steps": 40_000, "threads": 1, "net.hidden": []int{16},
	"ppo.epochs": 2, "ppo.batch": 512, "schedule": "constant",
}

func TestARunThatIsNotLearningIsWarnedWithEvidence(t *testing.T) {
	testutil.Heavy(t)
	paying := func(name string, pay func(*puzzle) float64, end env.Ending) string {
		step := func(p *puzzle, _ int) (float64, env.Ending) { return pay(p), end }
		return rules{start: anyState, step: step}.register(name)
	}
	lottery := withLever("lottery", func(_ float64, rng *rand.Rand) float64 { return rng.NormFloat64() })
	desert := paying("desert", func(*puzzle) float64 { return 0 }, env.Terminated)
	wage := paying("wage", func(*puzzle) float64 { return 1 }, env.Truncated)
	dice := paying("dice", func(p *puzzle) float64 { return p.NormFloat64() }, env.Terminated)
	for _, c := range []struct {
		code, world string
		settings    surefoot.Settings
		words       []string
	}{
		{"reward.none", desert, nil, []string{"no reward in 10,240 steps"}},
		{"reward.none", desert, surefoot.Settings{"algo": "dqn", "dqn.batch": 8}, []string{"no reward in 10,000 steps"}},
		{"value.diverged", wage, surefoot.Settings{"gamma": 1}, []string{"none should pass 1.", "With gamma=1"}},
		{
			"value.diverged", wage, surefoot.Settings{"gamma": 1, "algo": "dqn", "dqn.batch": 8, "dqn.sync_every": 100},
			[]string{"With gamma=1"},
		},
		{
			"entropy.collapsed", dice, surefoot.Settings{"learning_rate": 3},
			[]string{"of a possible 1.1", "over its first 512 lives"},
		},
		{
			"action.pinned", lottery, surefoot.Settings{"learning_rate": 3},
			[]string{"action pull is pinned", "learning_rate under 3"},
		},
		{
			"noise.bound", lottery, surefoot.Settings{"ppo.entropy": 1, "noise.max": 0.7},
			[]string{"action pull has stayed at noise.max, 0.7"},
		},
	} {
		result := trained(t, c.world, with(quick, c.settings))
		expect(t, messages(result, c.code), append(c.words, "warning "+c.code)...)
	}
}

func TestARunThatHasLearnedIsNotWarned(t *testing.T) {
	testutil.Heavy(t)
	eager := with(quick, surefoot.Settings{"learning_rate": 0.03})
	// Staying pays 1 a step for ever, but a time limit makes its return less than that of leaving.
	stay := func(p *puzzle, key int) (float64, env.Ending) {
		if key > 0 {
			return 5, env.Terminated
		} else if p.age == 2 {
			return 1, env.Truncated
		}
		return 1, env.Running
	}
	noEnd := func(p *puzzle, key int) (float64, env.Ending) {
		reward, _ := echo(p, key)
		return reward, env.Running
	}
	onlyOne := func(_ *puzzle, _ []float32, legal []bool) { legal[0], legal[1], legal[2] = false, true, false }
	bang := withLever("bang", func(pull float64, _ *rand.Rand) float64 { return pull })
	precise := withLever("precise", func(pull float64, _ *rand.Rand) float64 { return -math.Abs(pull) })
	fixed := withLever("fixed", func(_ float64, rng *rand.Rand) float64 { return rng.Float64() })
	for world, settings := range map[string]surefoot.Settings{
		rules{start: anyState, step: echo}.register("sure"):                   nil,
		rules{start: anyState, step: noEnd}.register("lifelong"):              nil,
		rules{start: anyState, step: echo, alter: onlyOne}.register("forced"): nil,
		// Its return does fall, so it would ship an earlier policy.
		rules{step: stay}.register("stay"):                 {"eval.keep": "last"},
		register("duel", func() env.Env { return duel{} }): {"ppo.entropy": 0},
		bang:    {"ppo.entropy": 0.1},
		precise: {"noise.min": 0.2},
		fixed:   {"noise.min": 0.25, "noise.max": 0.25, "learning_rate": 1e-3},
	} {
		first := trained(t, world, with(eager, settings))
		// A policy that starts out perfect cannot improve.
		second := trained(t, world, with(with(eager, settings), surefoot.Settings{"from": first.Run}))
		for _, code := range slices.Concat(codes(first), codes(second)) {
			if code != "episode.endless" && (world != fixed || code != "return.flat") {
				t.Errorf("%s: %v", world, slices.Concat(first.Findings, second.Findings))
			}
		}
	}
}

func TestAWarningSurvivesAResumeUntilItStopsBeingTrue(t *testing.T) {
	barren := rules{start: anyState, step: func(*puzzle, int) (float64, env.Ending) { return 0, env.Terminated }}
	run := trained(t, barren.register("mended"), with(quick, surefoot.Settings{"steps": 8192})).Run
	resume := func(steps int) surefoot.Result {
		result, err := tryResuming(t, run, surefoot.Settings{"steps": steps})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	for _, steps := range []int{12_000, 30_000} {
		result := resume(steps)
		expect(t, messages(result, "reward.none"), "in 10,240 steps")
		if len(result.Findings) != 1 || result.Findings[0].Count != 1 {
			t.Errorf("at step %d: %v", steps, result.Findings)
		}
	}
	rules{start: anyState, step: echo}.register("mended")
	if result := resume(35_000); len(result.Findings) > 0 {
		t.Errorf("with rewards coming: %v", result.Findings)
	}
}
