package cpu

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// noFloor leaves the result of MulAdd as it is.
var noFloor = float32(math.Inf(-1))

// normalized is the scratch areas that a compute.LayerNorm leaves for its backward pass.
type normalized struct {
	unit       compute.Tensor // the input, with a mean of 0 and a variance of 1
	inverseStd compute.Tensor
}

func (e *executable) layerNorm(op compute.LayerNorm) func(*block) {
	params := floats(op.Params)
	width, padded := op.Gain.Columns, op.Gain.Stride()
	saved := normalized{unit: e.reserve(padded), inverseStd: e.reserve(1)}
	e.saved[op.Out] = saved
	floor := noFloor
	if op.Activation == compute.ReLU {
		floor = 0
	}
	return func(b *block) {
		gain, bias := params.Data[op.Gain.Offset:][:padded], params.Data[op.Bias.Offset:][:padded]
		inverseStd := b.areas[saved.inverseStd]
		// Each pass goes over all the rows, so that one row's sums need not be waited for before the next begins.
		for i := range b.rows {
			x, unit := e.row(b, op.In, i)[:padded], e.row(b, saved.unit, i)
			sum, _ := e.kernels.SumAndDot(x, x)
			e.kernels.Combine(unit, x, x, 1, 0, -sum/float32(width))
			clear(unit[width:])
		}
		for i := range b.rows {
			unit := e.row(b, saved.unit, i)
			_, squares := e.kernels.SumAndDot(unit, unit)
			variance := float64(squares)/float64(width) + compute.LayerNormEpsilon
			inverseStd[i] = float32(math.Sqrt(variance) / variance) // which is NaN, and not 0, after an overflow
		}
		for i := range b.rows {
			unit := e.row(b, saved.unit, i)
			e.kernels.Combine(unit, unit, unit, inverseStd[i], 0, 0)
			e.kernels.MulAdd(e.row(b, op.Out, i)[:padded], unit, gain, bias, floor)
		}
		if op.Activation == compute.Tanh {
			e.kernels.Tanh(b.areas[op.Out][:len(b.rows)*e.strides[op.Out]])
		}
	}
}

// layerNormBackward finds, with d = OutGrad * Gain, InGrad = (d - mean(d) - unit * mean(d * unit)) / std.
func (e *executable) layerNormBackward(op compute.LayerNorm, back compute.Backward) {
	params, saved := floats(op.Params), e.saved[op.Out].(normalized)
	width, padded := op.Gain.Columns, op.Gain.Stride()
	zeros := kernel.Aligned(padded)
	e.addStep(func(b *block) {
		gain := params.Data[op.Gain.Offset:][:padded]
		for i := range b.rows {
			e.kernels.MulAdd(e.row(b, back.InGrad, i)[:padded], e.row(b, back.OutGrad, i), gain, zeros, noFloor)
		}
		for i := range b.rows {
			d, unit := e.row(b, back.InGrad, i)[:padded], e.row(b, saved.unit, i)
			sum, dot := e.kernels.SumAndDot(d, unit)
			inverseStd := b.areas[saved.inverseStd][i]
			perMean := -inverseStd / float32(width)
			e.kernels.Combine(d, d, unit, inverseStd, perMean*dot, perMean*sum)
			clear(d[width:])
		}
	})
	if back.Frozen {
		return
	}
	e.addSum(sum{to: op.Gain, reads: []compute.Tensor{back.OutGrad, saved.unit}, add: func(b *block, _, _ int) {
		sums := b.gradient[op.Gain.Offset:][:padded]
		for i := range b.rows {
			e.kernels.MulAdd(sums, e.row(b, back.OutGrad, i), e.row(b, saved.unit, i), sums, noFloor)
		}
	}})
	e.sumRows(op.Bias, back.OutGrad)
}
