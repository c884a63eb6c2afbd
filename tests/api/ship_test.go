package api_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

var brief = surefoot.Settings{
	"steps": 24_000, "worlds": 4, "threads": 1, "net.hidden": 16, "learning_rate": 0.02, "schedule": "constant",
	"ppo.batch": 200, "ppo.minibatch": 100, "ppo.epochs": 4, "ppo.entropy": 0.1,
}

// misleading is echo, but for the second half of a brief run it pays a little for the wrong key alone.
func misleading(onStep func(total int)) rules {
	return rules{start: anyState, step: func(p *puzzle, key int) (float64, env.Ending) {
		wrong := key == (p.state+1)%3
		reward, end := echo(p, key)
		onStep(p.total)
		if p.total <= 3000 || p.total > 6000 {
			return reward, end
		} else if wrong {
			return 0.3, end
		}
		return 0, end
	}}
}

func TestARunWhoseReturnFellShipsItsEarlierPolicy(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	world := misleading(func(int) { calls.Add(1) }).register(t.Name())
	r := trained(t, world, brief)
	if extra := calls.Load() - r.Steps; extra <= 0 || float64(extra) > 0.03*float64(r.Steps) {
		t.Errorf("choosing took %d steps, in a run of %d", extra, r.Steps)
	}
	if r.Shipped == nil || r.Shipped.Steps > 12_400 || r.Shipped.Draws || !found(r, "return.fell") || *r.MeanReturn > 3 {
		t.Fatalf("got %+v, shipping %+v", r, r.Shipped)
	}
	if score := meanReturn(t, r.Run); score != 10 {
		t.Errorf("the shipped policy scores %v", score)
	}
	shipped := read(t, r.Run, model.FileName)
	other := trained(t, world, with(brief, surefoot.Settings{"threads": 3}))
	if !bytes.Equal(read(t, other.Run, model.FileName), shipped) {
		t.Error("on other threads, another policy ships")
	}
	again := resumed(t, r.Run, nil)
	same := bytes.Equal(read(t, r.Run, model.FileName), shipped) && *again.Shipped == *r.Shipped
	if !same || !found(again, codes(r)...) {
		t.Errorf("a resume with nothing to do gives %+v", again)
	}
	last := resumed(t, r.Run, surefoot.Settings{"eval.keep": "last"})
	if score := meanReturn(t, r.Run); score > 5 || !found(last, "return.flat") {
		t.Errorf("the newest policy scores %v, with %v", score, codes(last))
	}
	if err := os.Remove(filepath.Join(r.Run, model.FileName)); err != nil {
		t.Fatal(err)
	}
	resumed(t, r.Run, surefoot.Settings{"eval.keep": "best"})
	if !bytes.Equal(policies(t, r.Run)[0].MarshalWeights(), parsed(t, shipped).MarshalWeights()) {
		t.Error("the checkpoint does not give the same choice")
	}
}

func parsed(t *testing.T, file []byte) *model.Policy {
	t.Helper()
	all, err := model.Parse(file)
	if err != nil {
		t.Fatal(err)
	}
	return all[0]
}

func TestARunThatIsStoppedAtABadMomentShipsAGoodPolicy(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	world := misleading(func(total int) {
		if total == 6001 {
			stop()
		}
	}).register(t.Name())
	c := configure(t, world, with(brief, surefoot.Settings{"steps": 48_000}))
	r, _ := surefoot.Train(ctx, c, newRun(t))
	if score := meanReturn(t, r.Run); r.Status != "interrupted" || score != 10 || r.Shipped == nil {
		t.Errorf("it scores %v, after %+v", score, r)
	}
}

// lookAlike has three cells that look the same, and the middle one swaps the keys. Any fixed choice never gets out.
func lookAlike(limit int) func() env.Env {
	return func() env.Env {
		cell := 0
		return env.OneAgent(&puzzle{rules: rules{
			start: func(*puzzle) { cell = 0 },
			alter: func(_ *puzzle, _ []float32, legal []bool) { legal[2] = false },
			step: func(p *puzzle, key int) (float64, env.Ending) {
				if (key == 1) != (cell == 1) {
					cell++
				} else {
					cell = max(0, cell-1)
				}
				if cell == 3 {
					return -1, env.Terminated
				} else if p.age == limit {
					return -1, env.Truncated
				}
				return -1, env.Running
			},
		}})
	}
}

func TestAPolicyThatMustDrawItsActionsRecordsThat(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]int{"with a time limit": 100, "without one": -1} {
		world := register(t.Name()+name, lookAlike(limit))
		r := trained(t, world, with(brief, surefoot.Settings{"steps": 60_000, "learning_rate": 1e-3}))
		drawsFromNewest := r.Shipped != nil && r.Shipped.Draws && r.Shipped.Steps == r.Steps
		if !drawsFromNewest || slices.Contains(codes(r), "return.fell") || !r.Groups["default"].Masked {
			t.Fatalf("%s: got %+v, shipping %+v", name, r, r.Shipped)
		}
		if score := meanReturn(t, r.Run); score < -15 {
			t.Errorf("%s: it scores %v", name, score)
		}
		best, err := surefoot.Evaluate(t.Context(), r.Run, surefoot.EvalOptions{Episodes: 2, Greedy: true})
		if err != nil || *best.MeanReturn > -100 {
			t.Errorf("%s: its best actions give %+v, %v", name, best, err)
		}
	}
}

// crowd is lookAlike for three agents, who each play for themselves.
type crowd struct{ cells [3]int }

func (*crowd) Spec() env.Spec { return pair{}.Spec() }

func (c *crowd) Reset(_ uint64, f *env.Frame) error {
	*c = crowd{}
	for i := range c.cells {
		obs, _ := f.Ask(f.Join(fmt.Sprint("walker_", i), env.DefaultGroup))
		obs[0] = float32(i)
	}
	return nil
}

