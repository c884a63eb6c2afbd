package ppo

import (
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// centerAndClipRewards takes a large offset out of the batch's rewards, and clips their outliers.
func (l *Learner) centerAndClipRewards(batch []*trajectory.Segment) {
	if l.Offset.Follow(batch) { // the scales so far were those of other rewards
		l.Rewards = normalize.Rewards{}
		l.Values = normalize.Values{}
	}
	if l.Updates == 0 {
		l.Offset.Find(algo.AppendRewards(nil, batch))
	}
	l.Offset.Subtract(batch)
	for _, s := range batch {
		l.Rewards.Add(s.Reward)
	}
	l.ClipRewards(batch, l.Rewards.Limit())
}
