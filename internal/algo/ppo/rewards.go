package ppo

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// centerAndClipRewards takes a large offset out of the batch's rewards, and clips their outliers.
func (l *Learner) centerAndClipRewards(batch []*trajectory.Segment) {
	if l.Updates == 0 {
		l.Offset.find(batch)
	}
	if l.Offset.Value != 0 && !l.Offset.harmless(batch) {
		l.Offset = offset{}
		// The scales so far were those of other rewards.
		l.Rewards = normalize.Rewards{}
		l.Values = normalize.Values{}
	}
	for _, s := range batch {
		for i := 0; l.Offset.Value != 0 && i < s.Len(); i++ {
			s.Reward[i] -= l.Offset.Value
		}
		l.Rewards.Add(s.Reward)
	}
	l.ClipRewards(batch, l.Rewards.Limit())
}

// offset is a constant that dwarfs the differences between rewards. To an agent that cannot see
// how long it has left, the constant's sum is noise that hides the differences.
//
// Taking it away leaves the best policy the same only while every life that terminates does so
// at one age. Otherwise it is a bonus for staying alive, and it is put back for good.
type offset struct {
	Value float32 `json:"value"`
	// Survived is the greatest age that a life has gone past, and Died the least at which one terminated.
	Survived int64 `json:"survived"`
	Died     int64 `json:"died"`
}

func (o *offset) find(batch []*trajectory.Segment) {
	var rewards []float32
	for _, s := range batch {
		rewards = append(rewards, s.Reward...)
	}
	slices.Sort(rewards)
	n := len(rewards)
	if median, span := rewards[n/2], rewards[n-1-n/20]-rewards[n/20]; span > 0 && max(median, -median) > 2*span {
		*o = offset{Value: median, Died: math.MaxInt64}
	}
}

func (o *offset) harmless(batch []*trajectory.Segment) bool {
	for _, s := range batch {
		age := s.Age + int64(s.Len())
		if s.Ending == env.Terminated {
			o.Died = min(o.Died, age)
			age--
		}
		o.Survived = max(o.Survived, age)
	}
	return o.Survived < o.Died
}
