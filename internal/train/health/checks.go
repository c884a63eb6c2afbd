package health

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/train/stats"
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

// check looks for one way of not learning.
type check struct {
	code string
	// find gives the lines of the warning, or nil if all is well.
	find func(evidence) []string
	// A harmful problem is no slow start: it is warned of early in a run too, and never withdrawn.
	harmful bool
	// A diagnosis needs no update, so it is also made as a run ends, and in random play.
	diagnosis bool
	// A symptom is not warned of once a diagnosis accounts for it, since its own cure would mislead.
	symptom bool
	// A patient one allows twice as slow a start.
	patient bool
}

const valueDiverged, obsStale, gammaShort = "value.diverged", "obs.stale", "gamma.short"

var checks = []check{
	{code: "reward.none", find: evidence.noReward},
	{code: valueDiverged, find: evidence.divergedValue, harmful: true},
	{code: "entropy.collapsed", find: evidence.collapsedEntropy, symptom: true},
	{code: "action.pinned", find: evidence.pinnedAction, symptom: true},
	{code: "noise.bound", find: evidence.boundNoise, symptom: true},
	// Each of these gives way to those before it.
	{code: guard.ResetIncomplete, find: evidence.incompleteReset, diagnosis: true},
	{code: host.ObsPrecision, find: evidence.coarseValue, diagnosis: true},
	{code: obsStale, find: evidence.staleObservation, diagnosis: true},
	{code: gammaShort, find: evidence.shortGamma, diagnosis: true},
	{code: ReturnFlat, find: evidence.flatReturn, diagnosis: true, patient: true},
}

func (e evidence) noReward() []string {
	if e.LargestReward > 0 {
		return nil
	}
	return []string{
		fmt.Sprintf("group %s has had no reward in %s steps, so it has nothing to learn from",
			e.Controller.Name, humanize.Comma(e.Steps)),
		fmt.Sprintf("Every reward was exactly 0. The longest life so far took %s steps.",
			humanize.Comma(e.LongestLife)),
		"Check that the environment gives the reward, and to these agents. " +
			"If chance never reaches it, reward progress toward it or start some episodes nearer.",
	}
}

// horizon is how many steps of reward a value can hold.
func (e evidence) horizon() float64 {
	if e.Gamma == 1 {
		return float64(e.LongestLife)
	}
	return 1 / (1 - e.Gamma)
}

func (e evidence) divergedValue() []string {
	// Values that began large have not diverged. Without reward scaling, nor have values of about 1.
	c, limit := e.Config, max(e.Justified, e.FirstValue)
	if !c.Normalize.Rewards || e.LargestReward == 0 {
		limit = max(limit, 1)
	}
	if !e.Diagnostics.Known || math.Abs(e.Diagnostics.Value) <= divergedTimes*limit {
		return nil
	}
	advice := fmt.Sprintf("Lower learning_rate from %v.", c.LearningRate)
	if e.Gamma == 1 {
		advice = "With gamma=1, the value of a life that never terminates has no limit: " +
			"lower gamma, or end lives with terminated and not truncated."
	} else if a := c.Algorithm(); a.EpsilonGreedy && a.OnPolicy {
		advice = fmt.Sprintf("Lower learning_rate from %v, raise worlds from %d, and keep net.layer_norm on.",
			c.LearningRate, c.Worlds)
	} else if a.EpsilonGreedy {
		advice = fmt.Sprintf("Lower learning_rate from %v, raise dqn.sync_every from %d, and keep dqn.double on.",
			c.LearningRate, c.DQN.SyncEvery)
	}
	return []string{
		fmt.Sprintf("group %s's estimate of the reward to come ran away, to %s on average after %s steps",
			e.Controller.Name, schema.Number(e.Diagnostics.Value), humanize.Comma(e.Steps)),
		fmt.Sprintf("No reward had been larger than %s, so over a horizon of %s steps none should pass %s.",
			schema.Number(e.LargestReward), schema.Number(e.horizon()), schema.Number(e.LargestReward*e.horizon())),
		advice,
	}
}

