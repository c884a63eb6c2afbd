package api_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/env/envtest"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/policy"
)

// recall lights a lamp once, and pays for its key on the sixth step.
var recall = rules{
	start: anyState,
	alter: func(p *puzzle, obs []float32, _ []bool) {
		if p.age > 0 {
			clear(obs)
		}
	},
	step: func(p *puzzle, key int) (float64, env.Ending) {
		if p.age < 6 {
			return 0, env.Running
		}
		return map[bool]float64{true: 1}[key == p.state], env.Terminated
	},
}

func TestMemoryRecallsAndIsClearedAtBirth(t *testing.T) {
	t.Parallel()
	world := recall.register("recall")
	for algo, batch := range map[string]int{"ppo": 500, "a2c": 100, "pqn": 500} { // none is a whole number of lives
		r := trained(t, world, surefoot.Settings{
			"algo": algo, "steps": 40_000, "net.memory": 8, "net.hidden": 16,
			"ppo.batch": batch, "pqn.batch": batch, "learning_rate": 3e-3, "threads": 1,
		})
		if got := meanReturn(t, r.Run); got != 1 || len(r.Findings) > 0 {
			t.Errorf("%s scores %v, with findings %v", algo, got, codes(r))
		}
		p, err := policy.Load(r.Run)
		if err != nil {
			t.Fatal(err)
		}
		actor, _ := p.Actor("")
		for _, lit := range []int{2, 0, 1} {
			actor.Forget()
			obs, action := make([]float32, 3), []float32(nil)
			obs[lit] = 1
			for range 6 {
				action, err = actor.Act(obs, nil)
				clear(obs)
			}
			if err != nil || int(action[0]) != lit {
				t.Errorf("%s: the shipped policy answers %v to lamp %d: %v", algo, action, lit, err)
			}
		}
	}
}

// With no learning, training's windows must give each step the very probability that it was acted with.
func TestWindowsFollowEachAgentsOwnMemory(t *testing.T) {
	t.Parallel()
	for world, opponent := range map[string]string{"traffic": "", "bao": "self"} {
		r := trained(t, world, surefoot.Settings{
			"steps": 3000, "opponent": opponent, "net.memory": 20, "ppo.window": 7,
			"ppo.batch": 700, "ppo.minibatch": 200, "ppo.epochs": 1,
			"learning_rate": 0, "normalize.observations": false, "noise.min": 1e-3, "noise.max": 1e-3, "threads": 1,
		})
		for line := range bytes.Lines(read(t, r.Run, "metrics.jsonl")) {
			var metrics struct {
				Groups map[string]struct{ KL *float64 }
			}
			if err := json.Unmarshal(line, &metrics); err != nil || math.Abs(*metrics.Groups["default"].KL) > 1e-7 {
				t.Errorf("%s: %s", world, line)
			}
		}
	}
}

// party shows some guests, each with a colour and a height in millimetres, and perhaps a host. It pays for the
// host's colour if there is one, or else for the tallest guest's, or else for 0.
type party struct {
	*rand.Rand
	limit, answer int
}

var (
	guests    = env.Set("guests", 5, env.Categories("colour", 3), env.Floats("height").Within(1000, 2000))
	partyHost = env.Optional("host", env.Categories("colour", 3))
)

func (*party) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{guests, partyHost}, []env.Head{env.Discrete("colour", 3)}
}

func (p *party) Reset(seed uint64) error {
	p.Rand = rand.New(rand.NewPCG(seed, 0))
	return nil
}

func (p *party) Observe(obs []float32, _ []bool) {
	count := p.IntN(p.limit + 1)
	p.answer = 0
	for _, place := range p.Perm(count) {
		guest := guests.Add(obs)
		guest[0], guest[1] = float32(p.IntN(3)), 1000+400*p.Float32()
		if place == 0 {
			p.answer, guest[1] = int(guest[0]), 1900
		}
	}
	if p.IntN(4) == 0 {
		p.answer = p.IntN(3)
		partyHost.Add(obs[guests.Size():])[0] = float32(p.answer)
	}
}

