package train

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

// countGames goes by what the world said of each match, or against an opponent by which side was paid more.
func countGames(matches []rollout.Match, opposed, endless bool) *results.Games {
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
			g.Wins, g.Draws, g.Losses = g.Wins+min(m.Wins, 1), g.Draws+min(m.Draws, 1), g.Losses+min(m.Losses, 1)
		case told:
			g.Wins, g.Draws, g.Losses = g.Wins+m.Wins, g.Draws+m.Draws, g.Losses+m.Losses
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
	reach := z * math.Sqrt(n*rate*(1-rate)+z*z/4) / (n + z*z)
	return [2]float64{max(0, middle-reach), min(1, middle+reach)}
}
