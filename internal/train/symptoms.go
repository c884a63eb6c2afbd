package train

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

const (
	// A value has diverged at this many times what the rewards could justify.
	divergedTimes = 10
	// Entropy has collapsed under this share of the most that the masks allow.
	collapsedShare = 0.02
	// An action is pinned if it is clipped on this share of steps.
	pinnedShare = 0.95
	// Noise is at a bound if it is within this share of it.
	nearBound = 0.02
)

// symptom is one way of not learning.
type symptom struct {
	code string
	// find is nil if the symptom is absent. Otherwise its result gives the lines of the warning.
	find func(checkup) func() []string
	// harmful means that it is no slow start, and that its passing does not undo it.
	harmful bool
}

const valueDiverged = "value.diverged"

var symptoms = []symptom{
	{code: "reward.none", find: checkup.noReward},
	{code: valueDiverged, find: checkup.divergedValue, harmful: true},
	{code: "entropy.collapsed", find: checkup.collapsedEntropy},
	{code: "action.pinned", find: checkup.pinnedAction},
	{code: "noise.bound", find: checkup.boundNoise},
}

// flatReturn is the evidence that the group has not improved.
func (c checkup) flatReturn() string {
	t, what, unit := c.Improvement.Returns, "Its mean return", "lives"
	if t.Closed == t.First.Count {
		t, what, unit = c.Improvement.Rewards, "Few lives have ended. Its mean reward", "steps"
	}
	return fmt.Sprintf("%s was %s over its first %s %s, and %s over a recent %s.", what,
		schema.Number(t.First.mean()), humanize.Comma(int64(t.First.Count)), unit, schema.Number(t.Latest.mean()), humanize.Comma(int64(t.Latest.Count)))
}

func (c checkup) noReward() func() []string {
	if c.LargestReward > 0 {
		return nil
	}
	return func() []string {
		return []string{
			fmt.Sprintf("group %s has had no reward in %s steps, so it has nothing to learn from", c.role.Name, humanize.Comma(c.Steps)),
			fmt.Sprintf("Every reward was exactly 0. The longest life so far took %s steps.", humanize.Comma(c.LongestLife)),
			"Check that the environment gives the reward, and to these agents. If chance never reaches it, reward progress toward it or start some episodes nearer.",
		}
	}
}

// horizon is how many steps of reward a value can hold.
func (c checkup) horizon() float64 {
	if c.config.Gamma == 1 {
		return float64(c.LongestLife)
	}
	return 1 / (1 - c.config.Gamma)
}

func (c checkup) divergedValue() func() []string {
	// Values that began large have not diverged, and nor has the jitter of a network that works in units of 1.
	limit := max(c.Justified, c.FirstValue)
	if !c.config.Normalize.Rewards || c.LargestReward == 0 {
		limit = max(limit, 1)
	}
	if !c.vitals.Known || math.Abs(c.vitals.Value) <= divergedTimes*limit {
		return nil
	}
	return func() []string {
		advice := fmt.Sprintf("Lower learning_rate from %v.", c.config.LearningRate)
		if c.config.Gamma == 1 {
			advice = "With gamma=1, the value of a life that never terminates has no limit: lower gamma, or end lives with terminated and not truncated."
		} else if c.config.Algorithm().EpsilonGreedy {
			advice = fmt.Sprintf("Lower learning_rate from %v, raise dqn.sync_every from %d, and keep dqn.double on.", c.config.LearningRate, c.config.DQN.SyncEvery)
		}
		return []string{
			fmt.Sprintf("group %s's estimate of the reward to come ran away, to %s on average after %s steps", c.role.Name, schema.Number(c.vitals.Value), humanize.Comma(c.Steps)),
			fmt.Sprintf("No reward had been larger than %s, so over a horizon of %s steps none should pass %s.", schema.Number(c.LargestReward), schema.Number(c.horizon()), schema.Number(c.LargestReward*c.horizon())),
			advice,
		}
	}
}

