package ppo

import (
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// windows counts those in the table's order. Only the last may be short.
func (l *Learner) windows() int { return (len(l.data.order) + l.window() - 1) / l.window() }

func (l *Learner) minibatches() int {
	return min(max(1, len(l.data.order)/l.Config.PPO.Minibatch), l.windows())
}

// epoch shuffles the table's windows, and yields each minibatch's range in the order.
func (l *Learner) epoch(yield func(first, rows int) bool) {
	order, window, windows, minibatches := l.data.order, l.window(), l.windows(), l.minibatches()
	if minibatches > 1 {
		shuffle(order, window, &l.shuffle)
	}
	compute.Fill(l.device.order, order)
	for i := range minibatches {
		first, end := windows*i/minibatches*window, min(windows*(i+1)/minibatches*window, len(order))
		if !yield(first, end-first) {
			return
		}
	}
}

// shuffle is Fisher and Yates's, on whole windows. The bias of scaling 32 random bits is far too small to matter.
func shuffle(order []uint32, window int, source *rand.PCG) {
	for i := len(order)/window - 1; i > 0; i-- {
		j := int((source.Uint64() >> 32) * uint64(i+1) >> 32)
		for k := range window {
			order[i*window+k], order[j*window+k] = order[j*window+k], order[i*window+k]
		}
	}
}
