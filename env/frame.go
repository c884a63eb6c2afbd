package env

import (
	"errors"
	"fmt"
	"slices"
)

// Frame is how a world talks to the trainer during one Reset or Step. The slices that it
// hands out belong to the trainer, and are valid until that call returns.
//
// A call that breaks the contract, such as an Ask for a slot that nobody holds, panics.
// The trainer reports that as a fault, with the stack.
type Frame struct {
	groups  []Group
	slots   []*slot
	free    []int
	byName  map[string]*slot // the latest of each name in this episode, until another agent gets it
	touched []*Agent
	over    Ending
	counted []string

	measured []measurement

	parameters Parameters

	state               []float32
	lateRewards, shared []Payment
	verdict             Verdict
}

type measurement struct {
	name  string
	value float64
}

// slot is an Agent with what the frame must remember between steps.
type slot struct {
	Agent
	held    bool // somebody has joined and not left
	left    bool // somebody has left it in this episode, and nobody has joined since
	acted   bool // the life that was here when this step began has an action
	ended   bool // End was called in this step
	touched bool
}

// Declare adds a group that was not known when the world gave its [Spec].
// Declaring a name again has no effect.
func (f *Frame) Declare(g Group) {
	if f.groupIndex(g.Name) >= 0 {
		return
	}
	if len(f.groups) == maxGroups {
		panic(fmt.Errorf("env: Declare(%q): the world has %d groups, which is the limit", g.Name, maxGroups))
	}
	if err := (Spec{Groups: []Group{g}}).Validate(); err != nil {
		panic(fmt.Errorf("env: Declare: %w", err))
	}
	f.groups = append(f.groups, g)
}

// Join gives an agent a slot. The name is the world's own, and appears in every message
// about the agent. After Reset, slots are handed out in order from 0.
//
// An agent that ends, and is not asked again in the same step, has left: a later Join may
// get its slot. To come back, it joins again, and gets its own slot if that is still free.
func (f *Frame) Join(name, group string) int {
	g := f.groupIndex(group)
	if g < 0 {
		panic(fmt.Errorf("env: Join(%q, %q): the world's Spec has no such group", name, group))
	}
	if len(f.free) == 0 {
		if len(f.slots) == maxAgents {
			panic(fmt.Errorf("env: Join(%q): the world has %d agents, which is the limit; "+
				"an agent leaves when it ends", name, maxAgents))
		}
		f.free = append(f.free, len(f.slots))
		f.slots = append(f.slots, &slot{Agent: Agent{Slot: len(f.slots), Group: -1}})
	}
	at := len(f.free) - 1
	if own := f.byName[name]; own != nil && own.left {
		for f.free[at] != own.Slot {
			at--
		}
	}
	s := f.slots[f.free[at]]
	f.free = slices.Delete(f.free, at, at+1)
	if f.byName[s.Name] == s {
		delete(f.byName, s.Name)
	}
	f.assign(s, name, g)
	if name != "" {
		f.byName[name] = s
	}
	return s.Slot
}

// Action is the answer to the slot's last Ask, in the units of its heads.
func (f *Frame) Action(slot int) []float32 {
	s := f.holder("Action", slot)
	if !s.acted {
		panic(fmt.Errorf("env: Action(%d): agent %q has not been asked in an earlier step", slot, s.Name))
	}
	return s.Action
}

// Ask requests an action for the next Step. It returns the observation to fill, all zeros,
// and the mask, in which everything is legal. An agent's first Ask is its birth, and an Ask
// after End begins a new life in the same slot.
func (f *Frame) Ask(slot int) (obs []float32, legal []bool) {
	s := f.touch("Ask", slot)
	if s.Asked {
		panic(fmt.Errorf("env: Ask(%d): agent %q was already asked in this step", slot, s.Name))
	}
	s.Asked = true
	return blank(s.Obs, s.Legal)
}

