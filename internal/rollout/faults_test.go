package rollout

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/surefoot-rl/surefoot/env"
)

const lifespan = 6

// poison is bad data for one agent, from one step until its life ends.
type poison struct {
	slot, step int
	inReward   bool
}

// relay has agents that are born again every few steps. An observation is 1000*slot + step.
type relay struct {
	agents, step int
	poison       *poison
	spoiled      bool
	wrong        []float32 // actions sent to the spoiled agent that were not neutral
}

func (*relay) Spec() env.Spec { return env.Spec{Groups: []env.Group{group}} }

func (r *relay) Reset(_ uint64, f *env.Frame) error {
	for slot := range r.agents {
		r.show(f.Join(fmt.Sprint("runner_", slot), "g"), false)(f.Ask(slot))
	}
	return nil
}

func (r *relay) show(slot int, bad bool) func([]float32, []bool) {
	return func(obs []float32, legal []bool) {
		obs[0], legal[0] = float32(1000*slot+r.step), false
		if bad {
			obs[0] = float32(math.NaN())
		}
	}
}

func (r *relay) Step(f *env.Frame) error {
	r.step++
	for slot := range r.agents {
		p, bad := r.poison, false
		if p != nil && p.slot == slot {
			if r.spoiled && f.Action(slot)[0] != 1 {
				r.wrong = append(r.wrong, f.Action(slot)[0])
			}
			bad = r.spoiled || r.step == p.step
			r.spoiled = bad && r.step%lifespan != 0
		}
		f.Reward(slot, 1)
		if bad && p.inReward {
			f.Reward(slot, math.Inf(1))
		}
		bad = bad && !p.inReward
		if r.step%lifespan == 0 {
			r.show(slot, bad)(f.End(slot, env.Truncated))
			bad = false
		}
		r.show(slot, bad)(f.Ask(slot))
	}
	return nil
}

func TestOneBadAgentCostsTheOthersNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const ticks = 4 * lifespan
		agents, batch := rapid.IntRange(2, 4).Draw(t, "agents"), rapid.IntRange(1, 7).Draw(t, "ticks in a batch")
		p := &poison{
			slot:     rapid.IntRange(0, agents-1).Draw(t, "slot"),
			step:     rapid.IntRange(1, ticks-1).Draw(t, "step"),
			inReward: rapid.Bool().Draw(t, "in the reward"),
		}
		world := &relay{agents: agents, poison: p}
		c, controller := collectorFor(t, func() (env.Env, error) { return world, nil }, 1, 1, 0)
		c.OnFault = Contain

		var got, want [][2]float32
		lives := 0
		for tick := 1; tick <= ticks; tick++ {
			if err := c.Tick(); err != nil {
				t.Fatal(err)
			}
			if tick%batch != 0 && tick != ticks {
				continue
			}
			c.Flush()
			for _, s := range controller.Batch.Segments {
				for i, reward := range s.Reward {
					got = append(got, [2]float32{s.Obs[i], s.Obs[i+1] - s.Obs[i] + reward})
				}
			}
			lives += len(controller.Batch.Lives)
		}
		for slot := range agents {
			for step := 1; step <= ticks; step++ {
				if lost := slot == p.slot && step >= p.step && (step-1)/lifespan == (p.step-1)/lifespan; !lost {
					want = append(want, [2]float32{float32(1000*slot + step - 1), 2})
				}
			}
		}
		slices.SortFunc(got, func(a, b [2]float32) int { return int(a[0] - b[0]) })
		found := c.Log.List()
		if diff := cmp.Diff(want, got); diff != "" || lives != 4*agents-1 || world.wrong != nil {
			t.Fatalf("%d lives, and the spoiled agent was sent %v\n%s", lives, world.wrong, diff)
		}
		name := fmt.Sprint("runner_", p.slot)
		if len(found) != 1 || found[0].Count != 1 || found[0].Agent != name || *found[0].Step != int64(p.step) {
			t.Fatalf("the findings are %+v", found)
		}
	})
}
