package train

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

const (
	// leastSamples is the size of a trend's first window.
	leastSamples = 30
	// confidence is how many standard errors of each window must lie between two that differ.
	confidence = 2.5
	// longLife is a number of steps in which a policy may learn all that it will.
	longLife = 1000
)

// sample sums some numbers.
type sample struct {
	Count   float64 `json:"count"`
	Sum     float64 `json:"sum"`
	Squares float64 `json:"squares"`
}

func (s *sample) add(x float64) { s.Count, s.Sum, s.Squares = s.Count+1, s.Sum+x, s.Squares+x*x }

func (s sample) mean() float64 { return s.Sum / max(s.Count, 1) }

func (s sample) plus(t sample) sample {
	return sample{s.Count + t.Count, s.Sum + t.Sum, s.Squares + t.Squares}
}

func (s sample) variance() float64 { return max(0, s.Squares/max(s.Count, 1)-s.mean()*s.mean()) }

// interval is where the true mean lies. It is never so narrow that rounding could pass for a change.
func (s sample) interval() (low, high float64) {
	mean := s.mean()
	reach := confidence*math.Sqrt(s.variance()/s.Count) + 1e-6*math.Abs(mean)
	return mean - reach, mean + reach
}

// trend finds whether some numbers have ever risen above their start. Each window is as long as all
// before it, so that an early leap and a slow climb are both seen.
type trend struct {
	First  sample `json:"first"`
	Latest sample `json:"latest"` // the newest that is whole
	Open   sample `json:"open"`
	// Closed counts the numbers in whole windows. Floor is the most that the mean at the start can be.
	Closed float64 `json:"closed"`
	Floor  float64 `json:"floor"`
}

// rose follows each update, since the numbers within one come in no order of time. The first
// few may be untypical, so the start is the worst of the windows that hold any of those.
func (t *trend) rose(few float64) bool {
	if t.Open.Count < leastSamples {
		return false
	}
	low, high := t.Open.interval()
	if t.Closed == 0 {
		t.First, t.Floor = t.Open, high
	}
	if t.Open.Count >= t.Closed {
		if t.Closed < few {
			t.Floor = min(t.Floor, high)
		}
		t.Latest, t.Open, t.Closed = t.Open, sample{}, t.Closed+t.Open.Count
	}
	return low > t.Floor
}

// improvement watches for signs that a group has got better, until it has seen a sure one.
type improvement struct {
	Seen    bool  `json:"seen"`
	Returns trend `json:"returns"`
	// Rewards has a number for each step. It speaks only for lives that are too long to count.
	Rewards     trend `json:"rewards"`
	RewardsRose bool  `json:"rewards_rose"`
	// Survival is 1 for each life that was truncated, and 0 for each that terminated. It rises if an agent
	// learns to stay where it is paid, even when a time limit keeps that out of its return.
	Survival trend `json:"survival"`
}

func (p *improvement) shown() bool {
	lives := p.Returns.Closed
	return p.Seen || (p.RewardsRose && (lives < 4*leastSamples || p.Rewards.Closed > longLife*lives))
}

func (p *improvement) add(h rollout.Batch) {
	if p.Seen {
		return
	}
	for _, life := range h.Lives {
		p.Returns.Open.add(life.Return)
	}
	alive := 0.0
	for _, s := range h.Segments {
		for _, reward := range s.Reward {
			p.Rewards.Open.add(float64(reward))
		}
		switch s.Ending {
		case env.Running:
			alive++
		case env.Truncated:
			p.Survival.Open.add(1)
		case env.Terminated:
			p.Survival.Open.add(0)
		case env.Dropped:
		}
	}
	// The first lives to end are the shortest, and the first steps are all of young lives.
	returns, survival, rewards := p.Returns.rose(2*alive), p.Survival.rose(2*alive), p.Rewards.rose(longLife*alive)
	p.Seen, p.RewardsRose = returns || (survival && p.Rewards.Latest.Sum > 0), p.RewardsRose || rewards
}

// contest finds whether one learner's gain is another's loss, so that their mean return cannot
// improve. Returns then differ within an update, while their mean is the same in every one.
type contest struct {
	Mean    float64 `json:"mean"`
	Updates int64   `json:"updates"`
	Same    int64   `json:"same"`
}

func (c *contest) add(returns sample) {
	mean := returns.mean()
	if variance := returns.Squares/max(returns.Count, 1) - mean*mean; variance > 1e-9*mean*mean {
		c.Updates++
		if math.Abs(mean-c.Mean) < 1e-4*math.Sqrt(variance) {
			c.Same++
		}
		c.Mean = mean
	}
}

func (c contest) found() bool { return 4*c.Same > 3*c.Updates }