// mostEntropy is that of choosing evenly among the legal options, on average over the batch.
func (c checkup) mostEntropy() float64 {
	heads := c.role.Schema.Heads
	var entropy sample
	for _, s := range c.role.Batch.Segments {
		for step := range s.Len() {
			mask, option, sum := s.Mask[step*heads.MaskWords():], 0, 0.0
			for _, options := range heads.Discrete {
				legal := uint32(0)
				for end := option + options; option < end; option++ {
					legal += mask[option/32] >> (option % 32) & 1
				}
				sum += math.Log(float64(legal))
			}
			entropy.add(sum)
		}
	}
	return entropy.mean()
}

func (c checkup) collapsedEntropy() func() []string {
	// The masks are read only if the entropy would be low without them.
	unmasked := 0.0
	for _, options := range c.role.Schema.Heads.Discrete {
		unmasked += math.Log(float64(options))
	}
	entropy := max(0, c.vitals.ChoiceEntropy)
	if !c.stuck || !c.vitals.Known || c.role.Policy.Design.Kind == model.Values || entropy >= collapsedShare*unmasked {
		return nil
	}
	most := c.mostEntropy()
	if entropy >= collapsedShare*most {
		return nil
	}
	return func() []string {
		return []string{
			fmt.Sprintf("group %s has stopped exploring, and its return has never improved", c.role.Name),
			fmt.Sprintf("The entropy of its choices is %.2g, of a possible %.2g.", entropy, most),
			c.flatReturn(),
			fmt.Sprintf("Train afresh with a learning_rate under %v, or a ppo.entropy over %v.", c.config.LearningRate, c.config.PPO.Entropy),
		}
	}
}

func (c checkup) pinnedAction() func() []string {
	for i, at := range c.AtBound {
		low, high := float64(at[0])/float64(c.Unexamined), float64(at[1])/float64(c.Unexamined)
		if c.stuck && low+high >= pinnedShare {
			return func() []string {
				return []string{
					fmt.Sprintf("group %s's action %s is pinned to its bounds, and its return has never improved", c.role.Name, c.role.Schema.RealName(i)),
					fmt.Sprintf("Of the last %s steps, it was at its lower bound on %.0f%% and at its upper on %.0f%%, where noise changes nothing.", humanize.Comma(c.Unexamined), 100*low, 100*high),
					c.flatReturn(),
					fmt.Sprintf("Train afresh with a learning_rate under %v, and with normalize.observations on. Check that the bounds are the ones meant.", c.config.LearningRate),
				}
			}
		}
	}
	return nil
}

// boundNoise leaves alone a run that has improved: precise control drives noise to its least, and
// an action that is best at a bound, or does not matter, drives it to its most.
func (c checkup) boundNoise() func() []string {
	noise, p := c.config.Noise, c.role.Policy
	if !c.stuck || noise.Max <= noise.Min*(1+2*nearBound) {
		return nil
	}
	for i, logStd := range nn.Row(p.Params.Data, p.LogStd, 0) {
		key, bound, advice := "noise.min", noise.Min, "It has all but stopped exploring. Raise noise.min or ppo.entropy, or lower learning_rate."
		if spread := math.Exp(float64(logStd)); spread >= noise.Max*(1-nearBound) {
			key, bound = "noise.max", noise.Max
			advice = fmt.Sprintf("The reward is not holding it down. Check that the action affects the reward, and lower ppo.entropy from %v or learning_rate from %v.", c.config.PPO.Entropy, c.config.LearningRate)
		} else if spread > noise.Min*(1+nearBound) {
			continue
		}
		return func() []string {
			return []string{
				fmt.Sprintf("the noise of group %s's action %s has stayed at %s, %v, and its return has never improved", c.role.Name, c.role.Schema.RealName(i), key, bound),
				c.flatReturn(), advice,
			}
		}
	}
	return nil
}
