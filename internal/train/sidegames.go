package train

import (
	"context"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/train/eval"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// SideWorlds is how many worlds play the side games.
const SideWorlds = 8

const (
	// A round of side games has about roundSteps steps, and at most roundGames games.
	roundSteps, roundGames = 2000, 100
	// These are the steps of training before the first round and between two, as multiples of a round's.
	firstRoundAfter, roundGap = 10, 30
)

// OpenWorlds starts worlds apart from a run's own. They stay open until they are released.
type OpenWorlds func(context.Context) (rt runner.Runtime, release func(), err error)

// sideGames are played against a random player. Where a run plays every side of a zero-sum game,
// its mean return is always 0, and these show whether it learns. They share nothing with training.
type sideGames struct {
	open OpenWorlds // nil if there are to be no more
	// These are nil until the first round.
	runtime *runner.Runtime
	release func()
}

func (s *sideGames) close() {
	if s.release != nil {
		s.release()
	}
	*s = sideGames{}
}

// playSideGames follows an update, and plays a round if one is due. The win rate is only reported, so a run
// goes on without it if the games fail, or if they prove not to be zero-sum.
func (t *Trainer) playSideGames(ctx context.Context) {
	if t.sideGames.open == nil || !t.mayBeZeroSum() {
		return
	}
	groups := t.groups.list()
	first := &groups[0].score
	length := first.summary().MeanLength
	if length == nil {
		return
	}
	gameSteps := 2 * math.Ceil(*length)
	games := min(max(int64(roundSteps/gameSteps), SideWorlds), roundGames)
	cost := games * int64(gameSteps)
	due := t.Steps >= max(first.NextRound, firstRoundAfter*cost)
	last := t.Steps >= t.config.Steps && first.NextRound > 0
	if !due && !last {
		return
	}
	matches, err := t.playRound(ctx, games)
	if ctx.Err() != nil {
		return
	}
	if due {
		first.NextRound = t.Steps + roundGap*cost
	}
	all := slices.Concat(matches...)
	anyWinner := slices.ContainsFunc(all, func(m rollout.Match) bool { return m.Lead != 0 })
	if err != nil || !isZeroSum(all) {
		t.sideGames.close()
		matches = make([][]rollout.Match, len(groups))
	} else if !anyWinner && first.AgainstRandom == nil {
		return // nothing yet shows that anyone can win
	}
	for i, g := range groups {
		g.score.AgainstRandom = eval.CountGames(matches[i], false)
	}
}

// mayBeZeroSum reports whether the run plays every side of a turn-based game, or of one whose returns cancel.
func (t *Trainer) mayBeZeroSum() bool {
	spec, groups := t.spec(), t.groups.list()
	if t.config.Opponent != "" || spec.Alone || spec.Endless || t.config.Endless {
		return false
	}
	if len(groups) == 0 || len(groups) == 1 && !groups[0].score.Many {
		return false
	}
	var total, size float64
	for _, g := range groups {
		total += g.score.Total
		size += g.score.Size
	}
	return size > 0 && (spec.MaxAgents == 1 || math.Abs(total) <= 1e-6*size)
}

// isZeroSum reports whether every match paid out the same in all.
func isZeroSum(matches []rollout.Match) bool {
	return len(matches) > 0 && !slices.ContainsFunc(matches, func(m rollout.Match) bool {
		return math.Abs(m.Total-matches[0].Total) > 1e-6*max(1, math.Abs(m.Lead))
	})
}

// playRound gives each group's matches. Every round plays the same episodes.
func (t *Trainer) playRound(ctx context.Context, games int64) ([][]rollout.Match, error) {
	s := &t.sideGames
	if s.runtime == nil {
		rt, release, err := s.open(ctx)
		if err != nil {
			return nil, err
		}
		s.runtime, s.release = &rt, release
	}
	return eval.AgainstRandom(ctx, t.config, *s.runtime, t.groups.policies(), games)
}
