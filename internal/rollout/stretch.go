// Package rollout turns what worlds say into each agent's own transitions. It is the only
// code that knows of lives and turns: algorithms see stretches and nothing else.
package rollout

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// Segment is one agent's consecutive steps. Reward[t] is all that followed Action[t].
type Segment struct {
	// Obs, Mask and Memory have a row for each step. Unless the life terminated, they have one more:
	// the state to bootstrap from, with which the life's next stretch begins, if it has one.
	Obs    []float32 // raw
	Mask   []uint32
	Memory []float32 // as it was before the observation, if the policy has any

	Action  []float32 // on the policy's scale
	LogProb []float32
	Reward  []float32

	// Ending is Running if the life goes on. With Dropped, the stretch may have no steps.
	Ending env.Ending
	// Life is unique in the run, and Age is the number of steps in its earlier stretches.
	Life uint64
	Age  int64
	// Agent is the world's own name for it, if it has one.
	Agent string
	// Episode is its number in a recording, from 1, if that is where it came from.
	Episode int
}

// lifeBits is how much of Stretch.Life numbers a world's births. The rest is the world.
const lifeBits = 44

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

// Life is how one agent's life went.
type Life struct {
	Return float64
	Length int64
	// Cut means that max_episode_steps or a stall ended it.
	Cut bool
	// Later means that it is no episode of its own: its role had another life in that one, or the world is endless.
	Later bool
}

// Batch is what one role did since the last, in the order of the worlds.
type Batch struct {
	Segments []*Segment
	Lives    []Life
	// Matches is given only with Options.Scored.
	Matches []Match
}

// Controller is who acts for an agent, and what becomes of its steps.
type Controller struct {
	Name string
	// Title, if set, names its script in findings.
	Title  string
	Schema *schema.Schema
	// It acts by Script, if it has one, or else by Policy.
	Script Script
	// Remote is set if the script runs in another process.
	Remote Remote
	Policy *model.Policy
	Noise  float32
	// Learns means that its steps are counted and kept.
	Learns bool
	// Watches means that the world says which action was really taken, and that is the one kept.
	Watches bool

	// Batch is filled by [Collector.Batch], and is valid until collecting goes on.
	Batch Batch
}

func (r *Controller) title() string { return cmp.Or(r.Title, r.Name) }

// Birth is an agent that needs a role.
type Birth struct {
	Name  string
	Group *env.Group
	// Side is 0 or 1 in a world with two sides.
	Side    int
	Episode seeds.Seed
}

// PolicyMapping chooses a role, always the same for the same birth. Worlds on different threads call it at once.
type PolicyMapping func(Birth) (*Controller, error)

// Script fills in the actions of turns. With an error, it says how many it had done.
type Script func(s *schema.Schema, turns []env.Turn) (done int, err error)

// Remote is the process of a script. It is locked for each call, and its Busy.Call counts the turns.
type Remote interface {
	sync.Locker
	watchdog.Task
}
