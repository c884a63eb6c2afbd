package cpu

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// A value, or a few logits, fill little of a vector. Their products here run along the depth instead.

// isNarrow reports whether that is the faster way. A dot product costs about eight multiply-adds to sum up.
func isNarrow(columns, depth int) bool {
	return columns <= kernel.Block/2 && columns*(kernel.Pad(depth)/kernel.Block+8) < depth
}

func (r *routine) narrowDense(op compute.Dense) func(*block) {
	inputs, inStride := r.shape(op.In)
	outputs, stride := r.shape(op.Out)
	params, transposed := floats(op.Params), r.transposed(op.Params, op.Weights, inStride)
	return func(b *block) {
		b.product = kernel.Product{
			Rows: len(b.rows), Columns: outputs, Depth: inputs, A: b.areas[op.In], ARow: inStride,
			B: b.transposed[transposed], BRow: inStride, C: b.areas[op.Out], CRow: stride, Start: params.Data[op.Bias.Offset:],
		}
		r.kernels.Dots(&b.product)
	}
}

func (r *routine) narrowInputGradient(op compute.Dense, back compute.Backward) func(*block) {
	inputs, inStride := r.shape(op.In)
	outputs, stride := r.shape(back.OutGrad)
	params, zeros := floats(op.Params), make([]float32, inputs)
	return func(b *block) {
		b.product = kernel.Product{
			Rows: len(b.rows), Columns: inputs, Depth: outputs, A: b.areas[back.OutGrad], ARow: stride,
			B: params.Data[op.Weights.Offset:], BRow: op.Weights.Stride(), C: b.areas[back.InGrad], CRow: inStride, Start: zeros,
		}
		r.kernels.Dots(&b.product)
	}
}

// narrowGradient is accumulate for a matrix whose gradient is summed on its side, in its own place, until rightGradients.
func (r *routine) narrowGradient(m compute.Matrix) func(b *block, to compute.Matrix, rows int, a []float32, aStride int, grad []float32, gradStride int) {
	if !slices.Contains(r.sideways, m) {
		r.sideways, r.spare = append(r.sideways, m), room(r.spare, max(len(r.spare), m.Columns*kernel.Pad(m.Rows)))
	}
	return func(b *block, to compute.Matrix, rows int, a []float32, aStride int, grad []float32, gradStride int) {
		r.accumulate(b, compute.Matrix{Offset: to.Offset, Rows: to.Columns, Columns: to.Rows}, rows, grad, gradStride, a, aStride)
	}
}

func (r *routine) rightGradients() {
	for _, m := range r.sideways {
		gradient, length := floats(r.program.Gradient).Data[m.Offset:], kernel.Pad(m.Rows)
		clear(gradient[:copy(r.spare[:m.Columns*length], gradient)])
		for column := range m.Columns {
			for row, v := range r.spare[column*length:][:m.Rows] {
				gradient[row*m.Stride()+column] = v
			}
		}
	}
}
