// Package trajectory holds the experience that rollout collects and the algorithms learn from.
// A [Segment] stores it in typed columns. Code that pools, cuts, joins, sends or replays segments
// loops over [Columns], so it needs no change for a new column.
package trajectory

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/env"
)

// Segment is one agent's consecutive steps. Checkpoints store its fields by name.
type Segment struct {
	// Each slice is one of [Columns], with its rows end to end.
	Obs     []float32 // not normalised
	Image   []byte    // as the network gets them
	Mask    []uint32  // a bit for each legal option
	Memory  []float32 // the recurrent state before the observation
	Action  []float32 // on the policy's scale
	LogProb []float32
	Reward  []float32 // all that followed the action
	// Central and CentralImage are to a central critic's inputs what Obs and Image are to the observation.
	Central      []float32
	CentralImage []byte

	// Ending is Running if the life goes on. With Dropped, the segment may have no steps.
	Ending env.Ending
	// Life is unique in the run, and Age is the number of steps in its earlier segments.
	Life uint64
	Age  int64
	// Agent is the world's own name for it, if it has one.
	Agent string
	// Episode is its number in a recording, from 1, if that is where it came from.
	Episode int
	// Epilogue is given with a life's last segment, unless that is Dropped.
	Epilogue Epilogue
}

// Epilogue is what the rewards and the ending of a life's last segment do not show.
type Epilogue struct {
	// Return is the life's, as it is reported. Rewards that are shared, or discounted for coming late, add up to another.
	Return float64
	// Waited is for how many decisions' time the last reward went on growing after the life had ended.
	// Forgone is what the discount took from it for that.
	Waited  int64
	Forgone float32
	// Reborn means that the ending is Truncated only because the bootstrap row is the first of the agent's next life.
	Reborn bool
}

// Columns describes each slice of a Segment. Replay buffers are checkpointed with their columns in
// this order, so a new one goes at the end.
var Columns = []Column{
	{
		Name:   "reward",
		Width:  func(Shape) int { return 1 },
		values: field[float32](func(s *Segment) *[]float32 { return &s.Reward }),
	},
	{
		Name:   "action",
		Width:  func(s Shape) int { return s.Action },
		values: field[float32](func(s *Segment) *[]float32 { return &s.Action }),
	},
	{
		Name: "log_prob", OnPolicy: true,
		Width:  func(Shape) int { return 1 },
		values: field[float32](func(s *Segment) *[]float32 { return &s.LogProb }),
	},
	{
		Name: "mask", Bootstrap: true,
		Width:  func(s Shape) int { return s.Mask },
		values: field[uint32](func(s *Segment) *[]uint32 { return &s.Mask }),
	},
	{
		Name: "obs", Bootstrap: true,
		Width:  func(s Shape) int { return s.Obs },
		values: field[float32](func(s *Segment) *[]float32 { return &s.Obs }),
	},
	{
		Name: "memory", Bootstrap: true, OnPolicy: true,
		Width:  func(s Shape) int { return s.Memory },
		values: field[float32](func(s *Segment) *[]float32 { return &s.Memory }),
	},
	{
		Name: "image", Bootstrap: true,
		Width:  func(s Shape) int { return s.Image },
		values: field[byte](func(s *Segment) *[]byte { return &s.Image }),
	},
	{
		Name: "central", Bootstrap: true,
		Width:  func(s Shape) int { return s.Central },
		values: field[float32](func(s *Segment) *[]float32 { return &s.Central }),
	},
	{
		Name: "central_image", Bootstrap: true,
		Width:  func(s Shape) int { return s.CentralImage },
		values: field[byte](func(s *Segment) *[]byte { return &s.CentralImage }),
	},
}

// Shape holds the sizes of a group and its policy, from which the columns' widths follow.
// A column of width 0 stays empty.
type Shape struct{ Obs, Image, Mask, Memory, Action, Central, CentralImage int }

// lifeBits is how much of Segment.Life numbers a world's births. The rest is the world.
const lifeBits = 44

// LifeID is the Segment.Life of a world's nth birth.
func LifeID(world int, birth int64) uint64 { return uint64(world)<<lifeBits | uint64(birth) }

// SplitLifeID is the reverse of LifeID.
func SplitLifeID(life uint64) (world int, birth int64) {
	return int(life >> lifeBits), int64(life & (1<<lifeBits - 1))
}

// Describe says whose step this is, for a message. Step Len is the bootstrap row.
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

// StepID names a decision. It is unique in the run.
type StepID struct {
	Life uint64
	Age  int64
}

// StepID names one of the segment's steps. Step Len is the decision that is still open.
func (s *Segment) StepID(step int) StepID { return StepID{s.Life, s.Age + int64(step)} }

// Len is the number of steps.
func (s *Segment) Len() int { return len(s.Reward) }

// Rows is the number of observations: one for each step, and the bootstrap row unless the life terminated.
func (s *Segment) Rows() int {
	if s.Ending == env.Terminated {
		return s.Len()
	}
	return s.Len() + 1
}
