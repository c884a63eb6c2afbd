// Package host is where worlds run. The loop drives every kind of host alike: this package has
// the one for Go worlds, and package bridge those in other processes.
package host

import (
	"cmp"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/finding"
)

// World is the trainer's handle on one world, and the call that it wants made next.
type World struct {
	ID     int // its number in the run
	Driver *env.Driver

	// Step is the call's number within the episode: 0 is the reset.
	Step int64
	// Seed is the episode's. Unless Reseed is set, the world may go on from its own stream.
	Seed   uint64
	Reseed bool

	// Outcomes is for the agents that ended in the last call, if the world says who won.
	Outcomes []SlotOutcome
}

// Outcome is how a game went for one side.
type Outcome uint8

// The outcomes.
const (
	Unknown Outcome = iota
	Won
	Lost
	Drew
)

// SlotOutcome is the outcome for the agent in a slot.
type SlotOutcome struct {
	Slot    int
	Outcome Outcome
}

// Place says where the world is, for a finding.
func (w *World) Place(agent string) finding.Place {
	return finding.Place{World: w.ID, Step: w.Step, Agent: agent}
}

// Host runs a range of a run's worlds. Different hosts run at the same time.
type Host interface {
	Spec() env.Spec
	// Range gives the ID of the first world, and how many there are.
	Range() (first, count int)
	// Advance resets or steps each of the worlds, through its Driver.
	// A fault in a world is returned as a *finding.Finding.
	Advance(worlds []*World) error
	Close() error
}

// Saver is a host that can save and restore the state of its worlds.
type Saver interface {
	Save(id int) ([]byte, error)
	Load(id int, state []byte) error
}

// Owner is a host whose worlds are in this process, where an opponent can read them.
type Owner interface {
	World(id int) env.Env
}

// Set is all of a run's hosts, in the order of their worlds.
type Set struct {
	Hosts []Host
	// Remote means that the hosts are other processes, so that calling one is mostly waiting.
	Remote bool
}

// Spec describes every world of the set.
func (s Set) Spec() env.Spec { return s.Hosts[0].Spec() }

// Share gives the range of worlds for host i of a set.
func Share(worlds, hosts, i int) (first, count int) {
	first = worlds * i / hosts
	return first, worlds*(i+1)/hosts - first
}

// Close closes all the hosts at once.
func (s Set) Close() error {
	problems := make([]error, len(s.Hosts))
	var closing sync.WaitGroup
	for i, h := range s.Hosts {
		closing.Go(func() { problems[i] = h.Close() })
	}
	closing.Wait()
	return cmp.Or(problems...)
}
