package ppo

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// targets is what the loss needs of each row of the table, besides its experience.
type targets struct {
	// criticOutput has an entry for each row, on the network's scale.
	criticOutput []float32
	// first is from the critic as the update began, and latest from the critic as it has become.
	first, latest scaled
	// These have one entry for each step, in the environment's units.
	values, advantages, returns []float64
}

// scaled has an entry for each row, on the network's scale.
type scaled struct{ advantage, value []float32 }

func (t *targets) resize(rows, steps int) {
	byRow := [...]*[]float32{&t.criticOutput, &t.first.advantage, &t.first.value, &t.latest.advantage, &t.latest.value}
	for _, column := range byRow {
		*column = slices.Grow((*column)[:0], rows)[:rows]
	}
	for _, column := range [...]*[]float64{&t.values, &t.advantages, &t.returns} {
		*column = slices.Grow((*column)[:0], steps)[:steps]
	}
}

// gae is generalised advantage estimation (Schulman et al., 2016), for one agent's unbroken steps:
//
//	δ[t] = reward[t] + γ value[t+1] - value[t]
//	advantage[t] = δ[t] + γ λ advantage[t+1]
//
// bootstrap is the value of the state after the last step: 0 on termination, and the critic's estimate on a cut.
func gae(advantage []float64, reward []float32, value []float64, bootstrap, gamma, lambda float64) {
	nextAdvantage, nextValue := 0.0, bootstrap
	for t, r := range slices.Backward(reward) {
		advantage[t] = float64(r) + gamma*nextValue - value[t] + gamma*lambda*nextAdvantage
		nextAdvantage, nextValue = advantage[t], value[t]
	}
}

// steadyValue is the one value for all states under which a batch's TD errors sum to 0. A critic that began at 0
// would spend many updates on the way there, and meanwhile its errors would drown the advantages.
func steadyValue(batch []*trajectory.Segment, gamma float64) float64 {
	gamma = min(gamma, 0.99) // one batch says little of what lies further off
	var rewards, lost float64
	for _, s := range batch {
		for _, reward := range s.Reward {
			rewards += float64(reward)
		}
		lost += (1 - gamma) * float64(s.Len())
		if s.Ending == env.Terminated {
			lost += gamma
		}
	}
	return rewards / lost
}

// valueScale turns the critic's outputs into values. With normalize.rewards, they are standard deviations of returns.
func (l *Learner) valueScale() (mean, std float64) {
	if l.Config.Normalize.Rewards {
		return l.Values.Mean, l.Values.Std()
	}
	return 0, 1
}

// estimateReturns turns the critic's outputs into each step's value, advantage and return.
func (l *Learner) estimateReturns() {
	mean, std := l.valueScale()
	t, gamma := &l.targets, l.Gamma()
	row, step := 0, 0
	for _, s := range l.Batch {
		values, bootstrap := t.values[step:step+s.Len()], 0.0
		for i := range values {
			values[i] = mean + std*float64(t.criticOutput[row+i]) + l.Deadline.value(s.Age+int64(i))
		}
		if s.Ending != env.Terminated {
			bootstrap = mean + std*float64(t.criticOutput[row+s.Len()]) + l.Deadline.value(s.Age+int64(s.Len()))
		}
		gae(t.advantages[step:], s.Reward, values, bootstrap, gamma, l.Config.PPO.Lambda)
		for i := range values { // less the part that the network does not learn
			t.returns[step+i] = values[i] + t.advantages[step+i] - l.Deadline.value(s.Age+int64(i))
		}
		row += s.Rows()
		step += s.Len()
	}
}

// fitOfValues gives the mean value, and the share of the returns' variance that the values explain.
// That is NaN if they have none.
func (t *targets) fitOfValues() (meanValue, explained float64) {
	advantageMean, advantageStd := moments(t.advantages)
	returnMean, returnStd := moments(t.returns)
	explained = math.NaN()
	if returnStd > 0 {
		explained = 1 - advantageStd*advantageStd/(returnStd*returnStd)
	}
	return returnMean - advantageMean, explained
}

// scaleTargets puts the advantages and returns on the network's scale.
func (l *Learner) scaleTargets(to *scaled) {
	mean, std := l.valueScale()
	advantageMean, advantageStd := 0.0, std
	if l.Config.PPO.NormalizeAdvantages && len(l.advantages) > 1 {
		advantageMean, advantageStd = moments(l.advantages)
		// A batch that has met none of some rare rewards holds only the critic's errors, which must not be magnified.
		advantageStd = max(advantageStd, l.Advantages.Std())
	}
	advantageScale, returnScale := inverse(advantageStd+1e-8*std), inverse(std)
	for i, row := range l.Order {
		to.advantage[row] = float32((l.advantages[i] - advantageMean) * advantageScale)
		to.value[row] = float32((l.returns[i] - mean) * returnScale)
	}
	l.keepVariety(to.advantage)
	for i := 0; l.Config.Overlap && i < len(l.Order); i++ {
		to.advantage[l.Order[i]] *= l.lagWeight[l.Order[i]]
	}
}

// keepVariety favours unlikely choices while there is a bonus for novelty, as a bonus for entropy does.
// Otherwise the policy would give up the actions that show nothing new, and the prize may need one of them.
func (l *Learner) keepVariety(advantage []float32) {
	const full, updatesToFull = 0.3, 50 // a prize that is soon found needs none of it
	strength := float32(full * l.Explorer.BonusWeight * min(1, float64(l.Updates)/updatesToFull))
	if strength == 0 || l.Policy().Schema.Heads.Continuous > 0 {
		return
	}
	var mean float32
	for _, row := range l.Order {
		mean += l.Table.LogProb[row] / float32(len(l.Order))
	}
	for _, row := range l.Order {
		advantage[row] += strength * (mean - l.Table.LogProb[row])
	}
}

// sendTargets gives the device an epoch's targets. Estimating them again from a critic that has learned from the batch
// makes them more exact, and carries a reward further back in one update (Andrychowicz et al., 2021).
func (l *Learner) sendTargets(epoch int) error {
	to, every := &l.first, l.Config.PPO.RecomputeEvery
	if epoch > 0 {
		if every == 0 || epoch%every != 0 {
			return nil
		}
		if err := l.evaluate.Run(0, l.Rows()); err != nil {
			return err
		}
		l.sentValue.Read(0, l.criticOutput)
		l.estimateReturns()
		to = &l.latest
		l.scaleTargets(to)
	}
	compute.Fill(l.sentAdvantage, to.advantage)
	compute.Fill(l.sentTarget, to.value)
	return nil
}

func inverse(x float64) float64 {
	if x == 0 {
		return 0
	}
	return 1 / x
}

func moments(x []float64) (mean, std float64) {
	for _, v := range x {
		mean += v
	}
	mean /= float64(len(x))
	for _, v := range x {
		std += (v - mean) * (v - mean)
	}
	return mean, math.Sqrt(std / float64(len(x)))
}
