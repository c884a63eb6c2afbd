// Package league keeps the books of self-play: which past selves there are, how the learner does against each,
// its rating, and whom it should meet next. It holds no weights.
//
// A past self is all of the run's policies at one step. It keeps the rating that the learner had then, and the
// learner is rated by its recent matches against them all.
package league

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/rating"
)

const (
	// copiesPerPlace is how many past selves a run makes, for each that it keeps.
	copiesPerPlace = 4
	// Recent matches are those since about the last copy was made, but at least about so many.
	recentMatches = 100
)

// League is checkpointed.
type League struct {
	// Selves are in the order of their steps. Retired are the steps of those that only finish their matches.
	Selves  []Self  `json:"selves"`
	Retired []int64 `json:"retired,omitempty"`
	// Rating is the learner's, if it is Rated.
	Rating float64 `json:"rating"`
	Rated  bool    `json:"rated"`
	// Steps is when the latest matches came.
	Steps int64 `json:"steps"`
	// Told means that the world says who wins.
	Told bool `json:"told"`

	// Total is all the matches against past selves, and Won counts those that each side has won.
	Total record   `json:"total"`
	Won   [2]int64 `json:"won"`
	// Improved means that Total has been clearly more than even.
	Improved bool `json:"improved"`
}

// Self is a past self.
type Self struct {
	Steps int64 `json:"steps"`
	// Rating is nil for one that was stored before ratings were kept.
	Rating *float64 `json:"rating"`
	// Recent is the learner's matches against it.
	Recent record `json:"recent"`
}

// record is the learner's, from each seat.
type record [2]rating.Record

func (r *record) add(seat int, points float64) {
	r[seat].Games++
	r[seat].Points += points
}

// balanced weighs the two seats equally, since one may be much the better. Its games are as many as would tell as much.
func (r record) balanced() rating.Record {
	if r[0].Games == 0 || r[1].Games == 0 {
		return rating.Record{}
	}
	games := 4 / (1/r[0].Games + 1/r[1].Games)
	return rating.Record{Games: games, Points: games * (r[0].Points/r[0].Games + r[1].Points/r[1].Games) / 2}
}

// interval bounds the learner's true share of the points, by so many standard errors.
func (r record) interval(errors float64) (low, high float64) {
	b := r.balanced()
	if b.Games == 0 {
		return 0, 1
	}
	margin := errors * math.Sqrt(0.25/b.Games)
	return b.Points/b.Games - margin, b.Points/b.Games + margin
}

// period is the steps between two copies.
func period(c *config.Config) float64 {
	return float64(c.Steps) / float64(copiesPerPlace*c.SelfPlay.Pool)
}

// Due reports whether an update that took the run from one count of steps to another should leave a past self.
func Due(c *config.Config, from, to int64) bool {
	return int64(float64(to)/period(c)) > int64(float64(from)/period(c))
}

// Add enters the learner as it is. If that overfills the pool, the self that is nearest to its neighbours retires,
// so the rest stay spread over the run.
func (l *League) Add(steps int64, pool int) {
	l.Selves = append(l.Selves, Self{Steps: steps, Rating: new(l.Rating)})
	if len(l.Selves) <= pool {
		return
	}
	leaving, narrowest := 0, int64(math.MaxInt64)
	for i := 1; i < len(l.Selves)-1; i++ {
		if gap := l.Selves[i+1].Steps - l.Selves[i-1].Steps; gap <= narrowest {
			leaving, narrowest = i, gap
		}
	}
	l.Retired = append(l.Retired, l.Selves[leaving].Steps)
	l.Selves = slices.Delete(l.Selves, leaving, leaving+1)
}

// Release forgets the retired selves that are not among the rivals still playing.
func (l *League) Release(playing []int64) {
	l.Retired = slices.DeleteFunc(l.Retired, func(steps int64) bool { return !slices.Contains(playing, Rival(steps)) })
}

// Kept lists the steps of the selves whose weights are needed.
func (l *League) Kept() []int64 {
	kept := slices.Clone(l.Retired)
	for _, s := range l.Selves {
		kept = append(kept, s.Steps)
	}
	return kept
}

// match is one against a past self, as the learner had it.
type match struct {
	self, seat, margin int
}

// Observe takes in the matches that have ended by a step, and rates the learner again.
func (l *League) Observe(c *config.Config, results []rollout.Result, steps int64, endless bool) {
	l.Told = l.Told || slices.ContainsFunc(results, func(r rollout.Result) bool { return r.Sides[0].Told })
	matches := l.againstSelves(c, results, endless)
	if matches == nil {
		return
	}
	age := min(float64(steps-l.Steps)/period(c), float64(len(matches))/recentMatches)
	l.fade(math.Exp(-age))
	l.Steps = steps
	for _, m := range matches {
		l.count(m)
	}
	low, _ := l.Total.interval(4) // it is looked at again and again
	l.Improved = l.Improved || low > 0.5
	l.rate()
}

// againstSelves picks the results that count.
func (l *League) againstSelves(c *config.Config, results []rollout.Result, endless bool) (matches []match) {
	for _, r := range results {
		self := slices.IndexFunc(l.Selves, func(s Self) bool { return Rival(s.Steps) == r.Rival })
		seat := policymap.Seat(c, r.Seed)
		own := r.Sides[seat]
		cutShort := endless && l.Told && !own.Told // such a world ends each whole match with a verdict
		if self >= 0 && !cutShort {
			matches = append(matches, match{self, seat, own.Margin(l.Told)})
		}
	}
	return matches
}

func (l *League) count(m match) {
	points := float64(m.margin+1) / 2
	l.Selves[m.self].Recent.add(m.seat, points)
	l.Total.add(m.seat, points)
	if m.margin > 0 {
		l.Won[m.seat]++
	} else if m.margin < 0 {
		l.Won[1-m.seat]++
	}
}

func (l *League) fade(keep float64) {
	for i := range l.Selves {
		for seat, r := range l.Selves[i].Recent {
			if r.Games *= keep; r.Games < 1e-6 {
				r = rating.Record{}
			}
			l.Selves[i].Recent[seat] = rating.Record{Games: r.Games, Points: keep * r.Points}
		}
	}
}

func (l *League) rate() {
	// Two draws with the newest self keep the rating finite, and steady while matches are few.
	records := []rating.Record{{Games: 2, Points: 1}}
	opponents := []float64{*l.Selves[len(l.Selves)-1].Rating}
	for _, s := range l.Selves {
		if r := s.Recent.balanced(); s.Rating != nil && r.Games > 0 {
			records = append(records, r)
			opponents = append(opponents, *s.Rating)
		}
	}
	if len(records) > 1 {
		l.Rating, l.Rated = rating.Performance(records, opponents), true
	}
}
