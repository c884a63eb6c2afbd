// Package episodelog holds what is needed to play an episode again, and the fault report that stores it.
package episodelog

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
)

// Log is one episode of one world, up to some call.
type Log struct {
	World int    `json:"world"`
	Seed  uint64 `json:"seed,string"`
	// Reseeded is false if the world was told to go on from its own random stream.
	Reseeded bool `json:"reseeded"`
	// Stage, with the seed and the run's settings, gives the episode's parameters.
	Stage curriculum.Stage `json:"stage,omitzero"`
	// Longest is the world's longest earlier episode, by which a stall is judged.
	Longest int64 `json:"longest"`
	// First and Last are the steps of the first call in the log and of the last. The first is the
	// reset, unless State holds the world as it was just before.
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	// Turn, if set, is an opponent's move that follows the last call.
	Turn *Turn `json:"turn,omitempty"`
	// Missing says why the episode is not in the log, if it is not.
	Missing string `json:"missing,omitempty"`

	State []byte `json:"-"`
	// Actions holds those of every agent that was asked, in the world's units and in the order of asking.
	Actions []float32 `json:"-"`
	// Digests has a hash of the result of each call that returned.
	Digests []uint32 `json:"-"`
	// Frame, if the world has images, is a PNG of what the agent saw last.
	Frame []byte `json:"-"`
}

// Turn is a decision that was asked of an opponent.
type Turn struct {
	Slot int    `json:"slot"`
	Seed uint64 `json:"seed,string"`
}

// Restart empties the log, which then begins at a step, and keeps its memory.
func (t *Log) Restart(step int64, state []byte) {
	t.First, t.Last = step, step
	t.Turn, t.Missing = nil, ""
	t.State = state
	t.Actions, t.Digests = t.Actions[:0], t.Digests[:0]
}

// Bytes is the memory that the calls take.
func (t *Log) Bytes() int { return 4 * (len(t.Actions) + len(t.Digests)) }

// Clone copies the log, so that the episode may go on.
func (t *Log) Clone() *Log {
	clone := *t
	clone.Actions, clone.Digests = slices.Clone(t.Actions), slices.Clone(t.Digests)
	return &clone
}
