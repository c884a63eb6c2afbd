package ppo

import (
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
)

// windows counts those in the table's order. Only the last may be short.
func (l *Learner) windows() int { return (len(l.data.order) + l.window() - 1) / l.window() }

func (l *Learner) minibatches() int {
	return min(max(1, len(l.data.order)/l.Config.PPO.Minibatch), l.windows())
}

// epochs takes a step on every minibatch of so many epochs. So that a card need not be waited for, it
// looks only at the end for a step that was left out. It then goes through them again, and stops at that one.
// Unless klLimit is 0, it ends early after a minibatch on which the policy had moved further than that.
func (l *Learner) epochs(pass algo.Pass, count int, klLimit float64, seed seeds.Seed) (failure, error) {
	marked := count*l.minibatches() > 1 // a lone step is applied whole or not at all
	if marked {
		if err := l.optimizer.Mark(); err != nil {
			return failure{}, err
		}
	}
	for careful := !marked; ; careful = true {
		seed.Start(&l.shuffle)
		l.kl = klMeter{stats: l.device.stats}
	passes:
		for range count {
			for first, rows := range l.epoch {
				if err := pass.Run(first, rows); err != nil || careful && l.figures.Skipped(l.device.stats) {
					return failure{first, rows, marked}, err
				}
				if klLimit > 0 && l.kl.latest() > klLimit {
					break passes
				}
			}
		}
		if careful || !l.figures.Skipped(l.device.stats) {
			return failure{}, nil
		}
		if err := l.optimizer.Rewind(); err != nil {
			return failure{}, err
		}
		slices.Sort(l.data.order)
	}
}

// klMeter follows the device's sum of KL divergences, which is empty as an update begins.
type klMeter struct {
	stats compute.Floats
	sum   [1]float32
}

// latest is the KL divergence on the minibatch since the last call.
func (m *klMeter) latest() float64 {
	before := m.sum[0]
	m.stats.Read(int(compute.KLStat), m.sum[:])
	return float64(m.sum[0] - before)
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
