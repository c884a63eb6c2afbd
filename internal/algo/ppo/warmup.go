package ppo

import (
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// A cloned policy has a critic that knows nothing, whose advantages would soon undo it. So the
// critic learns alone at first, and then the policy's steps grow from nothing.

// criticLoss leaves the encoder as it is, since the policy reads that too.
func (l *Learner) criticLoss() *graph.Graph {
	g := l.NewGraph()
	l.addValueLoss(g, l.Forward().Holding(model.ActorOutput))
	return g
}

func (l *Learner) warmingUp() bool { return l.Cloning != nil && l.Cloning.Warmed < l.Config.PPO.WarmUp }

// phase gives the pass and the learning rate for this update.
func (l *Learner) phase(rate float64) (algo.Pass, float64) {
	if l.Cloning == nil {
		return l.step, rate
	}
	updates := l.Config.PPO.WarmUp
	if l.Cloning.Warmed == 0 || l.Cloning.Warmed == updates { // the moments so far are another loss's
		l.Optimizer.Reset()
	}
	if l.warmingUp() {
		return l.criticStep, rate
	}
	return l.step, rate * min(1, float64(l.Cloning.Warmed+1-updates)/float64(updates+1))
}

func (l *Learner) advanceWarmUp() {
	if l.Cloning != nil {
		l.Cloning.Warmed++
		if l.Cloning.Warmed >= 2*l.Config.PPO.WarmUp {
			l.Cloning = nil
		}
	}
}
