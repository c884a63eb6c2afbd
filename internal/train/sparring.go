package train

import (
	"context"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
)

// SparringWorlds is how many worlds play the side games.
const SparringWorlds = 8

// A round of side games has about so many steps, and at most so many games. A run trains for so many times a
// round's steps before the first round, and between two.
const (
	roundSteps, roundGames    = 2000, 100
	firstRoundAfter, roundGap = 10, 30
)

// OpenWorlds starts worlds apart from a run's own. They stay open until they are released.
type OpenWorlds func(context.Context) (m Runtime, release func(), err error)

// sparring plays side games against a random player. Where a run plays every side of a zero-sum game,
// its mean return is always 0, and these show whether it learns. They share nothing with training.
type sparring struct {
	open OpenWorlds // nil if there are to be no more
	// These are nil until the first round.
	machinery *Runtime
	release   func()
}

// SparIn lets the run play side games, if it turns out to need them.
func (t *Trainer) SparIn(open OpenWorlds) { t.sparring.open = open }

func (s *sparring) close() {
	if s.release != nil {
		s.release()
	}
	*s = sparring{}
}

// spar follows an update, and plays a round if one is due. The figure is only for show, so a run
// goes on without it if the games fail, or if they prove not to be zero-sum.
func (t *Trainer) spar(ctx context.Context) {
	if t.sparring.open == nil || !t.mayBeZeroSum() {
		return
	}
	groups := t.roster.list()
	first := &groups[0].score
	length := first.summary().MeanLength
	if length == nil {
		return
	}
	gameSteps := 2 * math.Ceil(*length)
	games := min(max(int64(roundSteps/gameSteps), SparringWorlds), roundGames)
	cost := games * int64(gameSteps)
	due := t.Steps >= max(first.NextRound, firstRoundAfter*cost)
	if last := t.Steps >= t.config.Steps && first.NextRound > 0; !due && !last {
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
		t.sparring.close()
		matches = make([][]rollout.Match, len(groups))
	} else if !anyWinner && first.AgainstRandom == nil {
		return // nothing yet shows that anyone can win
	}
	for i, g := range groups {
		g.score.AgainstRandom = countGames(matches[i], true, false)
	}
}

// mayBeZeroSum reports whether the run plays every side of a turn-based game, or of one whose returns cancel.
func (t *Trainer) mayBeZeroSum() bool {
	spec, groups := t.spec(), t.roster.list()
	if t.config.Opponent != "" || spec.Alone || spec.Endless || t.config.Endless {
		return false
	}
	if len(groups) == 0 || len(groups) == 1 && !groups[0].score.Many {
		return false
	}
	var total, size float64
	for _, g := range groups {
		total, size = total+g.score.Total, size+g.score.Size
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
	s := &t.sparring
	if s.machinery == nil {
		m, release, err := s.open(ctx)
		if err != nil {
			return nil, err
		}
		s.machinery, s.release = &m, release
	}
	var policies []*model.Policy
	for _, g := range t.roster.list() {
		policies = append(policies, g.role.Policy)
	}
	actors := troupeOf(Evaluation{Policies: policies, Greedy: true})
	director := policymap.New(t.config, actors.roleFor, nil)
	options := s.machinery.episodes(t.config, "sparring", director, games)
	options.Opposed, options.PolicyMapping = true, againstRandom(director)
	if _, err := perform(ctx, *s.machinery, actors, options, actors.playAll); err != nil {
		return nil, err
	}
	matches := make([][]rollout.Match, len(policies))
	for _, m := range actors.members {
		if i := slices.IndexFunc(policies, func(p *model.Policy) bool { return p == m.role.Policy }); i >= 0 {
			matches[i] = append(matches[i], m.matches...)
		}
	}
	return matches, nil
}

// againstRandom gives the first or the second player its policy, and has all others, however many, play at random.
func againstRandom(director *policymap.Mapper) rollout.PolicyMapping {
	random := policymap.Scripted("random", policymap.Random(0), nil)
	return func(b rollout.Birth) (*rollout.Controller, error) {
		own, err := director.Map(b)
		if err != nil || b.Side == int(b.Episode.Named("seat")&1) {
			return own, err
		}
		return random(b, own)
	}
}
