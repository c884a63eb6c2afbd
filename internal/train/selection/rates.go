package selection

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// LeastForRates is the fewest steps in which it is worth comparing rewards per step.
const LeastForRates = 1000

// stalled is the share of the drawn actions' reward per step under which best actions are taken to get stuck.
const stalled = 0.75

// partsOfAPlay is how many samples one life can give.
const partsOfAPlay = 4

// stretch is a part of a life.
type stretch struct {
	life uint64
	part int64
}

// earnings is the reward in some steps.
type earnings struct{ reward, steps float64 }

// rates has what each stretch of a play earned. It stands in for returns where lives are too long to play.
type rates map[stretch]earnings

// add leaves out a life's last reward, since it is chance in which entrant's turn a long life ends.
func (r rates) add(s *trajectory.Segment, part int64) {
	rewards := s.Reward[:s.Len()]
	if s.Ending != env.Running && len(rewards) > 0 {
		rewards = rewards[:len(rewards)-1]
	}
	key := stretch{s.Life, part}
	e := r[key]
	for _, reward := range rewards {
		e.reward += float64(reward)
		e.steps++
	}
	r[key] = e
}

// perStep estimates the reward of a step.
func (r rates) perStep() estimate {
	var sum earnings
	for _, e := range r {
		sum.reward += e.reward
		sum.steps += e.steps
	}
	if len(r) < partsOfAPlay || sum.steps == 0 {
		return unknown
	}
	mean, squares := sum.reward/sum.steps, 0.0
	for _, e := range r {
		residual := e.reward - mean*e.steps
		squares += residual * residual
	}
	count := float64(len(r))
	return estimate{mean, squares / (sum.steps * sum.steps) * count / (count - 1)}
}

// turns is the most budgets for which the best actions are watched. An agent may go well for long before it gets stuck.
const turns = 4

// drawsByRate is for lives that outlast the budget. If the best actions come to earn far less a step than training
// did, it has the newest policies draw theirs, and gives that entrant if it earns clearly more.
func (s *Selection) drawsByRate() *entrant {
	best, suspect := s.watchBestActions()
	if !suspect {
		return s.newest
	}
	drawing := &entrant{policies: s.newest.policies, draws: true}
	drawn := s.playTurn(drawing).perStep()
	lead := estimate{drawn.mean - best.mean, drawn.variance + best.variance}
	// Where steps cost more than they pay, a life may do well by being short.
	if drawn.mean > 0 && best.mean < stalled*drawn.mean && lead.exceeds(0, clearByPlay) {
		return drawing
	}
	return s.newest
}

// watchBestActions plays them until they fall behind training, or each agent has played for two of its usual lives.
func (s *Selection) watchBestActions() (latest estimate, suspect bool) {
	recent, r := s.history.recent(), s.newest.rates
	for turn := 1; ; turn++ {
		if latest = r.perStep(); latest == unknown {
			return latest, false
		}
		if recent.Steps == 0 { // no life has ended, so there is nothing to compare with
			return latest, true
		}
		inTraining := recent.all().Sum / float64(recent.Steps)
		if inTraining > 0 && latest.mean < stalled*inTraining {
			return latest, true
		}
		agents := float64(len(r)) / partsOfAPlay
		if inTraining <= 0 || turn == turns || float64(turn)*float64(s.budget) > 2*agents*recent.meanLength() {
			return latest, false
		}
		r = s.playTurn(s.newest)
	}
}

// playTurn has an entrant play for a whole budget. Running out of steps is its usual end.
func (s *Selection) playTurn(e *entrant) rates {
	played, _ := s.player.play(e, 0, math.MaxInt, s.budget)
	return played.rates
}
