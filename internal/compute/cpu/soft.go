package cpu

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// single is the distance between the rows of a tensor of one value.
const single = kernel.Block

func exp(x float32) float32 { return float32(math.Exp(float64(x))) }

func (r *routine) squash(op compute.TanhNormal) func(*block) {
	draws, noises := floats(op.Draws), floats(op.Noise)
	_, stride := r.shape(op.Out)
	reals, actionStride := r.shape(op.Action)
	return func(b *block) {
		noise := float32(1)
		if noises != nil {
			noise = noises.Data[0]
		}
		for i, row := range b.rows {
			out, action, logProb := b.areas[op.Out][i*stride:], b.areas[op.Action][i*actionStride:], 0.0
			for j, z := range draws.Data[int(row)*reals:][:reals] {
				logStd := min(max(out[reals+j], op.Low), op.High)
				action[j] = out[j] + noise*exp(logStd)*z
				// This is log(1 - tanh²), which would otherwise round to log 0 near a bound.
				far := math.Abs(float64(action[j]))
				slope := 2 * (math.Ln2 - far - math.Log1p(math.Exp(-2*far)))
				logProb -= float64(z*z/2+logStd+halfLogTwoPi) + slope
			}
			b.areas[op.LogProb][i*single] = float32(logProb)
		}
		r.kernels.Tanh(b.areas[op.Action][:len(b.rows)*actionStride])
	}
}

func (r *routine) squashGradient(op compute.TanhNormalGradient) func(*block) {
	draws, params := floats(op.Draws), floats(op.Params)
	_, stride := r.shape(op.Out)
	reals, actionStride := r.shape(op.Action)
	return func(b *block) {
		share, temperature := 1/float32(r.rows), exp(params.Data[op.Log.Offset])
		for i, row := range b.rows {
			out, grad, logProb := b.areas[op.Out][i*stride:], b.areas[op.Grad][i*stride:], b.areas[op.LogProb][i*single]
			for j, z := range draws.Data[int(row)*reals:][:reals] {
				action, logStd := b.areas[op.Action][i*actionStride+j], out[reals+j]
				grad[j] = b.areas[op.ActionGrad][i*actionStride+j]*(1-action*action) + 2*share*temperature*action
				slope := grad[j]*exp(min(max(logStd, op.Low), op.High))*z - share*temperature
				if logStd < op.Low && slope > 0 || logStd > op.High && slope < 0 { // from past a bound it may only come back
					slope = 0
				}
				grad[reals+j] = slope
			}
			b.gradient[op.Log.Offset] -= share * (logProb + op.TargetEntropy)
			b.stats[compute.PolicyLossStat] += float64(temperature * logProb)
			b.stats[compute.EntropyStat] -= float64(logProb)
		}
	}
}

func (r *routine) softValueLoss(op compute.SoftQLoss) func(*block) {
	params, returns, discounts := floats(op.Params), floats(op.Return), floats(op.Discount)
	return func(b *block) {
		temperature := exp(params.Data[op.Log.Offset])
		for i, row := range b.rows {
			at := i * single
			next := min(b.areas[op.Next[0]][at], b.areas[op.Next[1]][at]) - temperature*b.areas[op.NextLogProb][at]
			target := returns.Data[row] + discounts.Data[row]*next
			for k, out := range op.Out {
				miss := b.areas[out][at] - target
				b.areas[op.Grad[k]][at] = miss / float32(r.rows)
				b.stats[compute.ValueLossStat] += float64(miss * miss / 2)
				b.stats[compute.ValueStat] += float64(b.areas[out][at] / 2)
			}
		}
	}
}

func (r *routine) lesserValueLoss(op compute.MinQLoss) func(*block) {
	return func(b *block) {
		for i := range b.rows {
			at, lesser := i*single, 0
			if b.areas[op.Out[1]][at] < b.areas[op.Out[0]][at] {
				lesser = 1
			}
			b.areas[op.Grad[lesser]][at], b.areas[op.Grad[1-lesser]][at] = -1/float32(r.rows), 0
			b.stats[compute.PolicyLossStat] -= float64(b.areas[op.Out[lesser]][at])
		}
	}
}
