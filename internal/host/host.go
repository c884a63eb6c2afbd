// Package host defines how the trainer drives worlds, wherever they run. It also has the host for Go worlds, which run
// in this process. The packages below it host worlds in other processes.
package host

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
)

// World is the trainer's handle on one world, and the call that it wants made next.
type World struct {
	ID     int // its number in the run
	Driver *env.Driver

	// Step is the call's number within the episode: 0 is the reset.
	Step int64
	// Seed is the episode's seed. Unless Reseed is set, the world may ignore it and continue its own random stream.
	Seed   uint64
	Reseed bool

	// GivenUp lists the slots whose lives a fault has ended since the last call. They get neutral actions until the
	// world ends them too. A host that can ask its world to respawn them should do so.
	GivenUp []int

	// Bound, if the host has set it, is the most agents that the world expects to ask in any one call. It stands in for
	// a Spec.MaxAgents of 0, but passing it is no fault. It lasts from call to call.
	Bound int

	// Arenas, if the host has set it, means that the world holds many matches at once. It lasts from call to call.
	Arenas *Arenas

	// The host sets the rest, which is empty before each call. The maps are by slot, and the frame
	// must have touched each.

	// Outcomes is for the agents that ended, if the world says who won.
	Outcomes map[int]Outcome
	// Taken is what a player did in place of the actions that were sent, if the world says.
	Taken map[int][]float32
	// Spoiled has the faults of agents whose data could not be put in the frame. The other agents' data is valid. A
	// slot has two faults if both the end of a life and the start of the next were bad.
	Spoiled map[int][]*finding.Finding
	// Statistics are the world's own numbers that are not to be averaged.
	Statistics []Statistic
	// Fault means that the call failed, and its frame must be ignored. The world's next call is a reset.
	Fault *finding.Finding

	// These are for an Async set, whose host sets them in every call.

	// Pending means that there is no answer yet. The world is passed to Advance again, but the host does not repeat
	// the call.
	Pending bool
	// Left means that the world's game has gone, because of Fault if that is set. Its next call is a reset.
	Left bool
}

// Arenas describes an endless world in which many matches go on at once, between the same two sides. Who plays
// whom is not known, so all its matches have the same opponent.
type Arenas struct {
	// Sides has the side of the agent in each slot, whatever its team: 0, 1, or 2 for any other.
	Sides []int
	// TwoSided means that both sides have appeared.
	TwoSided bool
	// Outcomes has the first side's, for each match that the latest call ended.
	Outcomes []Outcome
}

// Statistic is one of a world's own numbers. The metrics give the total of its values, or else the latest.
type Statistic struct {
	Name   string
	Value  float64
	Summed bool
}

// Forget empties what the host has set.
func (w *World) Forget() {
	w.Fault = nil
	w.Statistics = w.Statistics[:0]
	clear(w.Outcomes)
	clear(w.Taken)
	clear(w.Spoiled)
}

// SetOutcome notes how the game went for the agent in a slot.
func (w *World) SetOutcome(slot int, outcome Outcome) { put(&w.Outcomes, slot, outcome) }

// Took records what the player in a slot did. If a call reports that twice, the first counts.
func (w *World) Took(slot int, action []float32) {
	if _, told := w.Taken[slot]; !told {
		put(&w.Taken, slot, action)
	}
}

// Spoil notes a fault in the data of the agent in a slot.
func (w *World) Spoil(slot int, fault *finding.Finding) {
	put(&w.Spoiled, slot, append(w.Spoiled[slot], fault))
}

func put[T any](bySlot *map[int]T, slot int, value T) {
	if *bySlot == nil {
		*bySlot = map[int]T{}
	}
	(*bySlot)[slot] = value
}

// Gone is the error of a host whose worlds are all gone, as when its process has died.
// It starts again at the next call.
type Gone struct {
	// Cause is nil if the loss is not a fault, as when a game quits. If it names a world, that world caused it.
	Cause *finding.Finding
}

func (*Gone) Error() string { return "the worlds were lost" }

// RestartFailed makes one more fault of a failure to start a host again. The headline is for an error that is not
// yet a finding.
func RestartFailed(headline string, why error) *Gone {
	fault, ok := errors.AsType[*finding.Finding](why)
	if !ok {
		fault = finding.New(finding.Fault, "env.error", headline, why.Error())
	}
	return &Gone{Cause: finding.Apart(fault, "restart")}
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

// During says which call the world is in, for a message.
func (w *World) During() string {
	if w.Step == 0 {
		return "in reset"
	}
	return "in step"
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
	// Advance resets or steps each of the worlds, through its Driver. An error that is not
	// a *Gone stops the run.
	Advance(worlds []*World) error
	// Task lets the watchdog follow Advance. Its Busy.Call is a world's ID. After an Abort that
	// ended the call, the host starts again as after a Gone.
	watchdog.Task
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

// Timer is a host that knows how long its worlds' own code has run, not counting communication.
type Timer interface {
	Spent() time.Duration
}

// Binder is a host that can make a series of calls quicker, if one goroutine makes them all between Bind and Unbind.
type Binder interface {
	Bind()
	Unbind()
}

// Set is all of a run's hosts, in the order of their worlds.
type Set struct {
	Hosts []Host
	// Remote means that the hosts are other processes, so that calling one is mostly waiting.
	Remote bool
	// Live means that the worlds run by themselves, as games do, and need not repeat from a seed.
	Live bool
	// Async means that no world waits for another: a call mixes resets and steps, and returns
	// once any of them is not Pending.
	Async bool
	// Draws, if set, picks the samplers that the worlds draw from by themselves, as often as they like. They get such
	// a parameter as the sampler, in place of a value.
	Draws func(curriculum.Sampler) bool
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
