package health

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/train/stats"
)

const (
	// minSamples is the size of a trend's first window.
	minSamples = 30
	// confidence is how many standard errors of each window must lie between two that differ.
	confidence = 2.5
	// longLife is a number of steps in which a policy may learn all that it will.
	longLife = 1000
)

// interval is where the true mean lies. It is never so narrow that rounding could pass for a change.
func interval(s stats.Sample) (low, high float64) {
	mean := s.Mean()
	margin := confidence*math.Sqrt(s.Variance()/s.Count) + 1e-6*math.Abs(mean)
	return mean - margin, mean + margin
}

// trend finds whether some numbers have ever risen above their start. Each window is as long as all
// before it, so that an early leap and a slow climb are both seen.
type trend struct {
	First  stats.Sample `json:"first"`
	Latest stats.Sample `json:"latest"` // the newest window that is complete
	Open   stats.Sample `json:"open"`
	// Closed counts the numbers in complete windows. Floor is an upper bound on the mean at the start.
	Closed float64 `json:"closed"`
	Floor  float64 `json:"floor"`
}

// rose reports whether the open window is clearly above the start. Call it only between updates, since
// the numbers within one come in no order of time. The first few numbers may be untypical, so the start
// is the worst of the windows that hold any of those.
func (t *trend) rose(few float64) bool {
	if t.Open.Count < minSamples {
		return false
	}
	low, high := interval(t.Open)
	if t.Closed == 0 {
		t.First, t.Floor = t.Open, high
	}
	if t.Open.Count >= t.Closed {
		if t.Closed < few {
			t.Floor = min(t.Floor, high)
		}
		t.Closed += t.Open.Count
		t.Latest, t.Open = t.Open, stats.Sample{}
	}
	return low > t.Floor
}

// improvement watches for signs that a group has got better, until it has seen a sure one.
type improvement struct {
	Seen    bool  `json:"seen"`
	Returns trend `json:"returns"`
	// Rewards has a number for each step. It is used only while too few lives have ended to compare returns.
	Rewards     trend `json:"rewards"`
	RewardsRose bool  `json:"rewards_rose"`
	// Survival is 1 for each life that was truncated, and 0 for each that terminated. It rises if an agent
	// learns to stay where it is paid, even when a time limit keeps that out of its return.
	Survival trend `json:"survival"`
}

func (p *improvement) shown() bool {
	lives := p.Returns.Closed
	return p.Seen || (p.RewardsRose && (lives < 4*minSamples || p.Rewards.Closed > longLife*lives))
}

func (p *improvement) add(batch rollout.Batch) {
	if p.Seen {
		return
	}
	for _, life := range batch.Lives {
		p.Returns.Open.Add(life.Return)
	}
	alive := 0.0
	for _, s := range batch.Segments {
		for _, reward := range s.Reward {
			p.Rewards.Open.Add(float64(reward))
		}
		switch s.Ending {
		case env.Running:
			alive++
		case env.Truncated:
			p.Survival.Open.Add(1)
		case env.Terminated:
			p.Survival.Open.Add(0)
		case env.Dropped:
		}
	}
	// The first lives to end are the shortest, and the first steps are all of young lives.
	returnsRose := p.Returns.rose(2 * alive)
	survivalRose := p.Survival.rose(2 * alive)
	if p.Rewards.rose(longLife * alive) {
		p.RewardsRose = true
	}
	p.Seen = returnsRose || (survivalRose && p.Rewards.Latest.Sum > 0)
}