// Reward adds to the reward for the agent's latest action, on or off its turn.
// Before an agent's first action there is nothing to credit, so training leaves the reward out.
// It still counts in the score of a game against an opponent.
//
// An agent that has left is still paid by its slot, until [Frame.Join] gives that to another.
func (f *Frame) Reward(slot int, reward float64) {
	if slot >= 0 && slot < len(f.slots) && f.slots[slot].left {
		if s := f.slots[slot]; s.acted {
			f.payLate(s.Name, reward)
		}
		return
	}
	if s := f.touch("Reward", slot); s.acted {
		s.Reward += reward
	} else {
		s.Early += reward
	}
}

// RewardByName is Reward for the latest agent of a name in this episode, whether or not it has left.
// One that has left is credited for its last action, and the reward counts in its return.
func (f *Frame) RewardByName(name string, reward float64) {
	if s := f.byName[name]; s != nil {
		f.Reward(s.Slot, reward)
	} else {
		f.payLate(name, reward)
	}
}

func (f *Frame) payLate(name string, reward float64) {
	if reward != 0 {
		f.lateRewards = append(f.lateRewards, Payment{name, reward})
	}
}

// End ends the agent's life, and withdraws an Ask made earlier in this step. It returns the
// final observation and mask to fill, apart from Ask's. Only [Truncated] needs them.
func (f *Frame) End(slot int, why Ending) (final []float32, legal []bool) {
	checkEnding("End", why)
	s := f.touch("End", slot)
	reborn := s.ended && s.Asked
	s.ended, s.Asked = true, false
	if reborn || !s.acted {
		return blank(s.Obs, s.Legal) // this life never acted, so nothing of it is kept
	}
	s.Ending = max(s.Ending, why)
	return blank(s.Final, s.FinalLegal)
}

// Over ends the episode, and everyone still alive ends the same way. For those asked in this
// step, that observation is the final one.
func (f *Frame) Over(why Ending) {
	checkEnding("Over", why)
	f.over = max(f.over, why)
}

// State returns the values of [Spec.State] to fill, all zeros. Fill them in every Reset and Step, as they are
// when it returns. After a Step that does not call State, they stay as they were.
func (f *Frame) State() []float32 {
	if len(f.state) == 0 {
		panic(errors.New("env: State: the world's Spec declares none"))
	}
	clear(f.state)
	return f.state
}

// Count notes that something worth counting has happened, such as a drawn game.
// A run's result and its metrics give the total for each name.
func (f *Frame) Count(name string) { f.counted = append(f.counted, name) }

// Measure reports a number of the world's own, such as a car's speed. A run's metrics give the
// mean for each of the first 256 names. Values that are not finite are left out of it.
func (f *Frame) Measure(name string, value float64) {
	f.measured = append(f.measured, measurement{name, value})
}

func (f *Frame) groupIndex(name string) int {
	return slices.IndexFunc(f.groups, func(g Group) bool { return g.Name == name })
}

func (f *Frame) assign(s *slot, name string, group int) {
	if s.Group != group {
		obs, mask, action := f.groups[group].Sizes()
		s.Obs, s.Final = make([]float32, obs), make([]float32, obs)
		s.Legal, s.FinalLegal = make([]bool, mask), make([]bool, mask)
		s.Action = make([]float32, action)
	}
	s.Name, s.Group = name, group
	s.Team = ""
	s.held, s.left = true, false
	s.acted = false
	s.Early = 0
}

func (f *Frame) holder(call string, slot int) *slot {
	if slot < 0 || slot >= len(f.slots) || !f.slots[slot].held {
		panic(fmt.Errorf("env: %s(%d): nobody holds that slot; "+
			"an agent must Join after every Reset, and again after it has left", call, slot))
	}
	return f.slots[slot]
}

func (f *Frame) touch(call string, slot int) *slot {
	s := f.holder(call, slot)
	if !s.touched {
		s.touched = true
		f.touched = append(f.touched, &s.Agent)
	}
	return s
}

func checkEnding(call string, why Ending) {
	if why == Running || why > Terminated {
		panic(fmt.Errorf("env: %s: the ending is %d; use Terminated, Truncated or Dropped", call, why))
	}
}

func blank(obs []float32, legal []bool) ([]float32, []bool) {
	clear(obs)
	for i := range legal {
		legal[i] = true
	}
	return obs, legal
}
