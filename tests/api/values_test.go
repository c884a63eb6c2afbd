package api_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func meanValue(r surefoot.Result) float64 { return r.Groups[env.DefaultGroup].Metrics["mean_value"] }

// One step in ten is the last, and no input tells which. The Huber loss takes those for outliers.
func TestDQNsValuesAllowForEndingsThatCannotBeSeen(t *testing.T) {
	world := rules{start: anyState, step: echo}.register(t.Name())
	settings := surefoot.Settings{"algo": "dqn", "steps": 30_000, "net.hidden": 16, "dqn.n_step": 1, "threads": 1}
	const want = 1 / (1 - 0.99*0.9)
	if got := meanValue(trained(t, world, settings)); math.Abs(got-want) > 1 {
		t.Errorf("the mean value is %v, want about %v", got, want)
	}
}

func TestValuesBeginAtWhatTheFirstRewardsAddUpTo(t *testing.T) {
	for _, duelling := range []bool{false, true} {
		settings := surefoot.Settings{"algo": "dqn", "steps": 1100, "dqn.duelling": duelling, "threads": 1}
		if got := meanValue(trained(t, "mountaincar", settings)); math.Abs(got+100) > 1 {
			t.Errorf("with duelling=%v, the mean value is %v, want -100", duelling, got)
		}
	}
}

// At first every life lasts ten steps, so the salary is taken away. Then key 2 comes to end a life, for a tip.
func TestASalaryIsPutBackOnceItCanBeLost(t *testing.T) {
	world := rules{start: anyState, step: func(p *puzzle, key int) (float64, env.Ending) {
		reward, end := echo(p, key)
		if key == 2 && p.total > 200 {
			return 1020, env.Terminated
		}
		return 1000 + reward, end
	}}.register(t.Name())
	for algo, steps := range map[string]int{"dqn": 20_000, "pqn": 40_000} {
		settings := surefoot.Settings{"algo": algo, "steps": steps, "net.hidden": 16, "threads": 1}
		result := trained(t, world, settings)
		if *result.MeanReturn < 8000 || policies(t, result.Run)[0].Critic.Offset != 0 {
			t.Errorf("%s: the return is %v, or the offset is still taken", algo, *result.MeanReturn)
		}
	}
}

func TestDQNClimbsTheMountainAndBalancesThePole(t *testing.T) {
	testutil.Heavy(t)
	for world, good := range map[string]float64{"mountaincar": -150, "cartpole": 475} {
		settings := surefoot.Settings{"algo": "dqn", "steps": 100_000, "net.hidden": "64,64", "threads": 1}
		if got := meanReturn(t, trained(t, world, settings).Run); got < good {
			t.Errorf("%s: the return is %v", world, got)
		}
	}
}

// errand is paid for being near its goal. Its twentieth step terminates it, and no input tells the time.
type errand struct {
	at, goal float64
	age      int
}

func (*errand) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("at"), env.Floats("goal")}, []env.Head{env.Continuous("push", -1, 1)}
}

func (w *errand) Reset(seed uint64) error {
	*w = errand{goal: 2*rand.New(rand.NewPCG(seed, 0)).Float64() - 1}
	return nil
}

func (w *errand) Step(action []float32) (reward float64, end env.Ending, err error) {
	w.at += 0.1 * float64(action[0])
	w.age++
	if w.age == 20 {
		end = env.Terminated
	}
	return 1 - math.Abs(w.at-w.goal), end, nil
}

func (w *errand) Observe(obs []float32, _ []bool) { obs[0], obs[1] = float32(w.at), float32(w.goal) }

// The best return is about 18.6. A critic that takes being at the goal for being late leads to 14 or less.
func TestADeadlineThatCannotBeSeenDoesNotSpoilTheGoal(t *testing.T) {
	t.Parallel()
	world := register("errand", func() env.Env { return env.OneAgent(&errand{}) })
	r := trained(t, world, surefoot.Settings{"steps": 60_000, "threads": 1, "eval.keep": "last"})
	if *r.MeanReturn < 17.5 || !found(r) {
		t.Errorf("it ends at %v, with the findings %v", *r.MeanReturn, codes(r))
	}
}
