package cpu

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// maxLogRatio keeps the ratio of an action that has become far likelier from overflowing.
const maxLogRatio = 20

type policyLoss struct {
	compute.PolicyLoss
	dist                                       *distribution
	action, oldLogProb, advantage              *Buffer[float32]
	logRatio, ratio, actions, olds, advantages int // scratch areas
}

func (r *routine) policyLoss(op compute.PolicyLoss) func(*block) {
	l := &policyLoss{
		PolicyLoss: op, dist: r.distribution(op.Distribution),
		action: floats(op.Action), oldLogProb: floats(op.OldLogProb), advantage: floats(op.Advantage),
		logRatio: r.reserve(1), ratio: r.reserve(1), actions: r.reserve(op.Heads.Size()), olds: r.reserve(1), advantages: r.reserve(1),
	}
	return func(b *block) {
		gather(b.areas[l.actions], l.action.Data, b.rows, op.Heads.Size())
		s := l.dist.softmax(b, 1)
		spreads, peak := l.dist.gaussian(b)
		l.logProbs(b, s, spreads, peak)
		share, loss := 1/float32(r.rows), l.surrogate
		if op.Imitate {
			loss = l.likelihood
		}
		slopes := loss(b, share)
		if len(op.Heads.Discrete) > 0 {
			l.choiceGradients(b, s, slopes, share*op.EntropyWeight)
		}
		if op.Heads.Continuous > 0 {
			l.realGradients(b, spreads, slopes, share*op.EntropyWeight)
			b.stats[compute.EntropyStat] += float64(len(b.rows)) * (float64(op.Heads.Continuous)/2 - float64(peak))
		}
	}
}

// logProbs finds that of each row's action, and leaves it in the area of the ratios' logs.
func (l *policyLoss) logProbs(b *block, s softmax, spreads []float32, peak float32) {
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

// likelihood reports imitation's loss, and gives its slope in each log-probability.
func (l *policyLoss) likelihood(b *block, share float32) (slopes []float32) {
	slopes = b.areas[l.ratio][:len(b.rows)]
	for i := range slopes {
		loss := -b.areas[l.logRatio][i]
		slopes[i] = -share
		if l.Loss != 0 {
			b.areas[l.Loss][i*single] = loss
		}
		b.stats[compute.PolicyLossStat] += float64(loss)
	}
	return slopes
}

// surrogate does the same for PPO, from how much likelier each action is now than when it was taken.
func (l *policyLoss) surrogate(b *block, share float32) (slopes []float32) {
	logRatios, advantages := b.areas[l.logRatio][:len(b.rows)], gather(b.areas[l.advantages], l.advantage.Data, b.rows, 1)
	for i, old := range gather(b.areas[l.olds], l.oldLogProb.Data, b.rows, 1) {
		logRatios[i] -= old
		if logRatios[i] > maxLogRatio {
			logRatios[i] = maxLogRatio
		}
	}
	slopes = b.areas[l.ratio][:kernel.Pad(len(b.rows))]
	copy(slopes, logRatios)
	l.dist.kernels.Exp(slopes)
	slopes = slopes[:len(logRatios)]
	low, high, losses := 1-l.Clip, 1+l.Clip, b.areas[l.Loss]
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
		if len(losses) > 0 {
			losses[i*single] = -gain
		}
		kl += ratio - 1 - logRatios[i]
	}
	b.stats[compute.PolicyLossStat] += float64(loss)
	b.stats[compute.KLStat] += float64(kl)
	b.stats[compute.ClippedStat] += float64(clipped)
	return slopes
}

func (l *policyLoss) choiceGradients(b *block, s softmax, slopes []float32, bonus float32) {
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
	b.stats[compute.EntropyStat] += float64(entropies)
	b.stats[compute.ChoiceEntropyStat] += float64(entropies)
}

func (l *policyLoss) realGradients(b *block, spreads, slopes []float32, bonus float32) {
	size := l.Heads.Size()
	for i, slope := range slopes {
		at := i*l.dist.stride + l.dist.logits
		action, means, grad := b.areas[l.actions][i*size+len(l.Heads.Discrete):], b.areas[l.Out][at:], b.areas[l.Grad][at:]
		for j, spread := range spreads {
			z := (action[j] - means[j]) / spread
			grad[j] = slope * z / spread
			if !l.Imitate {
				b.gradient[l.LogStd.Offset+j] += slope*(z*z-1) - bonus
			}
		}
	}
}

func (r *routine) valueLoss(op compute.ValueLoss) func(*block) {
	targets, gathered := floats(op.Target), r.reserve(1)
	_, stride := r.shape(op.Out)
	return func(b *block) {
		slope, loss := 2*op.Weight/float32(r.rows), float32(0)
		out, grad, losses := b.areas[op.Out], b.areas[op.Grad], b.areas[op.Loss]
		for i, target := range gather(b.areas[gathered], targets.Data, b.rows, 1) {
			miss := out[i*stride] - target
			grad[i*stride] = slope * miss
			loss += miss * miss
			if len(losses) > 0 {
				losses[i*stride] = miss * miss
			}
		}
		b.stats[compute.ValueLossStat] += float64(loss)
	}
}
