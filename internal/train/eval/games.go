package eval

import (
	"context"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// CountGames counts wins, draws and losses. It goes by what the world said of each match, or
// against an opponent by which side was paid more. It gives nil if nothing tells who won.
func CountGames(matches []rollout.Match, opposed, endless bool) *results.Games {
	told := slices.ContainsFunc(matches, func(m rollout.Match) bool { return m.Told })
	if len(matches) == 0 || !told && !opposed {
		return nil
	}
	isTeam := !slices.ContainsFunc(matches, func(m rollout.Match) bool { return !m.Shared })
	g := &results.Games{}
	for _, m := range matches {
		switch {
		case told && !m.Told && endless: // a life ended, and no match
			continue
		case told && isTeam:
			g.Wins += min(m.Wins, 1)
			g.Draws += min(m.Draws, 1)
			g.Losses += min(m.Losses, 1)
		case told:
			g.Wins += m.Wins
			g.Draws += m.Draws
			g.Losses += m.Losses
		case m.Lead > 0:
			g.Wins++
		case m.Lead < 0:
			g.Losses++
		default:
			g.Draws++
		}
		g.Matches++
	}
	g.WinRate = float64(g.Wins) / float64(g.Wins+g.Draws+g.Losses)
	g.WinRateInterval = wilson(g.WinRate, float64(g.Matches))
	return g
}

// wilson is the 95% interval for a rate that was seen over n trials.
func wilson(rate, n float64) [2]float64 {
	const z = 1.96
	middle := (rate*n + z*z/2) / (n + z*z)
	margin := z * math.Sqrt(n*rate*(1-rate)+z*z/4) / (n + z*z)
	return [2]float64{max(0, middle-margin), min(1, middle+margin)}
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
		if err != nil || b.Side == int(b.Episode.Named("seat")&1) {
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
