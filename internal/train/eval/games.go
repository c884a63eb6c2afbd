package eval

import (
	"context"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// CountGames counts wins, draws and losses. It goes by what the world said of each match, or else
// by which of two sides was paid more. It gives nil if nothing tells who won.
func CountGames(matches []rollout.Match, endless bool) *results.Games {
	told := slices.ContainsFunc(matches, func(m rollout.Match) bool { return m.Told })
	sided := !slices.ContainsFunc(matches, func(m rollout.Match) bool { return !m.Sided })
	if len(matches) == 0 || !told && !sided {
		return nil
	}
	isTeam := !slices.ContainsFunc(matches, func(m rollout.Match) bool { return !m.Shared })
	var g results.Games
	for _, m := range matches {
		switch {
		case told && !m.Told && endless: // a life ended, and no match
		case told && isTeam:
			g.Add(results.Games{Matches: 1, Wins: min(m.Wins, 1), Draws: min(m.Draws, 1), Losses: min(m.Losses, 1)})
		case told:
			g.Add(results.Games{Matches: 1, Wins: m.Wins, Draws: m.Draws, Losses: m.Losses})
		default:
			g.Add(results.OneGame(m.Margin(false)))
		}
	}
	return &g
}

// AgainstRandom plays the same games on every call. In each, the first or the second player uses its
// policy, and all others act at random. It gives the matches of each policy.
func AgainstRandom(
	ctx context.Context, c *config.Config, rt runner.Runtime, policies []*model.Policy, games int64,
) ([][]rollout.Match, error) {
	actors := actorsFor(Options{Policies: policies, Greedy: true})
	mapper := policymap.New(c, actors.controllerFor, nil)
	random := policymap.Scripted("random", policymap.Random(0), nil)
	options := rt.ScoringOptions(c, "sparring", mapper, games)
	options.Opposed = true
	options.PolicyMapping = func(b rollout.Birth) (*rollout.Controller, error) {
		own, err := mapper.Map(b)
		if err != nil || b.Side == policymap.Seat(c, b.Match) {
			return own, err
		}
		return random(b, own)
	}
	if _, err := actors.run(ctx, options, actors.playAll); err != nil {
		return nil, err
	}
	matches := make([][]rollout.Match, len(policies))
	for _, a := range actors.list {
		if i := slices.Index(policies, a.controller.Policy); i >= 0 {
			matches[i] = append(matches[i], a.matches...)
		}
	}
	return matches, nil
}
