package cpu

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// surrogate is a compiled compute.ClippedSurrogate.
type surrogate struct {
	compute.ClippedSurrogate
	dist                          *distribution
	action, oldLogProb, advantage *Buffer[float32]

	logRatio, ratio, actions, olds, advantages compute.Tensor // scratch areas
}

func (r *routine) clippedSurrogate(op compute.ClippedSurrogate) func(*block) {
	l := &surrogate{
		ClippedSurrogate: op, dist: r.distribution(op.Distribution),
		action: floats(op.Action), oldLogProb: floats(op.OldLogProb), advantage: floats(op.Advantage),
		logRatio: r.reserve(1), ratio: r.reserve(1),
		actions: r.reserve(op.Heads.Size()), olds: r.reserve(1), advantages: r.reserve(1),
	}
	return func(b *block) {
		gather(b.areas[l.actions], l.action.Data, b.rows, op.Heads.Size())
		s := l.dist.softmax(b, 1)
		spreads, peak := l.dist.gaussian(b)
		l.logProbs(b, s, spreads, peak)
		share := 1 / float32(r.rows)
		slopes := l.loss(b, share)
		if len(op.Heads.Discrete) > 0 {
			l.choiceGradients(b, s, slopes, share*op.EntropyWeight)
		}
		if op.Heads.Continuous > 0 {
			l.realGradients(b, spreads, slopes, share*op.EntropyWeight)
			b.stats[op.EntropyStat] += float64(len(b.rows)) * (float64(op.Heads.Continuous)/2 - float64(peak))
		}
	}
}

// logProbs finds that of each row's action, and leaves it in the area of the ratios' logs.
func (l *surrogate) logProbs(b *block, s softmax, spreads []float32, peak float32) {
	size, choices, logits := l.Heads.Size(), len(l.Heads.Discrete), l.dist.logits
	logProbs, actions, at := b.areas[l.logRatio][:len(b.rows)], b.areas[l.actions], 0
	for i := range logProbs {
		logProbs[i] = peak
	}
	for c, options := range l.Heads.Discrete {
		shifted, logTotal := s.shifted[at:], s.logTotal[c:]
		for i := range logProbs {
			logProbs[i] += shifted[i*logits+int(actions[i*size+c])] - logTotal[i*choices]
		}
		at += options
	}
	for j, spread := range spreads {
		means, stride := b.areas[l.Out][logits+j:], l.dist.stride
		for i := range logProbs {
			z := (actions[i*size+choices+j] - means[i*stride]) / spread
			logProbs[i] -= z * z / 2
		}
	}
}

// loss reports the loss, and gives its derivative with respect to each log-probability.
func (l *surrogate) loss(b *block, share float32) (slopes []float32) {
	logRatios, advantages := b.areas[l.logRatio][:len(b.rows)], gather(b.areas[l.advantages], l.advantage.Data, b.rows, 1)
	for i, old := range gather(b.areas[l.olds], l.oldLogProb.Data, b.rows, 1) {
		logRatios[i] -= old
		if logRatios[i] > compute.MaxLogRatio {
			logRatios[i] = compute.MaxLogRatio
		}
	}
	slopes = b.areas[l.ratio][:kernel.Pad(len(b.rows))]
	copy(slopes, logRatios)
	l.dist.kernels.Exp(slopes)
	slopes = slopes[:len(logRatios)]
	low, high := 1-l.Clip, 1+l.Clip
	if l.Clip == 0 {
		low, high = 0, float32(math.Inf(1))
	}
	var loss, kl, clipped float32
	for i, ratio := range slopes {
		gain := ratio * advantages[i]
		slopes[i] = -gain * share
		if ratio > high || ratio < low {
			clipped++
			if held := min(max(ratio, low), high) * advantages[i]; held < gain {
				gain, slopes[i] = held, 0
			}
		}
		loss -= gain
		kl += ratio - 1 - logRatios[i]
	}
	b.stats[l.LossStat] += float64(loss)
	b.stats[l.KLStat] += float64(kl)
	b.stats[l.ClippedStat] += float64(clipped)
	return slopes
}

func (l *surrogate) choiceGradients(b *block, s softmax, slopes []float32, bonus float32) {
	size, choices, logits, stride := l.Heads.Size(), len(l.Heads.Discrete), l.dist.logits, l.dist.stride
	at, entropies := 0, float32(0)
	for c, options := range l.Heads.Discrete {
		actions, grads, weights, shifts := b.areas[l.actions][c:], b.areas[l.Grad][at:], s.weight[at:], s.shifted[at:]
		for i, slope := range slopes {
			weight, shifted, grad := weights[i*logits:][:options], shifts[i*logits:][:options], grads[i*stride:][:options]
			perWeight, meanShifted := 1/s.total[i*choices+c], float32(0)
			for j, w := range weight {
				meanShifted += w * shifted[j]
			}
			meanShifted *= perWeight
			for j, w := range weight {
				grad[j] = w * perWeight * (bonus*(shifted[j]-meanShifted) - slope)
			}
			grad[int(actions[i*size])] += slope
			entropies += s.logTotal[i*choices+c] - meanShifted
		}
		at += options
	}
	b.stats[l.EntropyStat] += float64(entropies)
	b.stats[l.DiscreteEntropyStat] += float64(entropies)
}

func (l *surrogate) realGradients(b *block, spreads, slopes []float32, bonus float32) {
	size := l.Heads.Size()
	for i, slope := range slopes {
		at := i*l.dist.stride + l.dist.logits
		action, means, grad := b.areas[l.actions][i*size+len(l.Heads.Discrete):], b.areas[l.Out][at:], b.areas[l.Grad][at:]
		for j, spread := range spreads {
			z := (action[j] - means[j]) / spread
			grad[j] = slope * z / spread
			b.gradient[l.LogStd.Offset+j] += slope*(z*z-1) - bonus
		}
	}
}
