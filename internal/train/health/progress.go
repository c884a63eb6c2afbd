package health

import (
	"math"
	"math/bits"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/train/stats"
)

// progress is how a group has fared, since the run began or its world was last changed.
type progress struct {
	// Trained means that it had learned before that.
	Trained bool `json:"seen"`
	// Course is what the curve showed when it was last assessed.
	Course course `json:"course,omitempty"`
	Curve  curve  `json:"curve,omitempty"`

	Steps   int64 `json:"steps"`
	Batches int64 `json:"batches"`
	// Alive is the most lives that have been under way at once.
	Alive float64 `json:"alive"`
	// BestReturn is that of any life. It is nil until one has ended.
	BestReturn *float64 `json:"best_return,omitempty"`
	// Chose means that it has had more than one legal action.
	Chose bool `json:"chose"`
	// Dense is that of the explorer's costs. Earned means that it has learned more than to save on them.
	Dense  bool `json:"dense"`
	Earned bool `json:"earned"`
}

// add takes in a batch, and gives the window that it went to.
func (p *progress) add(batch rollout.Batch, heads compute.Heads) *window {
	w := p.Curve.open(p.Steps)
	alive := 0.0
	for _, s := range batch.Segments {
		p.Steps += int64(s.Len())
		p.Chose = p.Chose || hasChoice(s, heads)
		w.addSegment(s)
		if s.Ending == env.Running {
			alive++
		}
	}
	p.Alive = max(p.Alive, alive)
	p.Batches++
	p.addLives(batch.Lives, w)
	return w
}

func hasChoice(s *trajectory.Segment, heads compute.Heads) bool {
	legal := 0
	for _, word := range s.Mask[:s.Len()*heads.MaskWords()] {
		legal += bits.OnesCount32(word)
	}
	return heads.Continuous > 0 || legal > s.Len()*len(heads.Discrete)
}

func (w *window) addSegment(s *trajectory.Segment) {
	var sum stats.Sample
	for _, reward := range s.Reward {
		sum.Add(float64(reward))
	}
	w[rewards].addCluster(sum)
	for age := s.Age; age < min(2, s.Age+int64(s.Len())); age++ {
		w[firstRewards+measure(age)].Add(float64(s.Reward[age-s.Age]))
	}
	if s.Ending >= env.Truncated {
		w[survivals].Add(indicator(s.Ending == env.Truncated))
	}
}

// addLives makes a cluster of those that ended together in one episode.
func (p *progress) addLives(lives []rollout.Life, w *window) {
	for _, life := range lives {
		if p.BestReturn == nil || life.Return > *p.BestReturn {
			p.BestReturn = new(life.Return)
		}
	}
	for len(lives) > 0 {
		n := 1
		for !lives[0].Later && n < len(lives) && lives[n].Later && lives[n].Length == lives[0].Length {
			n++
		}
		var returned, rated stats.Sample
		for _, life := range lives[:n] {
			returned.Add(life.Return)
			rated.Add(life.Return / float64(max(life.Length, 1)))
			w[lengths].Add(float64(life.Length))
			w[instants].Add(indicator(life.Length == 1))
			w[gains].Add(indicator(life.Return > 0))
			w[bests].Add(indicator(life.Return >= *p.BestReturn-1e-6*math.Abs(*p.BestReturn)))
		}
		w[returns].addCluster(returned)
		w[rates].addCluster(rated)
		lives = lives[n:]
	}
}

func indicator(is bool) float64 {
	if is {
		return 1
	}
	return 0
}