func (p *party) Step(action []float32) (float64, env.Ending, error) {
	return map[bool]float64{true: 1}[int(action[0]) == p.answer], env.Terminated, nil
}

func TestSetsAreLearnedAndBlindToOrder(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	newWorld := func() env.Env { return env.OneAgent(&party{limit: 5}) }
	world := register("party", newWorld)
	envtest.Check(t, func() (env.Env, error) { return newWorld(), nil })
	for algo, steps := range map[string]int{"ppo": 40_000, "dqn": 12_000} {
		r := trained(t, world, surefoot.Settings{
			"algo": algo, "steps": steps, "net.hidden": 32, "net.set_heads": 2,
			"ppo.batch": 1000, "learning_rate": 3e-3, "threads": 1,
		})
		if got := meanReturn(t, r.Run); got < 0.97 || len(r.Findings) > 0 {
			t.Errorf("%s scores %v, with findings %v", algo, got, codes(r))
		}
		p, _ := policy.Load(r.Run)
		actor, _ := p.Actor("")
		for _, present := range [][]float32{
			{2, 1900, 1, 1100, 0, 1300}, {0, 1300, 2, 1900, 1, 1100}, {1, 1100, 0, 1300, 2, 1900},
		} {
			stale := []float32{1, 2000, 77, -5, 0, 1} // past the counts
			if action, err := actor.Act(slices.Concat([]float32{3}, present, stale), nil); err != nil || action[0] != 2 {
				t.Errorf("%s: %v gives %v, %v", algo, present, action, err)
			}
		}
		_, err := actor.Act(slices.Concat([]float32{6}, make([]float32, 12)), nil)
		expect(t, err, "guests.count is 6, but the set has room for 5")
		_, err = actor.Act(slices.Concat([]float32{2, 0, 1000, 3}, make([]float32, 9)), nil)
		expect(t, err, "guests[1].colour is 3")
	}
}

func TestASetPastItsLimitIsAFault(t *testing.T) {
	world := register("crowded party", func() env.Env { return env.OneAgent(&party{limit: 6}) })
	_, err := attempt(t, world, surefoot.Settings{"steps": 1000})
	expect(t, err, "set.overflow", "guests.count is 6, but the set has room for 5", "Nothing was cut off")
}

// dial has two actions. It pays for one near a point that follows from its observation, in large units.
// The other is best at its bound.
type dial struct {
	*rand.Rand
	x float32
}

func (*dial) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("x")}, []env.Head{env.Continuous("aim", 5, 35), env.Continuous("push", 0, 1)}
}

func (d *dial) Reset(seed uint64) error {
	d.Rand = rand.New(rand.NewPCG(seed, 0))
	d.x = 30_000 * d.Float32()
	return nil
}

func (d *dial) Observe(obs []float32, _ []bool) { obs[0] = d.x }

func (d *dial) Step(action []float32) (float64, env.Ending, error) {
	return 1000 * (10*float64(action[1]-1) - math.Abs(float64(action[0]-12-16*d.x/30_000))), env.Terminated, nil
}

func TestSACLearnsInAnyUnitsAndAtABound(t *testing.T) {
	t.Parallel()
	world := register("dial", func() env.Env { return env.OneAgent(&dial{}) })
	r := trained(t, world, surefoot.Settings{
		"algo": "sac", "steps": 4000, "net.hidden": "32,32", "sac.batch": 64,
		"sac.burn_in": 200, "learning_rate": 5e-3, "threads": 1,
	})
	if got := meanReturn(t, r.Run); got < -1500 || len(r.Findings) > 0 { // the middle of both ranges scores -9000
		t.Errorf("it scores %v, with findings %v", got, codes(r))
	}
}

func TestSACSwingsThePendulumUp(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	r := trained(t, "pendulum", surefoot.Settings{
		"algo": "sac", "steps": 10_000, "net.hidden": "64,64", "sac.batch": 128, "threads": 1,
	})
	if got := meanReturn(t, r.Run); got < -200 || len(r.Findings) > 0 {
		t.Errorf("it scores %v, with findings %v", got, codes(r))
	}
}
