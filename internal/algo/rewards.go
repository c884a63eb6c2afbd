package algo

import (
	"cmp"
	"fmt"
	"math"

	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// RewardScale turns rewards into those from which the values of actions are learned. It is checkpointed.
type RewardScale struct {
	Rewards normalize.Rewards `json:"rewards"`
	// RewardUnit is what every learned value is measured in. It grows if larger rewards turn up.
	RewardUnit float64          `json:"reward_unit"`
	Offset     normalize.Offset `json:"offset"`
}

// FindOffset looks for one in a run's first rewards, which have been observed already. It changes them.
func (r *RewardScale) FindOffset(first []float32) {
	r.Offset.Find(first)
	if r.Offset.Value == 0 {
		return
	}
	for i := range first {
		first[i] -= r.Offset.Value
	}
	r.Rewards = normalize.Rewards{}
	r.Rewards.Add(first)
}

// ObserveRewards takes the offset from a batch's rewards, in place, and counts their sizes.
func (r *RewardScale) ObserveRewards(batch []*trajectory.Segment) {
	if r.Offset.Follow(batch) {
		r.Rewards = normalize.Rewards{}
	}
	r.Offset.Subtract(batch)
	for _, s := range batch {
		r.Rewards.Add(s.Reward)
	}
}

// GrowUnit follows the rewards if they have outgrown the unit. The learner must then multiply its values by the factor.
func (r *RewardScale) GrowUnit() (factor float32, grew bool) {
	unit := r.Rewards.Unit()
	if unit <= 2*r.RewardUnit {
		return 1, false
	}
	factor = float32(cmp.Or(r.RewardUnit, unit) / unit)
	r.RewardUnit = unit
	return factor, true
}

// Unit is the reward, in the environment's units, that a learned value of 1 stands for.
func (r *RewardScale) Unit() float64 { return cmp.Or(r.RewardUnit, 1) }

// Recall sets the scale to the one that a policy's values were learned in.
func (r *RewardScale) Recall(units model.Units) {
	r.RewardUnit = units.Scale
	r.Offset.Value = float32(units.Offset)
}

// WithOffset adds to a critic's units the offset that was taken from its rewards.
func (s Setup) WithOffset(units model.Units, offset normalize.Offset) model.Units {
	if offset.Value != 0 {
		units.Offset, units.Gamma, units.Lifetime = float64(offset.Value), s.Gamma(), offset.Lifetime()
	}
	return units
}

// AppendRewards adds a batch's rewards to a list.
func AppendRewards(rewards []float32, batch []*trajectory.Segment) []float32 {
	for _, s := range batch {
		rewards = append(rewards, s.Reward...)
	}
	return rewards
}

// SignRewards replaces each reward by its sign, in place.
func SignRewards(batch []*trajectory.Segment) {
	for _, segment := range batch {
		for i, reward := range segment.Reward {
			segment.Reward[i] = float32(cmp.Compare(reward, 0))
		}
	}
}

// ClipRewards clips outliers to a limit, in place, and warns of them. A limit of 0 is none.
func (s Setup) ClipRewards(batch []*trajectory.Segment, limit float64) {
	clipped, largest := int64(0), 0.0
	for _, segment := range batch {
		for i, reward := range segment.Reward {
			if r := float64(reward); limit > 0 && math.Abs(r) > limit {
				segment.Reward[i] = float32(math.Copysign(limit, r))
				clipped++
				if math.Abs(r) > math.Abs(largest) {
					largest = r
				}
			}
		}
	}
	if clipped > 0 {
		given, learned := schema.Number(largest), schema.Number(math.Copysign(limit, largest))
		f := finding.New(finding.Warning, "reward.outlier",
			fmt.Sprintf("group %s got a reward of %s, tens of thousands of times its usual size", s.Group.Name, given),
			fmt.Sprintf("It was learned from as %s; the returns reported keep all of it.", learned),
			"If it is a mistake, mend the environment. If it is meant, --set normalize.rewards=false learns from it whole.")
		f.Count = clipped
		s.Log.Add(f)
	}
}
