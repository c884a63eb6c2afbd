package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// maxLogRatio keeps the ratio of an action that has become far likelier from overflowing.
const maxLogRatio = 20

type policyLoss struct {
	compute.PolicyLoss
	dist                          *distribution
	action, oldLogProb, advantage *Buffer[float32]
	logRatio, ratio               int // scratch areas
}

func (r *routine) policyLoss(op compute.PolicyLoss) func(*block) {
	l := &policyLoss{
		PolicyLoss: op, dist: r.distribution(op.Distribution),
		action: floats(op.Action), oldLogProb: floats(op.OldLogProb), advantage: floats(op.Advantage),
		logRatio: r.reserve(1), ratio: r.reserve(1),
	}
	return func(b *block) {
		s := l.dist.softmax(b, 1)
		spreads, peak := l.dist.gaussian(b)
		l.logProbs(b, s, spreads, peak)
		share, loss := 1/float32(r.rows), l.surrogate
		if op.Imitate {
			loss = l.likelihood
		}
		slopes := loss(b, share)
		if len(op.Heads.Choices) > 0 {
			l.choiceGradients(b, s, slopes, share*op.EntropyWeight)
		}
		if op.Heads.Reals > 0 {
			l.realGradients(b, spreads, slopes, share*op.EntropyWeight)
			b.stats[compute.EntropyStat] += float64(len(b.rows)) * (float64(op.Heads.Reals)/2 - float64(peak))
		}
	}
}

// logProbs finds that of each row's action, and leaves it in the area of the ratios' logs.
func (l *policyLoss) logProbs(b *block, s softmax, spreads []float32, peak float32) {
	size, choices := l.Heads.Size(), len(l.Heads.Choices)
	logProbs, out := b.areas[l.logRatio], b.areas[l.Out]
	at, choice := 0, 0
	for i, row := range b.rows {
		action, logProb := l.action.Data[int(row)*size:][:size], peak
		for c, options := range l.Heads.Choices {
			logProb += s.shifted[at+int(action[c])] - s.logTotal[choice]
			at, choice = at+options, choice+1
		}
		for j, spread := range spreads {
			z := (action[choices+j] - out[i*l.dist.stride+l.dist.logits+j]) / spread
			logProb -= z * z / 2
		}
		logProbs[i] = logProb
	}
}

// likelihood reports imitation's loss, and gives its slope in each log-probability.
func (l *policyLoss) likelihood(b *block, share float32) (slopes []float32) {
	slopes = b.areas[l.ratio][:len(b.rows)]
	for i := range slopes {
		loss := -b.areas[l.logRatio][i]
		if slopes[i] = -share; l.Loss != 0 {
			b.areas[l.Loss][i*single] = loss
		}
		b.stats[compute.PolicyLossStat] += float64(loss)
	}
	return slopes
}

// surrogate does the same for PPO, from how much likelier each action is now than when it was taken.
func (l *policyLoss) surrogate(b *block, share float32) (slopes []float32) {
	logRatios := b.areas[l.logRatio]
	for i, row := range b.rows {
		if logRatios[i] -= l.oldLogProb.Data[row]; logRatios[i] > maxLogRatio {
			logRatios[i] = maxLogRatio
		}
	}
	slopes = b.areas[l.ratio][:kernel.Pad(len(b.rows))]
	copy(slopes, logRatios)
	l.dist.kernels.Exp(slopes)
	slopes = slopes[:len(b.rows)]
	var loss, kl, clipped float32
	for i, ratio := range slopes {
		advantage := l.advantage.Data[b.rows[i]]
		gain := ratio * advantage
		slopes[i] = -gain * share
		if l.Clip > 0 && (ratio > 1+l.Clip || ratio < 1-l.Clip) {
			clipped++
			if held := min(max(ratio, 1-l.Clip), 1+l.Clip) * advantage; held < gain {
				gain, slopes[i] = held, 0
			}
		}
		if loss -= gain; l.Loss != 0 {
			b.areas[l.Loss][i*single] = -gain
		}
		kl += ratio - 1 - b.areas[l.logRatio][i]
	}
	b.stats[compute.PolicyLossStat] += float64(loss)
	b.stats[compute.KLStat] += float64(kl)
	b.stats[compute.ClippedStat] += float64(clipped)
	return slopes
}

func (l *policyLoss) choiceGradients(b *block, s softmax, slopes []float32, bonus float32) {
	size := l.Heads.Size()
	at, choice, entropies := 0, 0, float32(0)
	for i, slope := range slopes {
		action, grads := l.action.Data[int(b.rows[i])*size:], b.areas[l.Grad][i*l.dist.stride:]
		for c, options := range l.Heads.Choices {
			weight, shifted, grad := s.weight[at:at+options], s.shifted[at:at+options], grads[:options]
			perWeight, meanShifted := 1/s.total[choice], float32(0)
			for j, w := range weight {
				meanShifted += w * shifted[j]
			}
			meanShifted *= perWeight
			for j, w := range weight {
				grad[j] = w * perWeight * (bonus*(shifted[j]-meanShifted) - slope)
			}
			grad[int(action[c])] += slope
			entropies += s.logTotal[choice] - meanShifted
			at, choice, grads = at+options, choice+1, grads[options:]
		}
	}
	b.stats[compute.EntropyStat] += float64(entropies)
	b.stats[compute.ChoiceEntropyStat] += float64(entropies)
}

func (l *policyLoss) realGradients(b *block, spreads, slopes []float32, bonus float32) {
	size := l.Heads.Size()
	for i, slope := range slopes {
		at := i*l.dist.stride + l.dist.logits
		action, means, grad := l.action.Data[int(b.rows[i])*size+len(l.Heads.Choices):], b.areas[l.Out][at:], b.areas[l.Grad][at:]
		for j, spread := range spreads {
			z := (action[j] - means[j]) / spread
			if grad[j] = slope * z / spread; !l.Imitate {
				b.gradient[l.LogStd.Offset+j] += slope*(z*z-1) - bonus
			}
		}
	}
}

func (r *routine) valueLoss(op compute.ValueLoss) func(*block) {
	targets := floats(op.Target)
	_, stride := r.shape(op.Out)
	return func(b *block) {
		slope, loss := 2*op.Weight/float32(r.rows), float32(0)
		for i, row := range b.rows {
			miss := b.areas[op.Out][i*stride] - targets.Data[row]
			b.areas[op.Grad][i*stride] = slope * miss
			if loss += miss * miss; op.Loss != 0 {
				b.areas[op.Loss][i*stride] = miss * miss
			}
		}
		b.stats[compute.ValueLossStat] += float64(loss)
	}
}
