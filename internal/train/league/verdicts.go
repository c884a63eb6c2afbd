package league

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/core/results"
)

const (
	// A learner is flat if it surely takes less than this share of the points from its past selves.
	flatShare = 0.55
	// Fewer matches than this are too short a run to judge.
	matchesToJudge = 400
	// Results tell of skill only if each side wins this share of the matches.
	contestedShare = 0.1
	// A self has the better of the learner only if it is rated so much higher.
	clearLead = 100
)

// Matches counts those against past selves.
func (l *League) Matches() int64 { return int64(l.Total[0].Games + l.Total[1].Games) }

// Score is the share of the points that the learner has taken from them, over both seats.
func (l *League) Score() float64 {
	b := l.Total.balanced()
	return b.Points / max(b.Games, 1)
}

// Flat reports whether the learner has surely never played better than its past selves. It says nothing of a game
// that is nearly always drawn, or won by the same side, since skill may grow there with no change in who wins.
func (l *League) Flat() bool {
	_, high := l.Total.interval(2)
	contested := float64(min(l.Won[0], l.Won[1])) >= contestedShare*float64(l.Matches())
	return !l.Improved && l.Matches() >= matchesToJudge && contested && high < flatShare
}

// Better finds the best rated of the selves that are clearly better than the learner, both by their ratings and
// in their recent matches with it. It also gives the share of the points that the learner took from those.
func (l *League) Better() (best Self, score float64, found bool) {
	least := l.Rating + clearLead
	for _, s := range l.Selves {
		if low, high := s.Recent.interval(3); s.Rating != nil && *s.Rating > least && high < 0.5 {
			best, score, found = s, (low+high)/2, true
			least = *s.Rating
		}
	}
	return best, score, found
}

// Summary is nil if there is no self-play.
func (l *League) Summary(priority float64) *results.SelfPlay {
	if len(l.Selves) == 0 {
		return nil
	}
	summary := &results.SelfPlay{Matches: l.Matches()}
	if l.Rated {
		summary.Rating = rounded(&l.Rating)
	}
	shares := l.Odds(priority).Shares
	for i, s := range l.Selves {
		summary.PastSelves = append(summary.PastSelves, results.PastSelf{
			Steps:  s.Steps,
			Rating: rounded(s.Rating),
			Score:  (l.score(s, 0) + l.score(s, 1)) / 2,
			Share:  (shares[0][i] + shares[1][i]) / 2,
		})
	}
	return summary
}

func rounded(rating *float64) *float64 {
	if rating == nil {
		return nil
	}
	return new(float64(int64(math.Round(*rating)))) // which is never -0
}
