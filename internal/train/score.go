package train

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

// recentLives is the least number of lives that a mean in training is taken over, once there are as many.
const recentLives = 100

// score is how a group's lives have gone.
type score struct {
	Lives int64 `json:"lives"`
	// Many means that an episode may hold more than one of them.
	Many bool `json:"many,omitempty"`
	// Recent holds whole updates, oldest first, since the lives within one come in no order of time.
	Recent []lifeSum `json:"recent"`
	// Total sums every life's return, and Size their magnitudes.
	Total float64 `json:"total,omitempty"`
	Size  float64 `json:"size,omitempty"`
	// AgainstRandom is how the latest side games went.
	// NextRound is the step of the next ones. Only the run's first group keeps it.
	AgainstRandom *results.Games `json:"against_random,omitempty"`
	NextRound     int64          `json:"next_round,omitempty"`
}

type lifeSum struct {
	Lives  int64   `json:"lives"`
	Return float64 `json:"return"`
	Length int64   `json:"length"`
}

func (t lifeSum) plus(u lifeSum) lifeSum {
	return lifeSum{t.Lives + u.Lives, t.Return + u.Return, t.Length + u.Length}
}

// amend adds rewards that came for lives which have been added already.
func (s *score) amend(arrears float64) {
	if len(s.Recent) > 0 {
		s.Recent[len(s.Recent)-1].Return += arrears
		s.Total += arrears
	}
}

func (s *score) add(lives []rollout.Life) {
	if len(lives) == 0 {
		return
	}
	var update lifeSum
	for _, life := range lives {
		update = update.plus(lifeSum{1, life.Return, life.Length})
		s.Many = s.Many || life.Later
		s.Total += life.Return
		s.Size += math.Abs(life.Return)
	}
	s.Lives += update.Lives
	s.Recent = append(s.Recent, update)
	kept := int64(0)
	for i, t := range slices.Backward(s.Recent) {
		kept += t.Lives
		if kept >= recentLives {
			s.Recent = slices.Delete(s.Recent, 0, i)
			return
		}
	}
}

func (s *score) summary() results.Group {
	var sum lifeSum
	for _, t := range s.Recent {
		sum = sum.plus(t)
	}
	g := results.Group{Episodes: s.Lives, ManyLives: s.Many, AgainstRandom: s.AgainstRandom}
	if lives := float64(sum.Lives); lives > 0 {
		g.MeanReturn, g.MeanLength = new(sum.Return/lives), new(float64(sum.Length)/lives)
	}
	return g
}
