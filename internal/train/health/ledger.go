package health

import (
	"cmp"
	"math"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// ledger follows each life's rewards, to compare what it earns with what the discount makes of that.
// A prize is a reward, or a penalty, of at least half the size of about the largest.
type ledger struct {
	// Gamma is the discount that the accounts are kept with.
	Gamma    float64            `json:"gamma"`
	Accounts map[uint64]account `json:"accounts,omitempty"`
	// Prize is that size. Delays has the steps before each prize, since its life began or had the last.
	Prize         float64 `json:"prize"`
	Delays        tally   `json:"delays"`
	ShortestDelay int64   `json:"shortest_delay"`
}

// account is a life that is under way.
type account struct {
	Return     float64 `json:"return"`
	Discounted float64 `json:"discounted"`
	// Prizes is their sum, and LastPrize the age at the latest. They count only while the ledger's Prize is this one.
	Prize     float64 `json:"prize"`
	Prizes    float64 `json:"prizes"`
	LastPrize int64   `json:"last_prize"`
}

// add takes in a batch, which has gone to the curve's last window.
func (l *ledger) add(batch []*trajectory.Segment, gamma float64, c curve) {
	if l.Accounts == nil {
		l.Accounts = map[uint64]account{}
	}
	if math.Abs(gamma-l.Gamma) > 0.25*(1-l.Gamma) {
		l.Gamma = gamma
		clear(l.Accounts)
		c.forget(discounted, wonDiscounted)
	}
	for _, s := range batch {
		var a account
		if s.Age > 0 {
			var known bool
			if a, known = l.Accounts[s.Life]; !known {
				continue
			}
		}
		l.enter(&a, s, c)
		if s.Ending == env.Running {
			l.Accounts[s.Life] = a
			continue
		}
		if s.Age > 0 {
			delete(l.Accounts, s.Life)
		}
		if s.Ending != env.Dropped {
			l.settle(a, &c[len(c)-1])
		}
	}
}

func (l *ledger) enter(a *account, s *trajectory.Segment, c curve) {
	weight := math.Pow(l.Gamma, float64(s.Age))
	for i, r := range s.Reward {
		reward := float64(r)
		a.Return += reward
		a.Discounted += weight * reward
		if weight *= l.Gamma; weight < 1e-100 { // a denormal is slow
			weight = 0
		}
		if math.Abs(reward) > 2*l.Prize {
			l.Prize, l.Delays = math.Abs(reward), tally{}
			l.ShortestDelay = math.MaxInt32
			c.forget(prizes, wonDiscounted)
		}
		if math.Abs(reward) > l.Prize/2 {
			l.addPrize(a, reward, s.Age+int64(i)+1)
		}
	}
}

func (l *ledger) addPrize(a *account, reward float64, age int64) {
	if a.Prize != l.Prize {
		a.Prize, a.Prizes, a.LastPrize = l.Prize, 0, 0
	}
	l.Delays.Add(float64(age - a.LastPrize))
	l.ShortestDelay = min(l.ShortestDelay, age-a.LastPrize)
	a.Prizes += reward
	a.LastPrize = age
}

func (l *ledger) settle(a account, w *window) {
	net := 0.0
	if a.Prize == l.Prize && l.Prize > 0 {
		net = a.Prizes / l.Prize
	}
	sign := measure(cmp.Compare(net, 0))
	w[discounted].Add(a.Discounted)
	w[undiscounted].Add(a.Return)
	w[prizes].Add(net)
	w[plainReturns+sign].Add(a.Return)
	w[plainDiscounted+sign].Add(a.Discounted)
}

// advantage is how much more the lives earn that won a prize, or that escaped a penalty if none has won any.
type advantage struct {
	gain, score float64
	// share is that of such lives among the recent ones.
	share float64
}

// advantage compares lives only within a window, so that what is learned meanwhile does not count.
// The measure is plainReturns or plainDiscounted.
func (c curve) advantage(plain measure) (a advantage) {
	anyWon := c.all(plain+1).Count > 0
	split := func(fined, neither, won tally) change {
		if anyWon {
			return change{fined.plus(neither), won}
		}
		return change{fined, neither}
	}
	var weight, lives, squares float64
	for i := range c {
		pair := split(c[i][plain-1], c[i][plain], c[i][plain+1])
		worse, better := pair.before, pair.after
		if worse.Count > 0 && better.Count > 0 {
			w := worse.Count * better.Count / (worse.Count + better.Count)
			weight += w
			a.gain += w * pair.gain()
			lives += worse.Count + better.Count
			squares += worse.Count*worse.Variance() + better.Count*better.Variance()
		}
	}
	if weight < minSamples/2 {
		return advantage{}
	}
	a.gain /= weight
	a.score = a.gain / (math.Sqrt(squares/lives/weight) + 1e-30)
	late := c[len(c)-min(len(c), 3):]
	now := split(late.all(plain-1), late.all(plain), late.all(plain+1))
	a.share = now.after.Count / max(now.before.Count+now.after.Count, 1)
	return a
}
