package cpu

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

const (
	rowLoss = iota
	rowKL
	rowClipped
	rowEntropy // of the choices
	rowStatCount
)

// surrogate is a compiled compute.ClippedSurrogate.
type surrogate struct {
	compute.ClippedSurrogate
	dist                          *distribution
	action, oldLogProb, advantage *Buffer[float32]

	// The scratch areas. A row of rowStats has a value for each of the places below.
	logRatio, ratio, actions, olds, advantages, rowStats, logStdGrad compute.Tensor
}

func (e *executable) clippedSurrogate(op compute.ClippedSurrogate) {
	l := &surrogate{
		ClippedSurrogate: op, dist: e.distribution(op.Distribution),
		action: floats(op.Action), oldLogProb: floats(op.OldLogProb), advantage: floats(op.Advantage),
		logRatio: e.reserve(1), ratio: e.reserve(1),
		actions: e.reserve(op.Heads.Size()), olds: e.reserve(1), advantages: e.reserve(1),
		rowStats: e.reserve(rowStatCount), logStdGrad: e.reserve(kernel.Pad(op.Heads.Continuous)),
	}
	e.addStep(func(b *block) {
		gather(b.areas[l.actions], l.action.Data, b.rows, op.Heads.Size())
		s := l.dist.softmax(b, 1)
		stds, peak := l.dist.gaussian(b)
		l.logProbs(b, s, stds, peak)
		share := 1 / float32(e.rows)
		slopes := l.loss(b, share)
		if len(op.Heads.Discrete) > 0 {
			l.choiceGradients(b, s, slopes, share*op.EntropyWeight)
		}
		if op.Heads.Continuous > 0 {
			l.realGradients(b, stds, slopes, share*op.EntropyWeight)
		}
	})
	if op.Heads.Continuous > 0 {
		e.sumRows(op.LogStd, l.logStdGrad)
	}
	e.addSum(sum{reads: []compute.Tensor{l.rowStats}, add: l.addStats})
}

func (l *surrogate) addStats(b *block, _, _ int) {
	var loss, kl, clipped, entropy float32
	for i := range b.rows {
		row := (*[rowStatCount]float32)(b.areas[l.rowStats][i*rowStatCount:])
		loss += row[rowLoss]
		kl += row[rowKL]
		clipped += row[rowClipped]
		entropy += row[rowEntropy]
	}
	b.stats[l.LossStat] += float64(loss)
	b.stats[l.KLStat] += float64(kl)
	b.stats[l.ClippedStat] += float64(clipped)
	b.stats[l.DiscreteEntropyStat] += float64(entropy)
	b.stats[l.EntropyStat] += float64(entropy)
	for _, logStd := range l.dist.params.Data[l.LogStd.Offset:][:l.Heads.Continuous] {
		b.stats[l.EntropyStat] += float64(len(b.rows)) * (0.5 + halfLogTwoPi + float64(logStd))
	}
}

// logProbs finds that of each row's action, and leaves it in the area of the ratios' logs.
func (l *surrogate) logProbs(b *block, s softmax, stds []float32, peak float32) {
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
	for j, std := range stds {
		means, stride := b.areas[l.Out][logits+j:], l.dist.stride
		for i := range logProbs {
			z := (actions[i*size+choices+j] - means[i*stride]) / std
			logProbs[i] -= z * z / 2
		}
	}
}

// loss notes each row's statistics, and gives the derivative of its loss with respect to its log-probability.
func (l *surrogate) loss(b *block, share float32) (slopes []float32) {
	logRatios := b.areas[l.logRatio][:len(b.rows)]
	advantages := gather(b.areas[l.advantages], l.advantage.Data, b.rows, 1)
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
	stats := b.areas[l.rowStats]
	for i, ratio := range slopes {
		gain, clipped := ratio*advantages[i], float32(0)
		slopes[i] = -gain * share
		if ratio > high || ratio < low {
			clipped = 1
			if held := min(max(ratio, low), high) * advantages[i]; held < gain {
				gain, slopes[i] = held, 0
			}
		}
		row := (*[rowStatCount]float32)(stats[i*rowStatCount:])
		*row = [...]float32{rowLoss: -gain, rowKL: ratio - 1 - logRatios[i], rowClipped: clipped, rowEntropy: 0}
	}
	return slopes
}

func (l *surrogate) choiceGradients(b *block, s softmax, slopes []float32, bonus float32) {
	size, choices := l.Heads.Size(), len(l.Heads.Discrete)
	logits, stride := l.dist.logits, l.dist.stride
	stats, at := b.areas[l.rowStats], 0
	for c, options := range l.Heads.Discrete {
		actions, grads := b.areas[l.actions][c:], b.areas[l.Grad][at:]
		weights, shifts := s.weight[at:], s.shifted[at:]
		for i, slope := range slopes {
			weight, shifted := weights[i*logits:][:options], shifts[i*logits:][:options]
			perWeight, meanShifted := 1/s.total[i*choices+c], float32(0)
			for j, w := range weight {
				meanShifted += w * shifted[j]
			}
			meanShifted *= perWeight
			grad := grads[i*stride:][:options]
			for j, w := range weight {
				grad[j] = w * perWeight * (bonus*(shifted[j]-meanShifted) - slope)
			}
			grad[int(actions[i*size])] += slope
			stats[i*rowStatCount+rowEntropy] += s.logTotal[i*choices+c] - meanShifted
		}
		at += options
	}
}

func (l *surrogate) realGradients(b *block, stds, slopes []float32, bonus float32) {
	size, choices := l.Heads.Size(), len(l.Heads.Discrete)
	for i, slope := range slopes {
		at := i*l.dist.stride + l.dist.logits
		action, means := b.areas[l.actions][i*size+choices:], b.areas[l.Out][at:]
		meanGrad, logStdGrad := b.areas[l.Grad][at:], b.areas[l.logStdGrad][i*kernel.Pad(len(stds)):]
		for j, std := range stds {
			z := (action[j] - means[j]) / std
			meanGrad[j] = slope * z / std
			logStdGrad[j] = slope*(z*z-1) - bonus
		}
	}
}
