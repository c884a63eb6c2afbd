package cpu

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// normalized is the scratch areas that a compute.LayerNorm leaves for its backward pass.
type normalized struct {
	unit       compute.Tensor // the input, with a mean of 0 and a variance of 1
	inverseStd compute.Tensor
}

func (r *routine) layerNorm(op compute.LayerNorm) func(*block) {
	params := floats(op.Params)
	width, padded := op.Gain.Columns, op.Gain.Stride()
	saved := normalized{unit: r.reserve(padded), inverseStd: r.reserve(1)}
	r.shared[op.Out] = saved
	floor := float32(math.Inf(-1))
	if op.Activation == compute.ReLU {
		floor = 0
	}
	return func(b *block) {
		gain, bias := params.Data[op.Gain.Offset:][:padded], params.Data[op.Bias.Offset:][:padded]
		inverseStd := b.areas[saved.inverseStd]
		// Each pass goes over all the rows, so that one row's sums need not be waited for before the next begins.
		for i := range b.rows {
			x, unit := r.row(b, op.In, i)[:padded], r.row(b, saved.unit, i)
			sum, _ := r.kernels.SumAndDot(x, x)
			r.kernels.Combine(unit, x, x, 1, 0, -sum/float32(width))
			clear(unit[width:])
		}
		for i := range b.rows {
			unit := r.row(b, saved.unit, i)
			_, squares := r.kernels.SumAndDot(unit, unit)
			variance := float64(squares)/float64(width) + compute.LayerNormEpsilon
			inverseStd[i] = float32(math.Sqrt(variance) / variance) // which is NaN, and not 0, after an overflow
		}
		for i := range b.rows {
			unit := r.row(b, saved.unit, i)
			r.kernels.Combine(unit, unit, unit, inverseStd[i], 0, 0)
			r.kernels.MulAdd(r.row(b, op.Out, i)[:padded], unit, gain, bias, floor)
		}
		if op.Activation == compute.Tanh {
			r.kernels.Tanh(b.areas[op.Out][:len(b.rows)*r.scratch[op.Out]])
		}
	}
}

// layerNormGradient finds, with d = OutGrad * Gain, InGrad = (d - mean(d) - unit * mean(d * unit)) / std.
func (r *routine) layerNormGradient(op compute.LayerNorm, back compute.Backward) func(*block) {
	params, saved := floats(op.Params), r.shared[op.Out].(normalized)
	width, padded := op.Gain.Columns, op.Gain.Stride()
	zeros, noFloor := kernel.Aligned(padded), float32(math.Inf(-1))
	return func(b *block) {
		gain := params.Data[op.Gain.Offset:][:padded]
		for i := range b.rows {
			r.kernels.MulAdd(r.row(b, back.InGrad, i)[:padded], r.row(b, back.OutGrad, i), gain, zeros, noFloor)
		}
		for i := range b.rows {
			d, unit := r.row(b, back.InGrad, i)[:padded], r.row(b, saved.unit, i)
			sum, dot := r.kernels.SumAndDot(d, unit)
			inverseStd := b.areas[saved.inverseStd][i]
			perMean := -inverseStd / float32(width)
			r.kernels.Combine(d, d, unit, inverseStd, perMean*dot, perMean*sum)
			clear(d[width:])
		}
		if back.Frozen {
			return
		}
		gainGrad := b.gradient[op.Gain.Offset:][:padded]
		for i := range b.rows {
			r.kernels.MulAdd(gainGrad, r.row(b, back.OutGrad, i), r.row(b, saved.unit, i), gainGrad, noFloor)
		}
		r.accumulate(b, op.Bias, len(b.rows), one, 0, b.areas[back.OutGrad], r.scratch[back.OutGrad])
	}
}
