package rollout

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/model"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

var group = env.Group{
	Name:        "g",
	Observation: []env.Field{env.Floats("serial")},
	Action:      []env.Head{env.Discrete("move", 7)},
}

// transition is one step of one life. Every observation is a number that is used only once.
type transition struct {
	Obs, Action, Reward, Next float32
	Terminal                  bool
}

// chaos does random things to a frame, and keeps its own simple account of what they mean.
type chaos struct {
	rng          *rand.Rand
	serial       *float32
	limit, steps int64
	agents       []*account

	want      map[float32]transition
	returns   []float64
	decisions int64
}

type account struct {
	slot  int
	asked float32     // the observation that awaits an action, or 0
	open  *transition // nil before the first action
	total float64
}

func (c *chaos) Spec() env.Spec { return env.Spec{Groups: []env.Group{group}} }

func (c *chaos) fresh(obs []float32, _ []bool) float32 {
	*c.serial++
	obs[0] = *c.serial
	return obs[0]
}

func (c *chaos) Reset(_ uint64, f *env.Frame) error {
	c.agents, c.steps = nil, 0
	c.play(f)
	return nil
}

func (c *chaos) Step(f *env.Frame) error {
	c.steps++
	for _, a := range c.agents {
		if a.asked != 0 {
			a.open, a.asked = &transition{Obs: a.asked, Action: f.Action(a.slot)[0]}, 0
			c.decisions++
		}
	}
	c.play(f)
	return nil
}

func (c *chaos) play(f *env.Frame) {
	chance := func(p float64) bool { return c.rng.Float64() < p }
	ending := func() env.Ending { return env.Ending(1 + c.rng.IntN(3)) }
	for chance(0.4) {
		c.agents = append(c.agents, &account{slot: f.Join(fmt.Sprint("a", c.rng.Int()), "g")})
	}
	c.agents = slices.DeleteFunc(c.agents, func(a *account) bool {
		if chance(0.5) {
			a.asked = c.fresh(f.Ask(a.slot))
		}
		for chance(0.4) {
			reward := float64(c.rng.IntN(9))
			f.Reward(a.slot, reward)
			if a.open != nil {
				a.open.Reward, a.total = a.open.Reward+float32(reward), a.total+reward
			}
		}
		for chance(0.15) {
			why := ending()
			c.end(a, why, c.fresh(f.End(a.slot, why)))
			if chance(0.5) {
				return true
			}
			a.asked = c.fresh(f.Ask(a.slot))
		}
		return false
	})
	over := env.Running
	if chance(0.04) {
		over = ending()
		f.Over(over)
	} else if c.limit > 0 && c.steps == c.limit {
		over = env.Truncated
	}
	for _, a := range c.agents {
		switch {
		case over == env.Truncated && a.asked == 0:
			c.end(a, env.Dropped, 0)
		case over != env.Running:
			c.end(a, over, a.asked)
		case a.asked != 0 && a.open != nil:
			a.open.Next = a.asked
			c.want[a.open.Obs] = *a.open
		}
	}
}

func (c *chaos) end(a *account, why env.Ending, final float32) {
	if t := a.open; t != nil {
		t.Terminal = why == env.Terminated
		if why == env.Truncated {
			t.Next = final
		}
		c.returns = append(c.returns, a.total)
		if why != env.Dropped {
			c.want[t.Obs] = *t
		}
	}
	*a = account{slot: a.slot}
}

func collectorFor(
	t interface{ Fatal(...any) }, newWorld func() (env.Env, error), worlds, hosts int, limit int64,
) (*Collector, *Controller) {
	set, err := host.Local(newWorld, 0, worlds, hosts)
	if err != nil {
		t.Fatal(err)
	}
	p := model.New(model.Design{Group: group, Activation: "tanh", InputLimit: 1})
	controller := &Controller{Schema: p.Schema, Policy: p, Noise: 1, Learns: true}
	return New(Options{
		Hosts:           set,
		PolicyMapping:   func(Birth) (*Controller, error) { return controller, nil },
		Kernels:         kernel.Available()[0],
		Pool:            threadpool.New(1, 0),
		Log:             &finding.Log{},
		Watchdog:        watchdog.New(watchdog.Limits{}),
		MaxEpisodeSteps: limit,
	}), controller
}

func TestRandomLivesAgainstASimpleModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		count := rapid.IntRange(1, 4).Draw(t, "worlds")
		limit := rapid.Int64Range(0, 12).Draw(t, "limit")
		var worlds []*chaos
		serial, want := float32(0), map[float32]transition{}
		c, controller := collectorFor(t, func() (env.Env, error) {
			rng := rand.New(rand.NewPCG(seed, uint64(len(worlds))))
			worlds = append(worlds, &chaos{rng: rng, serial: &serial, limit: limit, want: want})
			return worlds[len(worlds)-1], nil
		}, count, rapid.IntRange(1, count).Draw(t, "hosts"), limit)

		got, ages := map[float32]transition{}, map[uint64]int64{}
		var returns, wantReturns []float64
		for _, batch := range rapid.SliceOfN(rapid.Int64Range(1, 60), 1, 20).Draw(t, "batches") {
			if err := c.Collect(batch); err != nil {
				t.Fatal(err)
			}
			c.Flush()
			for _, s := range controller.Batch.Segments {
				if s.Age != ages[s.Life] || len(s.Mask) != len(s.Obs) {
					t.Fatalf("segment %+v follows %d steps of its life", s, ages[s.Life])
				}
				ages[s.Life] += int64(s.Len())
				for i, reward := range s.Reward {
					step := transition{Obs: s.Obs[i], Action: s.Action[i], Reward: reward}
					step.Terminal = i == s.Len()-1 && s.Ending == env.Terminated
					if !step.Terminal {
						step.Next = s.Obs[i+1]
					}
					if _, twice := got[step.Obs]; twice {
						t.Fatalf("%+v came twice", step)
					}
					got[step.Obs] = step
				}
			}
			for _, life := range controller.Batch.Lives {
				returns = append(returns, life.Return)
			}
		}
		decisions := int64(0)
		for _, w := range worlds {
			wantReturns = append(wantReturns, w.returns...)
			decisions += w.decisions
		}
		anyOrder := cmpopts.SortSlices(func(a, b float64) bool { return a < b })
		diff := cmp.Diff(want, got) + cmp.Diff(wantReturns, returns, anyOrder)
		if diff != "" || decisions != c.Steps() {
			t.Fatalf("%d steps for %d decisions\n%s", c.Steps(), decisions, diff)
		}
	})
}

// procession has three agents alive at a time, for ever, each under a new name.
type procession struct{ slots []int }

func (*procession) Spec() env.Spec { return env.Spec{Groups: []env.Group{group}} }

func (p *procession) Reset(_ uint64, f *env.Frame) error { return p.Step(f) }

func (p *procession) Step(f *env.Frame) error {
	if len(p.slots) == 3 {
		f.End(p.slots[0], env.Terminated)
		p.slots = slices.Delete(p.slots, 0, 1)
	}
	p.slots = append(p.slots, f.Join("car", "g"))
	for _, slot := range p.slots {
		obs, _ := f.Ask(slot)
		obs[0] = float32(slot)
	}
	return nil
}

func TestMemoryFollowsTheLivingAndTheSteadyLoopDoesNotAllocate(t *testing.T) {
	c, _ := collectorFor(t, func() (env.Env, error) { return &procession{}, nil }, 2, 1, 0)
	round := func() {
		if err := c.Collect(300); err != nil {
			t.Fatal(err)
		}
		c.Flush()
	}
	for range 100 {
		round()
	}
	if n := testing.AllocsPerRun(20, round); n > 0 || len(c.worlds[0].lives) > 4 {
		t.Errorf("a batch allocates %v times, and a world has %d slots", n, len(c.worlds[0].lives))
	}
}
