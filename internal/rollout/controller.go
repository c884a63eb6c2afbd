// Package rollout steps the worlds, chooses each agent's actions, and turns what the worlds return into
// each agent's own transitions. It is the only code that knows of lives and turns: algorithms see only segments.
package rollout

import (
	"cmp"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// Life is how one agent's life went.
type Life struct {
	Return float64
	Length int64
	// Cut means that max_episode_steps or a stall ended it.
	Cut bool
	// Later means that it is not an episode of its own: its controller had an earlier life in the same one,
	// or the world is endless.
	Later bool
	// Origin is the lessons that its episode began in.
	Origin curriculum.Origin
}

// Batch is what one controller did since the last flush, in the order of the worlds.
type Batch struct {
	Segments []*trajectory.Segment
	Lives    []Life
	// Arrears is what the world has paid to lives of earlier batches, which were not waited for since
	// it had never paid so late.
	Arrears float64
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
	// Central is what its critic reads besides the observation, or nil.
	Central *model.Central
	Noise   float32
	// Hold is the chance that a decision's random numbers serve for the agent's next few too, so that it strays further.
	Hold float32
	// Decay is 1 - gamma. A reward that comes after a life's end is discounted as if the agent had gone on deciding.
	Decay float64
	// Learns means that its steps are counted and kept.
	Learns bool
	// Verbatim means that its segments keep each observation as the world gave it. Those at which an action is only
	// repeated are then steps too.
	Verbatim bool
	// ExternalActions means that the world says which action was really taken, and that is the one kept.
	ExternalActions bool

	// Batch is filled by [Collector.Flush], and is valid until collecting goes on.
	Batch Batch
}

// kept is the schema of the observations in its segments.
func (r *Controller) kept() *schema.Schema {
	if r.Verbatim {
		return r.Schema.World
	}
	return r.Schema
}

// Shape is that of the segments that a policy's controller has in training.
func (r *Controller) Shape() trajectory.Shape {
	return r.Central.Widen(r.kept().Shape(r.Policy.Design.Memory))
}

func (r *Controller) title() string { return cmp.Or(r.Title, r.Name) }

// Birth describes an agent whose life is beginning, and who needs a controller.
type Birth struct {
	Name string
	// Group is the world's, without the fields that are for the critic alone. Whole has those too.
	Group, Whole *env.Group
	// Team is empty if it has none.
	Team string
	// Side is 0 or 1 in a world with two sides, and 2 for anyone else.
	Side int
	// Match is the seed of the match, and Rival is what Options.Rival gave as that began.
	Match seeds.Seed
	Rival int64
}

// PolicyMapping chooses a controller, always the same for the same birth.
// Worlds on different threads call it at once.
type PolicyMapping func(Birth) (*Controller, error)

// Script fills in the actions of turns. With an error, it says how many it had done.
type Script func(s *schema.Schema, turns []env.Turn) (done int, err error)

// Remote is the process of a script. It is locked for each call, and its Busy.Call counts the turns.
type Remote interface {
	sync.Locker
	watchdog.Task
}
