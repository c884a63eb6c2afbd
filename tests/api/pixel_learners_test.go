package api_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
)

// glimpse shows a spot on its left or right, and then nothing. The second action pays 1 if it names that side,
// so only a stack of two frames can earn more than half.
type glimpse struct {
	continuous bool
	// spike, if not zero, is the episode that pays too much to learn from.
	spike               int
	side, age, episodes int
}

var glimpseEye = env.Image("eye", 8, 8, 1)

func (g glimpse) register(name string) string {
	return register(name, func() env.Env { return env.OneAgent(new(g)) })
}

func (g *glimpse) Spaces() ([]env.Field, []env.Head) {
	if g.continuous {
		return []env.Field{glimpseEye}, []env.Head{env.Continuous("side", 0, 1)}
	}
	return []env.Field{glimpseEye}, []env.Head{env.Discrete("side", 2)}
}

func (g *glimpse) Reset(seed uint64) error {
	g.side, g.age = rand.New(rand.NewPCG(seed, 0)).IntN(2), 0
	g.episodes++
	return nil
}

func (g *glimpse) Step(action []float32) (float64, env.Ending, error) {
	g.age++
	switch {
	case g.age == 1:
		return 0, env.Running, nil
	case g.episodes == g.spike:
		return 1e30, env.Terminated, nil
	}
	return 1 - math.Abs(math.Round(float64(action[0]))-float64(g.side)), env.Terminated, nil
}

func (g *glimpse) Observe(obs []float32, _ []bool) {
	pixels := glimpseEye.Pixels(obs)
	clear(pixels)
	if g.age == 0 {
		pixels[8*3+1+5*g.side] = 255
	}
}

var glimpseSettings = surefoot.Settings{
	"steps": 3000, "worlds": 2, "threads": 1, "image.stack": 2, "eval.keep": "last",
	"dqn.batch": 32, "dqn.burn_in": 200, "dqn.buffer": 500, "pqn.batch": 128, "pqn.minibatch": 32,
	"sac.batch": 32, "sac.burn_in": 200, "sac.buffer": 500, "sac.learn_every": 4, "net.hidden": 32,
}

func TestValueLearnersReadAStackOfImagesAlone(t *testing.T) {
	for _, algo := range []string{"dqn", "sac", "pqn"} {
		t.Run(algo, func(t *testing.T) {
			t.Parallel()
			world := glimpse{continuous: algo == "sac"}.register(t.Name())
			r := trained(t, world, with(glimpseSettings, surefoot.Settings{"algo": algo}))
			if got := meanReturn(t, r.Run); got != 1 {
				t.Errorf("the return is %v, with findings %v", got, codes(r))
			}
			further := trained(t, world, surefoot.Settings{"from": r.Run, "steps": 100, "worlds": 2})
			if got := meanReturn(t, further.Run); got != 1 {
				t.Errorf("a run that starts from it returns %v", got)
			}
		})
	}
}

func TestAnUpdateOnImagesThatIsNotFiniteIsTracedAndSkipped(t *testing.T) {
	for _, algo := range []string{"ppo", "sac", "pqn"} {
		world := glimpse{continuous: algo == "sac", spike: 20}.register(t.Name() + algo)
		r := trained(t, world, with(glimpseSettings, surefoot.Settings{
			"algo": algo, "steps": 600, "worlds": 1, "normalize.rewards": false, "ppo.batch": 100,
			"ppo.normalize_advantages": false, "sac.n_step": 1,
		}))
		expect(t, messages(r, "learner.nonfinite"), "loss", "Its action was side=", "1e+30", "skipped")
	}
}

func TestDQNAndPQNStartFromEachOther(t *testing.T) {
	world := rules{start: anyState, step: echo}.register(t.Name())
	run := trained(t, world, surefoot.Settings{
		"algo": "pqn", "steps": 8000, "gamma": 0.5, "net.hidden": 32, "dqn.duelling": false, "pqn.batch": 256,
	}).Run
	for _, algo := range []string{"dqn", "pqn"} {
		r := trained(t, world, surefoot.Settings{"algo": algo, "from": run, "steps": 1200, "gamma": 0.5})
		run = r.Run
		if got, epsilon := meanReturn(t, run), r.Groups[env.DefaultGroup].Metrics["epsilon"]; got != 10 || epsilon > 0.051 {
			t.Errorf("%s returns %v, with an epsilon of %v", algo, got, epsilon)
		}
	}
}

func TestARunThatIsTooLargeIsToldWhatWouldFit(t *testing.T) {
	for want, settings := range map[string]surefoot.Settings{
		"dqn.buffer=20000":   {"algo": "dqn", "dqn.buffer": 1e6, "image.stack": 4},
		"ppo.batch=10000":    {"ppo.batch": 1e6},
		"pqn.minibatch=500":  {"algo": "pqn", "net.encoder": "impala", "pqn.minibatch": 1000, "image.size": "32,32"},
		"image.size=[64,64]": {"image.size": "256,256", "env.size": 256},
	} {
		settings = with(settings, surefoot.Settings{"steps": 1e6, "guard.memory_gb": 0.3})
		_, err := attempt(t, "orchard", settings)
		expect(t, err, "It would fit with", want)
	}
}
