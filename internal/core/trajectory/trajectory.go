// Package trajectory holds the experience that rollout collects, and that the algorithms learn from.
package trajectory

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/env"
)

// Segment is one agent's consecutive steps. Reward[t] is all that followed Action[t].
type Segment struct {
	// Obs, Mask and Memory have a row for each step. Unless the life terminated, they have one more:
	// the state to bootstrap from, with which the life's next segment begins, if it has one.
	Obs    []float32 // raw
	Mask   []uint32
	Memory []float32 // as it was before the observation, if the policy has any

	Action  []float32 // on the policy's scale
	LogProb []float32
	Reward  []float32

	// Ending is Running if the life goes on. With Dropped, the segment may have no steps.
	Ending env.Ending
	// Life is unique in the run, and Age is the number of steps in its earlier segments.
	Life uint64
	Age  int64
	// Agent is the world's own name for it, if it has one.
	Agent string
	// Episode is its number in a recording, from 1, if that is where it came from.
	Episode int
}

// lifeBits is how much of Segment.Life numbers a world's births. The rest is the world.
const lifeBits = 44

// LifeID is the Segment.Life of a world's nth birth.
func LifeID(world int, birth int64) uint64 { return uint64(world)<<lifeBits | uint64(birth) }

// Describe says whose step this is, for a message. Step Len is the state to bootstrap from.
func (s *Segment) Describe(step int) string {
	if s.Episode > 0 {
		return fmt.Sprintf("life %d of the recording, decision %d", s.Episode, step+1)
	}
	who := fmt.Sprintf("world %d, ", s.Life>>lifeBits)
	if s.Agent != "" {
		who += "agent " + s.Agent + ", "
	}
	return fmt.Sprintf("%sdecision %d of its life", who, s.Age+int64(step)+1)
}

// Len is the number of steps.
func (s *Segment) Len() int { return len(s.Reward) }