func (c *crowd) Step(f *env.Frame) error {
	for i, cell := range c.cells {
		if cell == 3 {
			continue
		}
		if (f.Action(i)[0] == 1) != (cell == 1) {
			c.cells[i]++
		} else {
			c.cells[i] = max(0, cell-1)
		}
		f.Reward(i, -1)
		if c.cells[i] == 3 {
			f.End(i, env.Terminated)
		} else {
			obs, _ := f.Ask(i)
			obs[0] = float32(i)
		}
	}
	if c.cells == [3]int{3, 3, 3} {
		f.Over(env.Terminated)
	}
	return nil
}

func TestSeveralAgentsThatMustDrawTheirActionsDo(t *testing.T) {
	t.Parallel()
	world := register(t.Name(), func() env.Env { return &crowd{} })
	r := trained(t, world, with(brief, surefoot.Settings{
		"steps": 60_000, "learning_rate": 1e-3, "max_episode_steps": 100,
	}))
	if score := meanReturn(t, r.Run); score < -15 {
		t.Errorf("it scores %v, and ships %+v", score, r.Shipped)
	}
}

func TestAnEarlierPolicyIsGivenTheTimeThatItsEpisodesTook(t *testing.T) {
	t.Parallel()
	world := rules{step: func(p *puzzle, key int) (float64, env.Ending) {
		spoiled := p.total > 3000 && p.total <= 6000 // so that it learns to quit at once
		switch {
		case p.age == 1 && key == 0:
			return 1, env.Terminated
		case p.age < 30:
			p.state = 1
			return 0, env.Running
		case spoiled:
			return -10, env.Terminated
		}
		return 10, env.Terminated
	}}.register(t.Name())
	r := trained(t, world, brief)
	if score := meanReturn(t, r.Run); score != 10 || *r.Groups["default"].MeanLength > 3 {
		t.Errorf("it scores %v, after %+v", score, r.Groups)
	}
}

func TestWhatDQNEarnsByChanceChoosesNothing(t *testing.T) {
	t.Parallel()
	settings := surefoot.Settings{
		"algo": "dqn", "steps": 16_000, "net.hidden": 8, "dqn.batch": 16, "dqn.epsilon_share": 0.2, "threads": 1,
	}
	if r := trained(t, register(t.Name(), lookAlike(100)), settings); r.Shipped != nil && r.Shipped.Steps < 2500 {
		t.Errorf("it ships %+v, which acted at random", r.Shipped)
	}
}

func TestASlightFallShipsTheEarlierPolicyWithNoWarning(t *testing.T) {
	t.Parallel()
	world := misleading(func(int) {})
	step := world.step
	world.step = func(p *puzzle, key int) (float64, env.Ending) {
		reward, end := step(p, key)
		return 30 + reward, end
	}
	r := trained(t, world.register(t.Name()), brief)
	if r.Shipped == nil || r.Shipped.Steps == r.Steps || slices.Contains(codes(r), "return.fell") {
		t.Errorf("it ships %+v, with the findings %v", r.Shipped, codes(r))
	}
}

// dilemma pays both agents less as both learn what is best for each.
type dilemma struct{ pair }

func (dilemma) Step(f *env.Frame) error {
	for slot := range 2 {
		own, other := f.Action(slot)[0], f.Action(1 - slot)[0]
		f.Reward(slot, float64(3+own-3*other))
	}
	f.Over(env.Terminated)
	return nil
}

func TestReturnsThatFallAsRivalsImproveChooseNothing(t *testing.T) {
	t.Parallel()
	world := register(t.Name(), func() env.Env { return dilemma{} })
	r := trained(t, world, with(brief, surefoot.Settings{"learning_rate": 1e-3}))
	if first := metricsOf(t, r.Run)[0].Groups["default"]["mean_return"]; *r.MeanReturn > first-0.5 {
		t.Fatalf("the return went from %v to %v, which is no fall", first, *r.MeanReturn)
	}
	if r.Shipped != nil || slices.Contains(codes(r), "return.fell") {
		t.Errorf("it ships %+v", r.Shipped)
	}
}

func TestAHealthyRunShipsItsNewestPolicy(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	world := rules{start: anyState, step: func(p *puzzle, key int) (float64, env.Ending) {
		reward, end := echo(p, key)
		return reward + p.NormFloat64(), end
	}}.register(t.Name())
	for seed := range 6 {
		r := trained(t, world, with(brief, surefoot.Settings{"seed": seed, "schedule": "linear", "learning_rate": 3e-3}))
		if r.Shipped != nil || len(r.Findings) > 0 || r.Groups["default"].Masked {
			t.Errorf("seed %d ships %+v, with %v", seed, r.Shipped, codes(r))
		}
	}
}

func TestAKLLimitEndsAnUpdateEarly(t *testing.T) {
	t.Parallel()
	largest := func(limit float64) (kl float64) {
		settings := surefoot.Settings{
			"steps": 2000, "ppo.epochs": 30, "ppo.clip": 0, "learning_rate": 3e-3, "ppo.kl_limit": limit,
		}
		r := trained(t, "cartpole", with(brief, settings))
		for _, line := range metricsOf(t, r.Run) {
			kl = math.Max(kl, line.Groups["default"]["kl"])
		}
		if r.Groups["default"].Metrics["kl"] == 0 {
			t.Errorf("the result's metrics are %v", r.Groups["default"].Metrics)
		}
		return kl
	}
	if free, held := largest(0), largest(0.01); free < 0.1 || held > 0.02 { // the last minibatch is over the limit
		t.Errorf("the largest mean divergence is %v with no limit, and %v with one of 0.01", free, held)
	}
}
