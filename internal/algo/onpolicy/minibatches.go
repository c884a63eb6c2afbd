package onpolicy

import (
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

// windows counts those in the order. Only the last may be short.
func (l *Learner) windows() int { return (len(l.Order) + l.Window - 1) / l.Window }

// Minibatches counts those in an epoch.
func (l *Learner) Minibatches() int { return min(max(1, len(l.Order)/l.Minibatch), l.windows()) }

// Limit ends an update after a minibatch on which a mean that its loss reports is over Max. A Max of 0 is no limit.
type Limit struct {
	Stat string
	Max  float64
}

// Epochs takes a step on every minibatch of so many epochs. It stops at a step that the optimiser leaves out, and
// gives its rows, which must be passed to [Learner.Undo].
//
// So that a GPU need not be waited for, it looks only at the end for such a step. If there was one, it rewinds,
// and goes through the minibatches again with a look after each.
func (l *Learner) Epochs(pass algo.Pass, count int, limit Limit, seed seeds.Seed) (*Failed, error) {
	if count*l.Minibatches() == 1 { // a lone step is applied whole or not at all
		return l.runEpochs(pass, count, limit, seed, true)
	}
	if err := l.Optimizer.Mark(); err != nil {
		return nil, err
	}
	if _, err := l.runEpochs(pass, count, limit, seed, false); err != nil || !l.Stats.Skipped() {
		return nil, err
	}
	if err := l.Optimizer.Rewind(); err != nil {
		return nil, err
	}
	failed, err := l.runEpochs(pass, count, limit, seed, true)
	if failed != nil {
		failed.marked = true
	}
	return failed, err
}

func (l *Learner) runEpochs(pass algo.Pass, count int, limit Limit, seed seeds.Seed, look bool) (*Failed, error) {
	limited := float32(0) // the device's sum of the limit's mean, which is empty as an update begins
	for epoch := range count {
		if epoch%epochsAtOnce == 0 {
			l.shuffle(seed, epoch, min(epochsAtOnce, count-epoch))
		}
		if l.BeforeEpoch != nil {
			if err := l.BeforeEpoch(epoch); err != nil {
				return nil, err
			}
		}
		for i := range l.Minibatches() {
			first, rows := l.minibatch(epoch%epochsAtOnce, i)
			if err := pass.Run(first, rows); err != nil {
				return nil, err
			}
			if look && l.Stats.Skipped() {
				return &Failed{Pass: pass, First: first, Rows: rows}, nil
			}
			if limit.Max == 0 {
				continue
			}
			before := limited
			limited = l.Stats.Peek(l.Stats.Place(limit.Stat))
			if float64(limited-before) > limit.Max {
				return nil, nil
			}
		}
	}
	return nil, nil
}

// minibatch gives the range of one of an epoch's minibatches, in the order that is on the device.
func (l *Learner) minibatch(epoch, i int) (first, rows int) {
	windows, minibatches := l.windows(), l.Minibatches()
	first = windows * i / minibatches * l.Window
	end := min(windows*(i+1)/minibatches*l.Window, len(l.Order))
	return epoch*len(l.Order) + first, end - first
}

// epochsAtOnce is how many epochs' orders are shuffled side by side, and sent together.
const epochsAtOnce = 16

// shuffles is the orders of some epochs, end to end.
type shuffles struct {
	orders     []uint32
	seed       seeds.Seed
	firstEpoch int
	task       threadpool.Task
}

func (l *Learner) shuffle(seed seeds.Seed, firstEpoch, epochs int) {
	const threadRows = 4096 // that are worth another thread
	s, size := &l.shuffles, epochs*len(l.Order)
	s.orders = slices.Grow(s.orders[:0], size)[:size]
	s.seed, s.firstEpoch = seed, firstEpoch
	l.Pool.RunOn(size/threadRows, epochs, s.task)
	l.SendOrder(s.orders)
}

// shuffleEpoch is the Fisher-Yates shuffle, on whole windows.
// The bias of scaling 32 random bits is too small to matter.
func (l *Learner) shuffleEpoch(_, epoch int) {
	order, window := l.shuffles.orders[epoch*len(l.Order):][:len(l.Order)], l.Window
	copy(order, l.Order)
	if l.Minibatches() == 1 {
		return
	}
	var source rand.PCG
	l.shuffles.seed.Numbered(uint64(l.shuffles.firstEpoch + epoch)).Start(&source)
	for i := len(order)/window - 1; i > 0; i-- {
		j := int((source.Uint64() >> 32) * uint64(i+1) >> 32)
		if window == 1 {
			order[i], order[j] = order[j], order[i]
			continue
		}
		for k := range window {
			order[i*window+k], order[j*window+k] = order[j*window+k], order[i*window+k]
		}
	}
}
