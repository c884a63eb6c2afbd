package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// A value, or a few logits, fill little of a vector. Their products here run along the depth instead.

// isNarrow reports whether that is the faster way. A dot product costs about eight multiply-adds to sum up.
func isNarrow(columns, depth int) bool {
	return columns <= kernel.Block/2 && columns*(kernel.Pad(depth)/kernel.Block+8) < depth
}

func (e *executable) narrowDense(op compute.Dense) func(*block) {
	inputs, inStride := e.shape(op.In)
	outputs, stride := e.shape(op.Out)
	params, transposed := floats(op.Params), e.transposed(op.Params, op.Weights, inStride)
	return func(b *block) {
		b.product = kernel.Product{
			Rows: len(b.rows), Columns: outputs, Depth: inputs, A: b.areas[op.In], ARow: inStride,
			B: e.weights(b, transposed), BRow: inStride,
			C: b.areas[op.Out], CRow: stride, Start: params.Data[op.Bias.Offset:],
		}
		e.kernels.Dots(&b.product)
	}
}

func (e *executable) narrowInputGradient(op compute.Dense, back compute.Backward) func(*block) {
	inputs, inStride := e.shape(op.In)
	outputs, stride := e.shape(back.OutGrad)
	params, zeros := floats(op.Params), make([]float32, inputs)
	return func(b *block) {
		b.product = kernel.Product{
			Rows: len(b.rows), Columns: inputs, Depth: outputs, A: b.areas[back.OutGrad], ARow: stride,
			B: params.Data[op.Weights.Offset:], BRow: op.Weights.Stride(),
			C: b.areas[back.InGrad], CRow: inStride, Start: zeros,
		}
		e.kernels.Dots(&b.product)
	}
}

// sumNarrowProducts sums the gradient's transpose, whose rows are long.
func (e *executable) sumNarrowProducts(to compute.Matrix, in, grad compute.Tensor) {
	transpose := compute.Matrix{Offset: to.Offset, Rows: to.Columns, Columns: to.Rows}
	e.addSum(sum{to: to, reads: []compute.Tensor{in, grad}, transposed: true, add: func(b *block, _, _ int) {
		x, g := strided{b.areas[in], e.strides[in]}, strided{b.areas[grad], e.strides[grad]}
		e.accumulate(b, transpose, len(b.rows), g, x, e.kernels.Gemm)
	}})
}
