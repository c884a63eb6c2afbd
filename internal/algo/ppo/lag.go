package ppo

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// maxLagWeight truncates the importance weight of a step that older weights took.
const maxLagWeight = 2

// correctLag is for a batch that the weights of one update ago collected. Clipping about those would pull the policy
// back toward them. So the objective is decoupled (Hilton et al., 2022): it clips about the policy as the update
// begins, and each advantage is weighted by how much more likely that makes the action than it was when taken.
func (l *Learner) correctLag() {
	l.proximal = slices.Grow(l.proximal[:0], l.Rows())[:l.Rows()]
	l.lagWeight = slices.Grow(l.lagWeight[:0], l.Rows())[:l.Rows()]
	l.sentProximal.Read(0, l.proximal)
	for _, row := range l.Order {
		l.lagWeight[row] = float32(min(math.Exp(float64(l.proximal[row]-l.Table.LogProb[row])), maxLagWeight))
	}
	compute.Fill(l.Sent.LogProb, l.proximal)
}
