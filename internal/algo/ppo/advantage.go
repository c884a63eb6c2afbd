package ppo

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// targets is what the loss needs of each row of the table, besides its experience.
type targets struct {
	// These have one entry for each row, on the network's scale.
	criticOutput, advantage, valueTarget []float32
	// These have one entry for each step, in the environment's units.
	values, advantages, returns []float64
}

func (t *targets) resize(rows, steps int) {
	for _, column := range [...]*[]float32{&t.criticOutput, &t.advantage, &t.valueTarget} {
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

// estimateAdvantages turns the critic's outputs into each step's advantage and value target. With
// normalize.rewards, the critic works in standard deviations of the return. It gives the mean value,
// and the share of the returns' variance that the values explain, or NaN if they have none.
func (l *Learner) estimateAdvantages(batch []*trajectory.Segment) (meanValue, explained float64) {
	c, t := l.Config, &l.targets
	mean, std := 0.0, 1.0
	if c.Normalize.Rewards {
		mean, std = l.Values.Mean, l.Values.Std()
	}
	row, step := 0, 0
	for _, s := range batch {
		values, bootstrap := t.values[step:step+s.Len()], 0.0
		for i := range values {
			values[i] = mean + std*float64(t.criticOutput[row+i])
		}
		if s.Ending != env.Terminated {
			bootstrap = mean + std*float64(t.criticOutput[row+s.Len()])
		}
		gae(t.advantages[step:], s.Reward, values, bootstrap, l.Gamma(), c.PPO.Lambda)
		row += s.Rows()
		step += s.Len()
	}
	for i, advantage := range t.advantages {
		t.returns[i] = t.values[i] + advantage
	}

	if c.Normalize.Rewards {
		l.Values.Update(t.returns)
		mean, std = l.Values.Mean, l.Values.Std()
	}
	advantageMean, advantageStd := moments(t.advantages)
	returnMean, returnStd := moments(t.returns)
	meanValue, explained = returnMean-advantageMean, math.NaN()
	if returnStd > 0 {
		explained = 1 - advantageStd*advantageStd/(returnStd*returnStd)
	}
	if !c.PPO.NormalizeAdvantages || len(t.advantages) == 1 {
		advantageMean, advantageStd = 0, std
	}
	advantageScale, returnScale := inverse(advantageStd+1e-8*std), inverse(std)
	for i, row := range l.Order {
		t.advantage[row] = float32((t.advantages[i] - advantageMean) * advantageScale)
		t.valueTarget[row] = float32((t.returns[i] - mean) * returnScale)
	}
	return meanValue, explained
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
