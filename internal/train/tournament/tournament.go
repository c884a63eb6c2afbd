// Package tournament has every player meet every other, on the same episodes from both seats, and rates them.
package tournament

import (
	"context"
	"sync"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/train/eval"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// Options say what to play.
type Options struct {
	// Acting has the policies' noise, and the longest episode that is known to end.
	Acting eval.Options
	// Games is for each pair, and is even.
	Games int64
	// Opening is the steps at the start of each game to play at random. If it is nil, it is chosen.
	Opening *int64
	// Progress, if set, is told the games so far and in all, on another goroutine.
	Progress func(played, total int64)
}

// Tournament is one that is ready to be played.
type Tournament struct {
	Options
	duels    *eval.Duels
	entrants []eval.Entrant
	seed     int64

	mu      sync.Mutex
	opening int64
	told    bool // the world says who wins
	legs    []leg
}

// leg is a pair's games with one of them in the first seat, as that one had them. Until the end, it is not known
// whether the world ever says who wins, so they are counted both ways.
type leg struct {
	first, second      int
	byVerdict, byScore results.Games
}

// New refuses entrants that do not fit the worlds.
func New(c *config.Config, rt runner.Runtime, entrants []eval.Entrant, o Options) (*Tournament, error) {
	duels, err := eval.NewDuels(c, rt, entrants, o.Acting)
	if err != nil {
		return nil, err
	}
	return &Tournament{Options: o, duels: duels, entrants: entrants, seed: c.Seed}, nil
}

// Play plays every pair. However it ends, the result has the table of the pairs that were complete, if any were.
func (t *Tournament) Play(ctx context.Context) (results.Result, error) {
	r, err := t.duels.Run(ctx, t.playAll)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Progress = nil
	if len(t.legs) > 0 {
		r.Tournament = t.table(err == nil)
		r.Episodes = r.Tournament.FirstSeat.Matches
	}
	return r, err
}

// playAll begins with neighbours in the list, so that a tournament which is cut short has soon linked everyone.
func (t *Tournament) playAll() (err error) {
	var opening int64
	if t.Opening != nil {
		opening = *t.Opening
	} else if opening, err = t.duels.ChooseOpening(); err != nil {
		return err
	}
	for apart := 1; apart < len(t.entrants); apart++ {
		for a := 0; a+apart < len(t.entrants); a++ {
			if err := t.playPair(a, a+apart, opening); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Tournament) playPair(a, b int, opening int64) error {
	legs, told := []leg{{first: a, second: b}, {first: b, second: a}}, false
	for i := range legs {
		l := &legs[i]
		games, err := t.duels.Play(l.first, l.second, t.Games/2, opening)
		if err != nil {
			return err
		}
		for _, g := range games {
			l.add(g.Sides[0], t.duels.Endless())
			told = told || g.Sides[0].Told
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.legs = append(t.legs, legs...)
	t.told = t.told || told
	t.opening = opening
	if n := int64(len(t.entrants)); t.Progress != nil {
		t.Progress(int64(len(t.legs))*t.Games/2, n*(n-1)*t.Games/2)
	}
	return nil
}

func (l *leg) add(m rollout.Match, endless bool) {
	l.byScore.Add(results.OneGame(m.Margin(false)))
	if m.Told || !endless {
		l.byVerdict.Add(results.OneGame(m.Margin(true)))
	}
}

// Close ends its threads. The worlds stay open.
func (t *Tournament) Close() { t.duels.Close() }
