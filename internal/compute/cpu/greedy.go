package cpu

import "github.com/surefoot-rl/surefoot/internal/compute"

// options is one choice's place among a row's outputs, with the row's mask.
type options struct {
	first, end int
	mask       []uint32
}

// best finds the legal option of highest value. There is always a legal one.
func (o options) best(values []float32) int {
	best := -1
	for j := o.first; j < o.end; j++ {
		if legal(o.mask, j) && (best < 0 || values[j] > values[best]) {
			best = j
		}
	}
	return best
}

func (o options) count() (allowed int) {
	for j := o.first; j < o.end; j++ {
		if legal(o.mask, j) {
			allowed++
		}
	}
	return allowed
}

// nth finds the legal option that has n legal ones before it.
func (o options) nth(n int) int {
	for j := o.first; ; j++ {
		if legal(o.mask, j) {
			n--
			if n < 0 {
				return j
			}
		}
	}
}

func (e *executable) greedy(op compute.Greedy) func(*block) {
	masks := uint32s(op.Mask)
	draws, epsilons := floats(op.Draws), floats(op.Epsilon)
	actions, checks := floats(op.Action), floats(op.LogProb)
	_, stride := e.shape(op.Out)
	size, maskWords := op.Heads.Size(), op.Heads.MaskWords()
	return func(b *block) {
		epsilon := min(1, epsilons.Data[0])
		for i, row := range b.rows {
			values, o := b.areas[op.Out][i*stride:], options{mask: masks.Data[int(row)*maskWords:]}
			checks.Data[row] = 0
			for c, count := range op.Heads.Discrete {
				o.first, o.end = o.end, o.end+count
				picked := o.best(values)
				checks.Data[row] += 0 * values[picked]
				if draw := draws.Data[int(row)*size+c]; draw < epsilon { // the draw is still uniform below epsilon
					allowed := o.count()
					picked = o.nth(min(int(draw/epsilon*float32(allowed)), allowed-1))
				}
				actions.Data[int(row)*size+c] = float32(picked - o.first)
			}
		}
	}
}