// maxEntropy is that of choosing evenly among the legal options, on average over the batch.
func (e evidence) maxEntropy() float64 {
	heads := e.Controller.Schema.Heads
	var entropy stats.Sample
	for _, s := range e.Controller.Batch.Segments {
		for step := range s.Len() {
			mask := s.Mask[step*heads.MaskWords():]
			option, sum := 0, 0.0
			for _, options := range heads.Discrete {
				legal := uint32(0)
				for end := option + options; option < end; option++ {
					legal += mask[option/32] >> (option % 32) & 1
				}
				sum += math.Log(float64(legal))
			}
			entropy.Add(sum)
		}
	}
	return entropy.Mean()
}

func (e evidence) collapsedEntropy() []string {
	if !e.Stuck || !e.Diagnostics.Known || e.Controller.Policy.Design.Kind == model.Values {
		return nil
	}
	// The masks are read only if the entropy would be low without them.
	unmasked := 0.0
	for _, options := range e.Controller.Schema.Heads.Discrete {
		unmasked += math.Log(float64(options))
	}
	entropy := max(0, e.Diagnostics.ChoiceEntropy)
	if entropy >= collapsedShare*unmasked {
		return nil
	}
	possible := e.maxEntropy()
	if entropy >= collapsedShare*possible {
		return nil
	}
	return []string{
		fmt.Sprintf("group %s has stopped exploring, and its return has never improved", e.Controller.Name),
		fmt.Sprintf("The entropy of its choices is %.2g, of a possible %.2g.", entropy, possible),
		e.startAndEnd(),
		fmt.Sprintf("Train afresh with a learning_rate under %v, or a ppo.entropy over %v.",
			e.Config.LearningRate, e.Config.PPO.Entropy),
	}
}

func (e evidence) pinnedAction() []string {
	for i, at := range e.AtBound {
		low, high := float64(at[0])/float64(e.Unchecked), float64(at[1])/float64(e.Unchecked)
		if !e.Stuck || low+high < pinnedShare {
			continue
		}
		return []string{
			fmt.Sprintf("group %s's action %s is pinned to its bounds, and its return has never improved",
				e.Controller.Name, e.Controller.Schema.RealName(i)),
			fmt.Sprintf("Of the last %s steps, it was at its lower bound on %.0f%% and at its upper on %.0f%%, "+
				"where noise changes nothing.", humanize.Comma(e.Unchecked), 100*low, 100*high),
			e.startAndEnd(),
			fmt.Sprintf("Train afresh with a learning_rate under %v, and with normalize.observations on. "+
				"Check that the bounds are the ones meant.", e.Config.LearningRate),
		}
	}
	return nil
}

// boundNoise leaves alone a run that has improved: precise control drives noise to its minimum, and
// an action that is best at a bound, or does not matter, drives it to its maximum.
func (e evidence) boundNoise() []string {
	noise, p := e.Config.Noise, e.Controller.Policy
	if !e.Stuck || noise.Max <= noise.Min*(1+2*nearBound) {
		return nil
	}
	for i, logStd := range nn.Row(p.Params.Data, p.LogStd, 0) {
		key, bound := "noise.min", noise.Min
		advice := "It has all but stopped exploring. Raise noise.min or ppo.entropy, or lower learning_rate."
		if std := math.Exp(float64(logStd)); std >= noise.Max*(1-nearBound) {
			key, bound = "noise.max", noise.Max
			advice = fmt.Sprintf("The reward is not holding it down. Check that the action affects the reward, "+
				"and lower ppo.entropy from %v or learning_rate from %v.", e.Config.PPO.Entropy, e.Config.LearningRate)
		} else if std > noise.Min*(1+nearBound) {
			continue
		}
		return []string{
			fmt.Sprintf("the noise of group %s's action %s has stayed at %s, %v, and its return has never improved",
				e.Controller.Name, e.Controller.Schema.RealName(i), key, bound),
			e.startAndEnd(),
			advice,
		}
	}
	return nil
}
