package normalize

import (
	"cmp"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// Offset is a constant that dwarfs the differences between rewards. To an agent that cannot see
// how long it has left, the constant's sum is noise that hides the differences.
//
// Taking it away leaves the best policy the same only while every life that terminates does so
// at one age. Otherwise it is a bonus for staying alive, and it is put back for good.
type Offset struct {
	Value float32 `json:"value"`
	// Survived is the greatest age that a life has gone past, and Died the least at which one terminated, if any has.
	Survived int64 `json:"survived"`
	Died     int64 `json:"died"`
}

// Find looks for one in a run's first rewards, which it sorts.
func (o *Offset) Find(rewards []float32) {
	if len(rewards) == 0 {
		return
	}
	slices.Sort(rewards)
	n := len(rewards)
	span := cmp.Or(rewards[n-1-n/20]-rewards[n/20], rewards[n-1]-rewards[0]) // the second is for a rare prize
	if median := rewards[n/2]; span > 0 && max(median, -median) > 2*span && o.harmless() {
		o.Value = median
	}
}

// Follow takes in the ages of a batch's lives, and reports whether they have put an end to the offset.
func (o *Offset) Follow(batch []*trajectory.Segment) (dropped bool) {
	for _, s := range batch {
		age := s.Age + int64(s.Len())
		if s.Ending == env.Terminated {
			o.Died = min(cmp.Or(o.Died, age), age)
			age--
		}
		o.Survived = max(o.Survived, age)
	}
	if o.Value == 0 || o.harmless() {
		return false
	}
	o.Value = 0
	return true
}

func (o *Offset) harmless() bool { return o.Died == 0 || o.Survived < o.Died }

// Subtract takes the offset from a batch's rewards, in place.
func (o *Offset) Subtract(batch []*trajectory.Segment) {
	for _, s := range batch {
		for i := 0; o.Value != 0 && i < s.Len(); i++ {
			s.Reward[i] -= o.Value
		}
	}
}

// Deadline is the one age at which every life has terminated, or 0 if there is no such age.
func (o *Offset) Deadline() int64 {
	if !o.harmless() {
		return 0
	}
	return o.Lifetime()
}

// Lifetime is the age at which lives terminate, or 0 if none has.
func (o *Offset) Lifetime() int64 {
	if o.Died == math.MaxInt64 { // as a checkpoint of version 1 has it
		return 0
	}
	return o.Died
}
