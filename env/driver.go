package env

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"
)

// Driver is the trainer's side of a [Frame]. A world's author needs it only to step the
// world by hand in a test:
//
//	d := env.NewDriver(world.Spec())
//	err := world.Reset(seed, d.Begin(true))
//	agents, over := d.Finish() // fill in Action for each agent that was Asked
//	err = world.Step(d.Begin(false))
type Driver struct {
	frame Frame
}

// Agent is what happened in one slot during one Reset or Step.
type Agent struct {
	Slot  int
	Name  string
	Group int // an index into [Driver.Groups]
	// Team is empty unless the agent came by [Frame.JoinTeam].
	Team string

	// Reward, Ending and the final observation concern the life that had already acted.
	// Final and FinalLegal are to be read only if Ending is Truncated or Terminated.
	Reward     float64
	Ending     Ending
	Final      []float32
	FinalLegal []bool

	// Early is all that the agent has been paid since it joined, while it has yet to act.
	Early float64

	// Asked means that the world wants Action filled before the next Step.
	// Together with an Ending, it is a new life.
	Asked  bool
	Obs    []float32
	Legal  []bool
	Action []float32
}

// NewDriver makes the frame for one world, whose spec must be valid.
func NewDriver(spec Spec) *Driver {
	return &Driver{frame: Frame{
		groups: slices.Clone(spec.Groups), byName: map[string]*slot{}, state: make([]float32, sizeOf(spec.State)),
	}}
}

// Groups lists the spec's groups, and then those that the world has declared since.
func (d *Driver) Groups() []Group { return d.frame.groups }

// Begin returns the frame to pass to Reset, for a new episode, or else to Step.
func (d *Driver) Begin(newEpisode bool) *Frame {
	f := &d.frame
	for _, a := range f.touched {
		s := f.slots[a.Slot]
		if s.Asked {
			s.acted = true
			s.Early = 0
		} else if s.ended {
			s.held, s.left = false, true
			f.free = append(f.free, s.Slot)
		}
		s.Reward = 0
		s.Ending = Running
		s.Asked, s.ended, s.touched = false, false, false
	}
	f.touched = f.touched[:0]
	f.counted = f.counted[:0]
	f.measured = f.measured[:0]
	f.lateRewards, f.shared = f.lateRewards[:0], f.shared[:0]
	f.verdict = Verdict{}
	f.over = Running
	if newEpisode {
		clear(f.byName)
		clear(f.state)
		f.free = f.free[:0]
		for _, s := range slices.Backward(f.slots) {
			s.held, s.left = false, false
			f.free = append(f.free, s.Slot)
		}
	}
	return f
}

// Finish returns every agent that the call touched, and how the episode ended, if it did.
// The agents are valid until the next Begin. It may be called again after [Frame.Over].
func (d *Driver) Finish() (agents []*Agent, over Ending) {
	f := &d.frame
	if f.over == Running {
		return f.touched, Running
	}
	for _, s := range f.slots {
		if !s.held {
			continue
		}
		if s.acted && !s.ended {
			f.touch("Over", s.Slot)
			s.Ending = f.over
			switch {
			case s.Asked:
				copy(s.Final, s.Obs)
				copy(s.FinalLegal, s.Legal)
			case f.over == Terminated:
				blank(s.Final, s.FinalLegal)
			default:
				s.Ending = Dropped
			}
		}
		s.ended = s.touched
		s.Asked = false
	}
	return f.touched, f.over
}

// Unplayed yields the agents that the last call ended, or whose episode it ended, before they had acted.
func (d *Driver) Unplayed(yield func(*Agent) bool) {
	f := &d.frame
	for _, s := range f.slots {
		left := s.ended && !s.Asked || f.over != Running
		if s.held && !s.acted && left && !yield(&s.Agent) {
			return
		}
	}
}

// Unacted yields the agents that have joined, and have yet to act.
func (d *Driver) Unacted(yield func(*Agent) bool) {
	for _, s := range d.frame.slots {
		if s.held && !s.acted && !yield(&s.Agent) {
			return
		}
	}
}

// LateRewards lists what the last call paid to agents that had left in an earlier one.
func (d *Driver) LateRewards() []Payment { return d.frame.lateRewards }

// State is the values of [Spec.State], as the world last showed them.
func (d *Driver) State() []float32 { return d.frame.state }

// Counted lists the names that the last call counted, once for each time.
func (d *Driver) Counted() []string { return d.frame.counted }

// Measured yields the names and values that the last call measured.
func (d *Driver) Measured(yield func(name string, value float64) bool) {
	for _, m := range d.frame.measured {
		if !yield(m.name, m.value) {
			return
		}
	}
}

// Cut ends the episode after the world's call has returned, as a step limit does.
func (d *Driver) Cut() { d.frame.Over(Truncated) }

type savedFrame struct {
	Groups  []Group
	Slots   []savedSlot
	Free    []int
	Touched []int
	State   []float32
}

type savedSlot struct {
	Name   string
	Group  int
	Team   string
	Early  float64
	Named  bool // it is the frame's for its name
	Held   bool
	Left   bool
	Acted  bool
	Ended  bool
	Asked  bool
	Obs    []float32
	Legal  []bool
	Action []float32
	// Pixels holds each image again, since gob changes the bits of some values that are not numbers.
	Pixels [][]byte
}

// Save records who holds which slot and who waits for an action, between two steps.
func (d *Driver) Save() ([]byte, error) {
	f := &d.frame
	saved := savedFrame{Groups: f.groups, Free: f.free, State: f.state}
	for _, s := range f.slots {
		saved.Slots = append(saved.Slots, savedSlot{
			Name: s.Name, Group: s.Group, Team: s.Team, Early: s.Early, Named: f.byName[s.Name] == s,
			Held: s.held, Left: s.left, Acted: s.acted, Ended: s.ended, Asked: s.Asked,
			Obs: s.Obs, Legal: s.Legal, Action: s.Action, Pixels: f.groups[s.Group].pixels(s.Obs),
		})
	}
	for _, a := range f.touched {
		saved.Touched = append(saved.Touched, a.Slot)
	}
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(saved)
	return out.Bytes(), err
}

// Load restores what Save recorded into a new driver. Finish then lists the agents that
// wait for an action.
func (d *Driver) Load(state []byte) error {
	var saved savedFrame
	if err := gob.NewDecoder(bytes.NewReader(state)).Decode(&saved); err != nil {
		return fmt.Errorf("reading the slots of a world: %w", err)
	}
	f := &d.frame
	for _, g := range saved.Groups {
		f.Declare(g)
	}
	for i, from := range saved.Slots {
		s := &slot{Agent: Agent{Slot: i, Group: -1}}
		f.assign(s, from.Name, f.groupIndex(saved.Groups[from.Group].Name))
		if from.Named {
			f.byName[s.Name] = s
		}
		s.Team, s.Early = from.Team, from.Early
		s.held, s.left = from.Held, from.Left
		s.acted = from.Acted
		s.ended = from.Ended
		s.Asked = from.Asked
		copy(s.Obs, from.Obs)
		for n, pixels := range f.groups[s.Group].pixels(s.Obs) {
			if n < len(from.Pixels) {
				copy(pixels, from.Pixels[n])
			}
		}
		copy(s.Legal, from.Legal)
		copy(s.Action, from.Action)
		f.slots = append(f.slots, s)
	}
	for _, i := range saved.Touched {
		f.touch("Load", i)
	}
	f.free = saved.Free
	copy(f.state, saved.State)
	return nil
}
