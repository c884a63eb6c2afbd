package selection

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/train/stats"
)

// estimate is a quantity that is known with some variance.
type estimate struct{ mean, variance float64 }

var unknown = estimate{variance: math.Inf(1)}

// exceeds reports whether the mean is above a level by so many standard errors.
func (e estimate) exceeds(level, errors float64) bool {
	return e.mean-level > errors*math.Sqrt(e.variance)
}

// with weighs two independent estimates by their precision.
func (e estimate) with(other estimate) estimate {
	switch {
	case other == unknown:
		return e
	case e == unknown || other.variance == 0:
		return other
	}
	share := e.variance / (e.variance + other.variance)
	return estimate{e.mean + share*(other.mean-e.mean), share * other.variance}
}

// lead is how much more an entrant scores than the newest policies do with their best actions, by all the evidence.
func (s *Selection) lead(e *entrant) estimate {
	if e.earlier == nil || e.draws {
		return s.playedLead(e)
	}
	return s.trainingLead(e.earlier).with(s.playedLead(e))
}

// differences pairs an entrant's episodes with another's.
func differences(e, other *entrant) (d stats.Sample) {
	for i := range min(len(e.episodes), len(other.episodes)) {
		d.Add(e.episodes[i] - other.episodes[i])
	}
	return d
}

func (s *Selection) playedLead(e *entrant) estimate {
	d := differences(e, s.newest)
	if d.Count == 0 {
		return unknown
	}
	// A few episodes may be alike by chance, so the spread of training's returns counts as that of two more.
	variance := (d.Count*d.Variance() + 2*s.history.recent().all().Variance()) / (d.Count + 1)
	return estimate{d.Mean(), variance / d.Count}
}

// trainingLead is a candidate's lead in training. That is weaker evidence than play: the candidate is the luckiest
// of many, and its lives were played by the policies just before and after it, with exploration noise.
func (s *Selection) trainingLead(c *candidate) estimate {
	const luck, doubt = 2, 0.25
	then, now := c.Returns.all(), s.history.recent().all()
	ownVariance := then.Variance() / then.Count
	lead := then.Mean() - luck*math.Sqrt(ownVariance) - now.Mean()
	mismatch := doubt * max(math.Abs(lead), 2*s.margin())
	return estimate{lead, ownVariance + now.Variance()/now.Count + mismatch*mismatch}
}
