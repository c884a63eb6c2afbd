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

func (o options) sum(values []float32) (sum float32, count int) {
	for j := o.first; j < o.end; j++ {
		if legal(o.mask, j) {
			sum, count = sum+values[j], count+1
		}
	}
	return sum, count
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

func (r *routine) greedy(op compute.Greedy) func(*block) {
	masks, draws, epsilons, actions, checks := words(op.Mask), floats(op.Draws), floats(op.Epsilon), floats(op.Action), floats(op.LogProb)
	_, stride := r.shape(op.Out)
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
					_, allowed := o.sum(values)
					picked = o.nth(min(int(draw/epsilon*float32(allowed)), allowed-1))
				}
				actions.Data[int(row)*size+c] = float32(picked - o.first)
			}
		}
	}
}

func (r *routine) qLoss(op compute.QLoss) func(*block) {
	masks, nextMasks, actions, misses := words(op.Mask), words(op.NextMask), floats(op.Action), floats(op.TDError)
	returns, discounts, weights := floats(op.Return), floats(op.Discount), floats(op.Weight)
	width, stride := r.shape(op.Out)
	size, maskWords, perChoice := op.Heads.Size(), op.Heads.MaskWords(), 1/float32(len(op.Heads.Discrete))
	value := func(out []float32, o options, j int) float32 {
		if !op.Duelling {
			return out[j]
		}
		sum, count := o.sum(out)
		return out[width-1] + out[j] - sum/float32(count)
	}
	return func(b *block) {
		for i, row := range b.rows {
			target, next := returns.Data[row], options{mask: nextMasks.Data[int(row)*maskWords:]}
			for _, count := range op.Heads.Discrete {
				next.first, next.end = next.end, next.end+count
				best := next.best(b.areas[op.NextOnline][i*stride:])
				target += discounts.Data[row] * perChoice * value(b.areas[op.NextTarget][i*stride:], next, best)
			}
			out, grad, o := b.areas[op.Out][i*stride:], b.areas[op.Grad][i*stride:][:width], options{mask: masks.Data[int(row)*maskWords:]}
			clear(grad)
			misses.Data[row] = 0
			for c, count := range op.Heads.Discrete {
				o.first, o.end = o.end, o.end+count
				taken := o.first + int(actions.Data[int(row)*size+c])
				q := value(out, o, taken)
				miss, weight := q-target, weights.Data[row]*perChoice
				held := min(max(miss, -1), 1) + 0*miss // an infinite miss must not pass for a large one
				slope := weight * held / float32(r.rows)
				grad[taken] = slope
				if op.Duelling {
					grad[width-1] += slope
					_, allowed := o.sum(out)
					for j := o.first; j < o.end; j++ {
						if legal(o.mask, j) {
							grad[j] -= slope / float32(allowed)
						}
					}
				}
				misses.Data[row] += perChoice * max(miss, -miss)
				b.stats[compute.ValueLossStat] += float64(weight * held * (miss - held/2))
				b.stats[compute.ValueStat] += float64(perChoice * q)
			}
		}
	}
}
