package ppo

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// gae fills advantage for one agent's unbroken steps (Schulman et al., 2016). reward[t] follows
// action t, taken in a state worth value[t]. tail is the worth of the state after the last
// step: 0 on termination, and the critic's estimate on a cut.
func gae(advantage []float64, reward []float32, value []float64, tail, gamma, lambda float64) {
	trace, next := 0.0, tail
	for t, r := range slices.Backward(reward) {
		trace = float64(r) + gamma*next - value[t] + gamma*lambda*trace
		advantage[t], next = trace, value[t]
	}
}

// estimateAdvantages turns the critic's outputs into each step's advantage and value target.
// With normalize.rewards, the critic works in standard deviations of the return.
// It gives the mean value, and the share of the returns' variance that the values explain, or NaN if there is none.
func (l *Learner) estimateAdvantages(batch []*trajectory.Segment) (value, explained float64) {
	c, t := l.Config, &l.data
	mean, spread := 0.0, 1.0
	if c.Normalize.Rewards {
		mean, spread = l.Values.Mean, l.Values.Std()
	}
	row, step := 0, 0
	for _, s := range batch {
		baselines, tail := t.baselines[step:step+s.Len()], 0.0
		for i := range baselines {
			baselines[i] = mean + spread*float64(t.value[row+i])
		}
		if s.Ending != env.Terminated {
			tail = mean + spread*float64(t.value[row+s.Len()])
		}
		gae(t.gaps[step:], s.Reward, baselines, tail, c.Gamma, c.PPO.Lambda)
		row, step = row+s.Rows(), step+s.Len()
	}
	for i, gap := range t.gaps {
		t.returns[i] = t.baselines[i] + gap
	}

	if c.Normalize.Rewards {
		l.Values.Update(t.returns)
		mean, spread = l.Values.Mean, l.Values.Std()
	}
	gapMean, gapSpread := moments(t.gaps)
	returnMean, returnSpread := moments(t.returns)
	value, explained = returnMean-gapMean, math.NaN()
	if returnSpread > 0 {
		explained = 1 - gapSpread*gapSpread/(returnSpread*returnSpread)
	}
	if !c.PPO.NormalizeAdvantages || len(t.gaps) == 1 {
		gapMean, gapSpread = 0, spread
	}
	perGap, perReturn := inverse(gapSpread+1e-8*spread), inverse(spread)
	for i, row := range t.order {
		t.advantage[row] = float32((t.gaps[i] - gapMean) * perGap)
		t.target[row] = float32((t.returns[i] - mean) * perReturn)
	}
	return value, explained
}

func inverse(x float64) float64 {
	if x == 0 {
		return 0
	}
	return 1 / x
}

func moments(x []float64) (mean, spread float64) {
	for _, v := range x {
		mean += v
	}
	mean /= float64(len(x))
	for _, v := range x {
		spread += (v - mean) * (v - mean)
	}
	return mean, math.Sqrt(spread / float64(len(x)))
}
