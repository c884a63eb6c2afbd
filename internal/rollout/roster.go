package rollout

import (
	"maps"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// roster is the latest that each of a world's living agents has seen, for the critics of its team. Nothing in it
// takes longer, for one agent's step, as a team grows. Checkpoints store its fields by name.
type roster struct {
	Members []mate // by slot
	Squads  map[squadKey]*squad
}

type squadKey struct{ Team, Group string }

// squad is the members of one team that are in one group.
type squad struct {
	Slots []int
	// Mean is that of their floats. Changes counts the arrivals, departures and observations since it was taken.
	Mean    []float32
	Changes int
}

type mate struct {
	Present bool
	Squad   squadKey
	Place   int // among the squad's slots
	Values  []float32
}

// updateRoster takes in a call's observations, before any critic's row is written. So mates see each other at the
// same moment, also as they are truncated together. One whose values cannot be used is not seen.
func (w *world) updateRoster(agents []*env.Agent) {
	if !w.worker.Mates {
		return
	}
	for _, a := range agents {
		alive := a.Slot < len(w.lives) && w.lives[a.Slot].controller != nil
		switch {
		case a.Asked && (!alive || a.Ending != env.Running):
			w.showToMates(a, w.teamOf(a), a.Obs)
		case a.Asked:
			w.showToMates(a, w.lives[a.Slot].Team, a.Obs)
		case a.Ending == env.Truncated && alive:
			w.showToMates(a, w.lives[a.Slot].Team, a.Final)
		case a.Ending == env.Terminated:
			w.roster.remove(a.Slot)
		}
	}
}

func (w *world) showToMates(a *env.Agent, team string, obs []float32) {
	v := w.viewOf(a.Group)
	if values := v.forMates(obs); v.mate.Unusable(values) < 0 {
		w.roster.set(a.Slot, squadKey{team, v.mate.Name}, values)
	} else {
		w.roster.remove(a.Slot)
	}
}

// dismiss follows a call's rows, and removes whoever else has ended in it.
func (r *roster) dismiss(agents []*env.Agent) {
	for i := 0; i < len(agents) && len(r.Members) > 0; i++ {
		if a := agents[i]; a.Ending != env.Running && !a.Asked {
			r.remove(a.Slot)
		}
	}
}

func (r *roster) set(slot int, key squadKey, values []float32) {
	for slot >= len(r.Members) {
		r.Members = append(r.Members, mate{})
	}
	m := &r.Members[slot]
	if m.Squad != key {
		r.remove(slot)
	}
	s := r.squadFor(key)
	if !m.Present {
		m.Present, m.Squad, m.Place = true, key, len(s.Slots)
		s.Slots = append(s.Slots, slot)
	}
	m.Values = append(m.Values[:0], values...)
	s.Changes++
}

func (r *roster) squadFor(key squadKey) *squad {
	if s := r.Squads[key]; s != nil {
		return s
	}
	if r.Squads == nil {
		r.Squads = map[squadKey]*squad{}
	}
	if len(r.Squads) > 2*len(r.Members) { // a world may name new teams for ever
		maps.DeleteFunc(r.Squads, func(_ squadKey, s *squad) bool { return len(s.Slots) == 0 })
	}
	r.Squads[key] = &squad{}
	return r.Squads[key]
}

func (r *roster) remove(slot int) {
	if slot >= len(r.Members) || !r.Members[slot].Present {
		return
	}
	m := &r.Members[slot]
	s := r.Squads[m.Squad]
	last := s.Slots[len(s.Slots)-1]
	s.Slots[m.Place], r.Members[last].Place = last, m.Place
	s.Slots = s.Slots[:len(s.Slots)-1]
	s.Changes++
	m.Present = false
}

func (r *roster) clear() {
	for slot := range r.Members {
		r.remove(slot)
	}
}

// appendSquad adds a squad to the row of the agent in a slot, as [model.Mates] describes. Of a large squad the agent
// sees those that follow it, who stay the same from step to step.
func (r *roster) appendSquad(row []float32, key squadKey, element *schema.Schema, slot int) []float32 {
	floats, size := element.Inputs.Floats, element.Inputs.Size
	at := len(row)
	row = append(row, make([]float32, 2+len(floats)+model.MaxMates*size)...)
	s := r.Squads[key]
	if s == nil || len(s.Slots) == 0 {
		return row
	}
	row[at] = float32(len(s.Slots))
	copy(row[at+1:], r.meanOf(s, floats))

	first, seen := slot, 0
	if slot < len(r.Members) && r.Members[slot].Present {
		first = r.Members[slot].Place
	}
	set := row[at+1+len(floats):]
	for i := 0; i < len(s.Slots) && seen < model.MaxMates; i++ {
		if other := s.Slots[(first+i)%len(s.Slots)]; other != slot {
			copy(set[1+seen*size:][:size], r.Members[other].Values)
			seen++
		}
	}
	set[0] = float32(seen)
	return row
}

// meanOf takes a squad's mean again if a quarter of it may have changed. Where all act at once, that is once a step.
func (r *roster) meanOf(s *squad, floats []int) []float32 {
	if 4*s.Changes < len(s.Slots) {
		return s.Mean
	}
	s.Mean, s.Changes = slices.Grow(s.Mean[:0], len(floats)), 0
	for _, at := range floats {
		sum := 0.0
		for _, slot := range s.Slots {
			sum += float64(r.Members[slot].Values[at])
		}
		s.Mean = append(s.Mean, float32(sum/float64(len(s.Slots))))
	}
	return s.Mean
}
