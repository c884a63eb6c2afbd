package cpu

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// staggerHidden leaves a gap after each row of a wide hidden layer, and of its gradient. Rows that
// are a large power of two apart compete for the same few places in the cache.
func (r *routine) staggerHidden() {
	activated := map[compute.Tensor]bool{}
	for _, op := range r.program.Rows {
		switch op := op.(type) {
		case compute.Dense:
			if activated[op.In] && r.scratch[op.In]%(8*kernel.Block) == 0 {
				r.scratch[op.In] += kernel.Block
			}
			activated[op.Out] = op.Layer.Activation != compute.Linear
		case compute.DenseGradient:
			if op.InGrad != 0 {
				r.scratch[op.InGrad] = r.scratch[op.In]
			}
		}
	}
}

func (r *routine) dense(op compute.Dense) func(*block) {
	params, layer := floats(op.Params), op.Layer
	inputs, inStride := r.shape(op.In)
	categories, codeStride := r.shape(op.Indices)
	outputs, stride := r.shape(op.Out)
	paramStride := layer.Weights.Stride()
	if op.Indices == 0 && layer.Activation == compute.Linear && isNarrow(outputs, inputs) {
		return r.narrowDense(op)
	}
	return func(b *block) {
		out, bias := b.areas[op.Out][:len(b.rows)*stride], params.Data[layer.Bias.Offset:][:paramStride]
		b.product = kernel.Product{
			Rows: len(b.rows), Columns: outputs, Depth: inputs, A: b.areas[op.In], ARow: inStride, ADepth: 1,
			B: params.Data[layer.Weights.Offset:], BRow: paramStride, C: out, CRow: stride, Start: bias,
		}
		if op.Indices != 0 {
			table := params.Data[layer.Embedding.Offset:][:layer.Embedding.Rows*paramStride]
			for i := range b.rows {
				row := out[i*stride:][:paramStride]
				copy(row, bias)
				r.kernels.Gather(row, table, b.codes(op.Indices)[i*codeStride:][:categories])
			}
			b.product.Start, b.product.StartRow = out, stride
		}
		r.activate(b, layer.Activation, out, bias)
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

func (r *routine) denseGradient(op compute.DenseGradient) func(*block) {
	layer := op.Layer
	inputs, inStride := r.shape(op.In)
	categories, codeStride := r.shape(op.Indices)
	_, stride := r.shape(op.OutGrad)
	paramStride := layer.Weights.Stride()
	var backward func(*block)
	if op.InGrad != 0 {
		backward = r.inputGradient(op)
	}
	if op.Frozen {
		return backward
	}
	accumulate := r.accumulate
	if isNarrow(layer.Weights.Columns, inputs) {
		accumulate = r.narrowGradient(layer.Weights)
	}
	return func(b *block) {
		r.accumulate(b, layer.Bias, len(b.rows), one, 0, b.areas[op.OutGrad], stride)
		if inputs > 0 {
			accumulate(b, layer.Weights, len(b.rows), b.areas[op.In], inStride, b.areas[op.OutGrad], stride)
		}
		if categories > 0 {
			table := b.gradient[layer.Embedding.Offset:][:layer.Embedding.Rows*paramStride]
			for i := range b.rows {
				r.kernels.Scatter(b.areas[op.OutGrad][i*stride:][:paramStride], table, b.codes(op.Indices)[i*codeStride:][:categories])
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

func (r *routine) inputGradient(op compute.DenseGradient) func(*block) {
	inputs, inStride := r.shape(op.In)
	outputs, stride := r.shape(op.OutGrad)
	if op.Below == compute.Linear && isNarrow(inputs, outputs) {
		return r.narrowInputGradient(op)
	}
	transposed, zeros := r.transposed(op.Params, op.Layer.Weights, inStride), kernel.Aligned(inStride)
	finish := slopes[op.Below]
	return func(b *block) {
		b.product = kernel.Product{
			Rows: len(b.rows), Columns: inputs, Depth: outputs, A: b.areas[op.OutGrad], ARow: stride, ADepth: 1,
			B: b.transposed[transposed], BRow: inStride, C: b.areas[op.InGrad], CRow: inStride, Start: zeros, Epilogue: finish, Aux: b.areas[op.In],
		}
		r.kernels.Gemm(&b.product)
	}
}
