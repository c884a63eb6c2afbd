package health

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/algo/explore"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// A first policy flails, and that often costs something. So the return rises as soon as it learns to keep still,
// whether or not it goes on to learn the task.

// firstSteps is how many steps stand for the start.
const firstSteps = 2000

// addCosts notes what each action cost, for as long as that may explain a rise. Where most rewards follow from the
// action alone, the explorer knows. Elsewhere, the effort of continuous actions stands in for it.
func (p *progress) addCosts(batch []*trajectory.Segment, heads compute.Heads, e *explore.Explorer, w *window) {
	if e.Costs == nil || e.Costs.Usual == 0 || p.Trained || p.Earned || e.Costs.Dense && len(heads.Discrete) > 0 {
		return
	}
	p.Dense = e.Costs.Dense
	for _, s := range batch {
		for i, reward := range s.Reward {
			var cost float64
			if action := s.Action[i*heads.Size():][:heads.Size()]; p.Dense {
				cost = effort(action)
			} else {
				cost = e.Cost(action, heads)
			}
			w[costs].Add(cost)
			w[costedRewards].Add(float64(reward))
			w[earnings].Add(float64(reward) + cost)
		}
	}
}

func effort(action []float32) (sum float64) {
	for _, v := range action {
		sum += min(float64(v*v), 1)
	}
	return sum
}

// breakdown splits the change in a step's mean reward into a saving of costs, and the rest.
type breakdown struct {
	saving, rest float64
	// margin is the standard error of the rest, and spread is how much rewards vary apart from their costs.
	margin, spread float64
}

func (p *progress) breakdown() breakdown {
	spent, paid := p.Curve.overall(costs, firstSteps), p.Curve.overall(costedRewards, firstSteps)
	earned := p.Curve.overall(earnings, firstSteps)
	if !p.Dense || spent.before.Variance() == 0 {
		return breakdown{saving: -spent.gain(), rest: earned.gain(), margin: earned.margin()}
	}
	covariance := (earned.before.Variance() - paid.before.Variance() - spent.before.Variance()) / 2
	price := max(0, -covariance/spent.before.Variance())
	saving := -price * spent.gain()
	return breakdown{
		saving: saving,
		rest:   paid.gain() - saving,
		margin: paid.margin(),
		spread: math.Sqrt(max(0, paid.before.Variance()-price*price*spent.before.Variance())),
	}
}

// earnsMore allows for an error in the costs.
func (p *progress) earnsMore() bool {
	b := p.breakdown()
	return b.rest > clearly*b.margin && b.rest > 0.25*b.spread+0.01*math.Abs(b.saving)
}

// onlySaves reports whether the whole rise is a saving. That is no fault if there is nothing else to earn, as in a
// bandit. So the lives must be long, or the rewards must vary for another reason.
func (p *progress) onlySaves() bool {
	const shortLife = 20
	b, spent := p.breakdown(), p.Curve.overall(costs, firstSteps)
	switch {
	case p.Earned || !spent.fell() || !p.livesRunOut():
		return false
	case b.saving < 2*b.margin || b.rest > 0.3*b.saving+2*b.margin:
		return false
	case p.Dense:
		return b.spread > 0.25*b.saving && b.rest > -b.saving
	}
	beatsNothing := spent.after.Mean() < -0.1*b.saving
	return !beatsNothing && p.Curve.recent(lengths).Mean() >= shortLife && p.Curve.recent(returns).Mean() <= 0
}

// livesRunOut reports whether they last until a time limit. Where steps pay, most must have done so from the start,
// since it is then a skill to stay alive.
func (p *progress) livesRunOut() bool {
	first, _ := p.Curve.start(lengths, minSamples)
	now := p.Curve.recent(lengths)
	ratio := first.Mean() / now.Mean()
	return now.Count >= minSamples && now.deviation() < 0.1*now.Mean() && ratio < 1.2 && (ratio > 0.8 || !p.Dense)
}

// gaveUpGains reports whether the return has only risen to 0, by not trying for the gains that chance came upon.
func (p *progress) gaveUpGains() bool {
	returned, now := p.Curve.overall(returns, p.firstLives()), p.Curve.recent(gains)
	if now.Sum > 0 || math.Abs(returned.after.Mean()) > 0.15*math.Abs(returned.before.Mean()) {
		return false
	}
	// Its lives may have got longer, so the chances that it has passed over are counted in steps.
	recentSteps := now.Count * p.Curve.recent(lengths).Mean()
	var gained, steps float64
	for i := range p.Curve {
		gained += p.Curve[i][gains].Sum
		steps += p.Curve[i][lengths].Sum
		if gained >= 3 && gained*recentSteps >= 5*steps {
			return true
		}
	}
	return false
}
