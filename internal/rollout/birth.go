package rollout

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// alikeSteps is how long agents may see the same thing before that is worth a warning.
const alikeSteps = 200

// beginLife starts the life of an agent that is asked to act for the first time.
func (w *world) beginLife(a *env.Agent, l *life) error {
	team := w.teamOf(a)
	*l = life{
		Name:   a.Name,
		Team:   team,
		Group:  a.Group,
		Side:   w.sideOf(a, team),
		Round:  w.match.Round,
		Number: w.births,
		Born:   w.Step,
		// The slot's last life leaves its memory for reuse.
		Mask:    l.Mask,
		Memory:  l.Memory[:0],
		Frames:  l.Frames[:0],
		Action:  l.Action,
		Draws:   l.Draws,
		earlier: l.earlier[:0],
		stream:  l.stream,
	}
	if err := w.assignController(l); err != nil {
		return err
	}
	w.noteSeating(l)
	l.Later = w.worker.Endless || slices.Contains(w.controllers, l.controller)
	if !l.Later {
		w.controllers = append(w.controllers, l.controller)
	}
	s := l.controller.Schema
	words := s.Heads.MaskWords()
	l.Mask = slices.Grow(l.Mask[:0], words)[:words]
	if l.controller.Policy != nil {
		l.Memory = append(l.Memory, make([]float32, l.controller.Policy.Design.Memory)...)
	}
	l.Frames = append(l.Frames, make([]byte, l.pipeline.FrameBytes)...)
	if s.World.Inputs.Size > l.view.size {
		l.ID = float32(idOf(a) % (int(s.Classes[len(s.Classes)-1][1]) + 1))
	}
	w.match.Sides[l.Side].Team = team
	w.worker.births.Add(1)
	w.enrol(l)
	if l.controller.Learns && w.worker.counts(l.Number) {
		l.Stretch = w.worker.newSegment(l.Name, trajectory.LifeID(w.ID, l.Number), 0)
	}
	return nil
}

func (w *world) assignController(l *life) (err error) {
	l.controller, err = w.worker.PolicyMapping(w.birth(l.Name, l.Group, l.Team, l.Side, l.Round))
	if err == nil {
		l.episode = w.episodes
		w.worker.noteMember(l.Team)
		l.view = w.viewOf(l.Group)
		l.pipeline = l.controller.pipeline()
		l.images = w.worker.imageChecksFor(l.controller)
		l.ranges = w.worker.rangesOf(l)
	}
	return err
}

func (w *world) birth(name string, group int, team string, side int, r round) Birth {
	whole := &w.Driver.Groups()[group]
	b := Birth{Name: name, Group: whole, Whole: whole, Team: team, Side: side, Match: w.seedOf(r), Rival: r.Rival}
	if v := w.viewOf(group); v.critic != nil {
		b.Group = v.groupForPolicy(*whole, w.worker.CriticOnly)
	}
	return b
}

// side is the place of the agent's team, if several are declared. If none is, teams take the sides as they appear.
// An agent with no team takes that of its group, in a world that declares two, or else its place among the
// episode's first two names. Any other agent's is 2.
func (w *world) side(name string, group int, team string) int {
	switch declared := w.worker.declared; {
	case len(declared) > 1:
		if i := slices.Index(declared[:2], team); i >= 0 {
			return i
		}
		return 2
	case w.worker.sidedBy(team):
		name = "team " + team
	case w.worker.twoGroups:
		return min(group, 2)
	}
	if i := slices.Index(w.sides, name); i >= 0 {
		return i
	}
	if len(w.sides) == 2 {
		return 2
	}
	w.sides = append(w.sides, name)
	return len(w.sides) - 1
}

// idOf is the number that ends an agent's name, or else its slot.
func idOf(a *env.Agent) int {
	if n, err := strconv.Atoi(a.Name[len(strings.TrimRight(a.Name, "0123456789")):]); err == nil {
		return n
	}
	return a.Slot
}

// watchAlike warns of learners that share a policy and have always seen the same thing.
func (w *world) watchAlike() {
	var first, second *env.Agent
	for i := 1; i < len(w.asked) && w.alike >= 0; i++ {
		a, b := w.asked[i-1], w.asked[i]
		one, other := &w.lives[a.Slot], &w.lives[b.Slot]
		if one.controller == other.controller && one.controller.Learns {
			first, second = a, b
			if one.ID != other.ID || !bytes.Equal(guard.Bits(a.Obs), guard.Bits(b.Obs)) || !slices.Equal(a.Legal, b.Legal) {
				w.alike = -1
			}
		}
	}
	if first != nil && w.alike >= 0 {
		w.alike++
		if w.alike == alikeSteps {
			w.worker.Log.Add(guard.Alike(w.Place(first.Name), second.Name, len(w.asked), alikeSteps))
			w.alike = -1
		}
	}
}

// stream is the random numbers that a script gets for one turn.
type stream struct {
	*rand.Rand
	source rand.PCG
}

func (l *life) rng() *stream {
	if l.stream == nil {
		l.stream = &stream{}
		l.stream.Rand = rand.New(&l.stream.source)
	}
	return l.stream
}
