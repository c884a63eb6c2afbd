package ppo

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/algo"
)

// One rate cannot suit every task: the same step moves a policy with many inputs and little noise much further.
// So the rate begins high, and is turned down while updates move the policy too far.

const (
	// The rate is multiplied by (target/KL)^rateResponse after each update, within these bounds.
	rateResponse, steepestCut, steepestRise = 0.3, 0.6, 1.2
	// leastRate is a share of the scheduled rate.
	leastRate = 0.02
)

// rate is the learning rate for an update.
func (l *Learner) rate(at algo.Progress) float64 { return l.Rate(at) * math.Exp(-l.RateCut) }

// adaptRate follows an update that was applied.
func (l *Learner) adaptRate(at algo.Progress) {
	kl, known := l.Stats.Latest(klStat)
	target := l.Config.PPO.KLTarget * l.Schedule.RateShare(l.Config.Schedule, at.Steps, at.After)
	if !known || target == 0 {
		l.RateCut = 0
		return
	}
	factor := min(max(math.Pow(target/max(kl, 0), rateResponse), steepestCut), steepestRise)
	l.RateCut = min(max(l.RateCut-math.Log(factor), 0), -math.Log(leastRate))
}
