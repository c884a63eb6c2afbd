package rollout

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// widestTrail is the largest observation that is worth copying on every step.
const widestTrail = 4096

// trail follows the first agent of each of a world's episodes, for a value that reset leaves as it was.
type trail struct {
	guard.Trail
	carry *guard.Carry // nil if nobody is being followed
	slot  int
}

// watchCarry takes in the result of a call.
func (w *world) watchCarry(agents []*env.Agent, over env.Ending) {
	t := &w.trail
	if w.Step == 0 && w.worker.WatchResets {
		w.beginTrail(agents)
		return
	}
	if t.carry == nil {
		return
	}
	for _, a := range agents {
		switch {
		case a.Slot != t.slot:
		case a.Ending >= env.Truncated && over != env.Running:
			t.Last = append(t.Last, a.Final...)
		case a.Ending != env.Running:
			t.carry = nil
		case a.Asked:
			copy(t.BeforeLast, a.Obs)
		}
	}
}

func (w *world) beginTrail(agents []*env.Agent) {
	t := &w.trail
	before := t.carry
	t.carry = nil
	i := slices.IndexFunc(agents, func(a *env.Agent) bool { return a.Asked })
	if i < 0 || len(agents[i].Obs) > widestTrail {
		return
	}
	a := agents[i]
	carry := w.worker.carryOf(&w.Driver.Groups()[a.Group])
	if carry.Done() {
		return
	}
	if carry == before && len(t.Last) == len(a.Obs) && w.answers > 1 { // or else the world is a new one
		if f := carry.Compare(&t.Trail, a.Obs, w.Place(a.Name)); f != nil {
			w.worker.Log.Note(f)
		}
	}
	t.carry, t.slot = carry, a.Slot
	t.First = append(t.First[:0], a.Obs...)
	t.BeforeLast = append(t.BeforeLast[:0], a.Obs...)
	t.Last = t.Last[:0]
}

func (c *worker) carryOf(g *env.Group) *guard.Carry {
	for _, carry := range c.carries {
		if carry.Schema.Name == g.Name {
			return carry
		}
	}
	carry := guard.NewCarry(schema.New(*g))
	c.carries = append(c.carries, carry)
	return carry
}
