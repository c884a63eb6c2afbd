package league

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/rating"
)

// These rivals are no past selves.
const (
	Present = 0
	Random  = -1
)

// Rival is the number by which the worlds know the past self of a step.
func Rival(steps int64) int64 { return steps + 1 }

const (
	// ratingGames is how many matches the ratings are worth, in judging how the learner does against a self.
	ratingGames = 4
	// leastThreat keeps a self that is always beaten in play, in case the learner forgets how.
	leastThreat = 0.1
)

// Odds is the chance of meeting each past self, in a match against one. The shares are by the learner's seat,
// so that each of two unlike sides meets the selves that trouble it.
type Odds struct {
	Rivals []int64
	Shares [2][]float64
}

// Odds favours the selves that the learner has yet to master, which is prioritised fictitious self-play.
func (l *League) Odds(priority float64) (o Odds) {
	for _, s := range l.Selves {
		o.Rivals = append(o.Rivals, Rival(s.Steps))
	}
	for seat := range o.Shares {
		total := 0.0
		for _, s := range l.Selves {
			weight := math.Pow(max(1-l.score(s, seat), leastThreat), priority)
			o.Shares[seat] = append(o.Shares[seat], weight)
			total += weight
		}
		for i := range o.Shares[seat] {
			o.Shares[seat][i] /= total
		}
	}
	return o
}

// score is the share of the points that the learner is thought to take from a self, in one seat.
func (l *League) score(s Self, seat int) float64 {
	expected := 0.5
	if s.Rating != nil {
		expected = rating.Expected(l.Rating - *s.Rating)
	}
	return (s.Recent[seat].Points + ratingGames*expected) / (s.Recent[seat].Games + ratingGames)
}

// Draw chooses the rival of a match.
func (o *Odds) Draw(c *config.Config, match seeds.Seed) int64 {
	uniform := func(name string) float64 { return float64(match.Named(name)>>11) / (1 << 53) }
	switch kind := uniform("opponent"); {
	case kind < c.SelfPlay.Latest || len(o.Rivals) == 0:
		return Present
	case kind < c.SelfPlay.Latest+c.SelfPlay.Random:
		return Random
	}
	left := uniform("past self")
	for i, share := range o.Shares[policymap.Seat(c, match)] {
		if left -= share; left < 0 {
			return o.Rivals[i]
		}
	}
	return o.Rivals[len(o.Rivals)-1]
}
