package cpu

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

func (r *routine) dense(op compute.Dense) func(*block) {
	params := floats(op.Params)
	inputs, inStride := r.shape(op.In)
	categories, codeStride := r.shape(op.Indices)
	outputs, stride := r.shape(op.Out)
	paramStride := op.Weights.Stride()
	if op.Indices == 0 && op.Activation == compute.Linear && isNarrow(outputs, inputs) {
		return r.narrowDense(op)
	}
	return func(b *block) {
		out, bias := b.areas[op.Out][:len(b.rows)*stride], params.Data[op.Bias.Offset:][:paramStride]
		b.product = kernel.Product{
			Rows: len(b.rows), Columns: outputs, Depth: inputs, A: b.areas[op.In], ARow: inStride, ADepth: 1,
			B: params.Data[op.Weights.Offset:], BRow: paramStride, C: out, CRow: stride, Start: bias,
		}
		if op.Indices != 0 {
			table := params.Data[op.Embedding.Offset:][:op.Embedding.Rows*paramStride]
			for i := range b.rows {
				row := out[i*stride:][:paramStride]
				copy(row, bias)
				r.kernels.Gather(row, table, b.codes(op.Indices)[i*codeStride:][:categories])
			}
			b.product.Start, b.product.StartRow = out, stride
		}
		r.activate(b, op.Activation, out, bias)
	}
}

// activate takes the block's product, which gives out, through an activation. anyRow is any finite numbers.
func (r *routine) activate(b *block, activation compute.Activation, out, anyRow []float32) {
	if b.product.Depth == 0 { // a product that adds nothing still applies the activation
		b.product.A, b.product.ARow, b.product.Depth, b.product.B = zero, 0, 1, anyRow
	}
	if activation == compute.ReLU {
		b.product.Epilogue = kernel.ReLU
	}
	r.kernels.Gemm(&b.product)
	if activation == compute.Tanh {
		r.kernels.Tanh(out)
	}
}

// accumulate adds Aᵀ grad, over so many rows, to the gradient of a matrix.
func (r *routine) accumulate(b *block, to compute.Matrix, rows int, a []float32, aStride int, grad []float32, gradStride int) {
	sums, stride := b.gradient[to.Offset:], to.Stride()
	b.product = kernel.Product{
		Rows: to.Rows, Columns: to.Columns, Depth: rows, A: a, ARow: 1, ADepth: aStride,
		B: grad, BRow: gradStride, C: sums, CRow: stride, Start: sums, StartRow: stride,
	}
	r.kernels.Gemm(&b.product)
}

var zero, one = []float32{0}, []float32{1}

func (r *routine) denseGradient(op compute.Dense, back compute.Backward) func(*block) {
	inputs, inStride := r.shape(op.In)
	categories, codeStride := r.shape(op.Indices)
	_, stride := r.shape(back.OutGrad)
	paramStride := op.Weights.Stride()
	var backward func(*block)
	if back.InGrad != 0 {
		backward = r.inputGradient(op, back)
	}
	if back.Frozen {
		return backward
	}
	accumulate := r.accumulate
	if isNarrow(op.Weights.Columns, inputs) {
		accumulate = r.narrowGradient(op.Weights)
	}
	return func(b *block) {
		r.accumulate(b, op.Bias, len(b.rows), one, 0, b.areas[back.OutGrad], stride)
		if inputs > 0 {
			accumulate(b, op.Weights, len(b.rows), b.areas[op.In], inStride, b.areas[back.OutGrad], stride)
		}
		if categories > 0 {
			table := b.gradient[op.Embedding.Offset:][:op.Embedding.Rows*paramStride]
			for i := range b.rows {
				r.kernels.Scatter(b.areas[back.OutGrad][i*stride:][:paramStride], table, b.codes(op.Indices)[i*codeStride:][:categories])
			}
		}
		if backward != nil {
			backward(b)
		}
	}
}

var slopes = map[compute.Activation]kernel.Epilogue{
	compute.Linear: kernel.Plain, compute.Tanh: kernel.TimesTanhSlope, compute.ReLU: kernel.TimesReLUSlope,
}

// placed is a matrix in a buffer, and the distance between the rows of its transpose.
type placed struct {
	in *Buffer[float32]
	compute.Matrix
	apart int
}

// transposed says which of a block's transposes is that of a matrix.
func (r *routine) transposed(buffer compute.Floats, m compute.Matrix, apart int) int {
	p := placed{floats(buffer), m, apart}
	if !slices.Contains(r.transposes, p) {
		r.transposes = append(r.transposes, p)
	}
	return slices.Index(r.transposes, p)
}

func (r *routine) inputGradient(op compute.Dense, back compute.Backward) func(*block) {
	inputs, inStride := r.shape(op.In)
	outputs, stride := r.shape(back.OutGrad)
	if back.Below == compute.Linear && isNarrow(inputs, outputs) {
		return r.narrowInputGradient(op, back)
	}
	transposed, zeros := r.transposed(op.Params, op.Weights, inStride), kernel.Aligned(inStride)
	finish := slopes[back.Below]
	return func(b *block) {
		b.product = kernel.Product{
			Rows: len(b.rows), Columns: inputs, Depth: outputs, A: b.areas[back.OutGrad], ARow: stride, ADepth: 1,
			B: b.transposed[transposed], BRow: inStride, C: b.areas[back.InGrad], CRow: inStride, Start: zeros, Epilogue: finish, Aux: b.areas[op.In],
		}
		r.kernels.Gemm(&b.product)
	}
}

func (r *routine) parameter(op compute.Parameter) func(*block) {
	params := floats(op.Params)
	return func(b *block) {
		values := params.Data[op.Values.Offset:][:op.Values.Columns]
		for i := range b.rows {
			copy(r.row(b, op.Out, i), values)
		}
	}
}

func (r *routine) parameterGradient(op compute.Parameter, back compute.Backward) func(*block) {
	_, stride := r.shape(back.OutGrad)
	return func(b *block) { r.accumulate(b, op.Values, len(b.rows), one, 0, b.areas[back.OutGrad], stride) }
}
