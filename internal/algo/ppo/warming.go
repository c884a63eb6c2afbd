package ppo

import (
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
)

// A cloned policy has a critic that knows nothing, whose advantages would soon undo it. So the
// critic learns alone at first, and then the policy's steps grow from nothing.

func (l *Learner) recordWarming() *compute.Program {
	p := l.newDescent()
	critic, grad := l.recordValueLoss(p, l.read(p))
	critic.Backward(p, grad)
	l.optimizer.Record(p)
	return p
}

func (l *Learner) warming() bool { return l.Cloning != nil && l.Cloning.Warmed < l.Config.PPO.WarmUp }

// phase gives the pass and the learning rate for this update.
func (l *Learner) phase(rate float64) (algo.Pass, float64) {
	if l.Cloning == nil {
		return l.descend, rate
	}
	updates := l.Config.PPO.WarmUp
	if l.Cloning.Warmed == 0 || l.Cloning.Warmed == updates { // the moments so far are another loss's
		l.optimizer.Reset()
	}
	if l.warming() {
		return l.warm, rate
	}
	return l.descend, rate * min(1, float64(l.Cloning.Warmed+1-updates)/float64(updates+1))
}

func (l *Learner) warmOn() {
	if l.Cloning != nil {
		l.Cloning.Warmed++
		if l.Cloning.Warmed >= 2*l.Config.PPO.WarmUp {
			l.Cloning = nil
		}
	}
}
