package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

func (e *executable) dense(op compute.Dense) func(*block) {
	params, paramStride := floats(op.Params), op.Weights.Stride()
	inputs, inStride := e.shape(op.In)
	categories, indexStride := e.shape(op.Indices)
	outputs, stride := e.shape(op.Out)
	e.work += 2 * (inputs + categories + 1) * kernel.Pad(outputs)
	if op.Indices == 0 && op.Activation == compute.Linear && isNarrow(outputs, inputs) {
		return e.narrowDense(op)
	}
	epilogue := activations[op.Activation]
	multiply := func(b *block) { e.multiply(b, params.Data[op.Bias.Offset:]) }
	if e.rounds(op.Weights) {
		multiply = e.roundedProduct(op.In, op, false)
	}
	return func(b *block) {
		out, bias := b.areas[op.Out][:len(b.rows)*stride], params.Data[op.Bias.Offset:][:paramStride]
		b.product = kernel.Product{
			Rows: len(b.rows), Columns: outputs, Depth: inputs, A: b.areas[op.In], ARow: inStride, ADepth: 1,
			B: params.Data[op.Weights.Offset:], BRow: paramStride, C: out, CRow: stride, Start: bias,
			Epilogue: epilogue,
		}
		if op.Indices != 0 {
			table := params.Data[op.Embedding.Offset:][:op.Embedding.Rows*paramStride]
			for i := range b.rows {
				row := out[i*stride:][:paramStride]
				copy(row, bias)
				e.kernels.Gather(row, table, b.uint32s(op.Indices)[i*indexStride:][:categories])
			}
			b.product.Start, b.product.StartRow = out, stride
		}
		multiply(b)
		if op.Activation == compute.Tanh {
			e.kernels.Tanh(out)
		}
	}
}

// multiply does the block's product, even if that has no depth. anyRow is any finite numbers.
func (e *executable) multiply(b *block, anyRow []float32) {
	if p := &b.product; p.Depth == 0 { // a product that adds nothing still applies its epilogue
		p.A, p.ARow = zero, 0
		p.B, p.Depth = anyRow, 1
	}
	e.kernels.Gemm(&b.product)
}

var zero, one = []float32{0}, []float32{1}

// The epilogues for each activation, and for its derivative. tanh is a pass of its own.
var (
	activations = map[compute.Activation]kernel.Epilogue{compute.ReLU: kernel.ReLU}
	slopes      = map[compute.Activation]kernel.Epilogue{
		compute.Tanh: kernel.TimesTanhSlope, compute.ReLU: kernel.TimesReLUSlope,
	}
)

func (e *executable) denseBackward(op compute.Dense, back compute.Backward) {
	if !back.Frozen {
		e.sumRows(op.Bias, back.OutGrad)
		e.sumProducts(op.Weights, op.In, back.OutGrad)
		e.sumEmbedding(op, back.OutGrad)
	}
	if back.InGrad != 0 {
		e.addStep(e.inputGradient(op, back))
	}
}

// sumRows adds every row of an area to the gradient of a vector.
func (e *executable) sumRows(to compute.Matrix, grad compute.Tensor) {
	e.addSum(sum{to: to, reads: []compute.Tensor{grad}, add: func(b *block, _, _ int) {
		e.accumulate(b, to, len(b.rows), strided{one, 0}, strided{b.areas[grad], e.strides[grad]}, e.kernels.Gemm)
	}})
}

// sumProducts adds inᵀ grad to the gradient of a matrix.
func (e *executable) sumProducts(to compute.Matrix, in, grad compute.Tensor) {
	e.work += 2 * to.Rows * to.Stride()
	switch {
	case to.Rows == 0:
	case isNarrow(to.Columns, to.Rows):
		e.sumNarrowProducts(to, in, grad)
	case e.rounds(to):
		e.sumRoundedProducts(to, in, grad)
	default:
		e.addSum(sum{to: to, reads: []compute.Tensor{in, grad}, splits: true, add: func(b *block, first, end int) {
			x, g := strided{b.areas[in][first:], e.strides[in]}, strided{b.areas[grad], e.strides[grad]}
			e.accumulate(b, rowsOf(to, first, end), len(b.rows), x, g, e.kernels.Gemm)
		}})
	}
}

func rowsOf(m compute.Matrix, first, end int) compute.Matrix {
	return compute.Matrix{Offset: m.Offset + first*m.Stride(), Rows: end - first, Columns: m.Columns}
}

// accumulate adds xᵀ grad, over so many rows, to the gradient of a matrix. It takes a few rows at a time,
// so that a panel of grad stays in the nearest cache.
func (e *executable) accumulate(b *block, to compute.Matrix, rows int, x, grad strided, gemm func(*kernel.Product)) {
	sums, stride := b.gradient[to.Offset:], to.Stride()
	for at := 0; at < rows; at += blockRows {
		b.product = kernel.Product{
			Rows: to.Rows, Columns: to.Columns, Depth: min(blockRows, rows-at),
			A: x.values[at*x.step:], ARow: 1, ADepth: x.step, B: grad.values[at*grad.step:], BRow: grad.step,
			C: sums, CRow: stride, Start: sums, StartRow: stride,
		}
		gemm(&b.product)
	}
}

func (e *executable) sumEmbedding(op compute.Dense, grad compute.Tensor) {
	categories, indexStride := e.shape(op.Indices)
	if categories == 0 {
		return
	}
	table, stride := op.Embedding, op.Embedding.Stride()
	e.addSum(sum{to: table, reads: []compute.Tensor{op.Indices, grad}, add: func(b *block, _, _ int) {
		sums, indices := b.gradient[table.Offset:][:table.Rows*stride], b.uint32s(op.Indices)
		for i := range b.rows {
			e.kernels.Scatter(e.row(b, grad, i)[:stride], sums, indices[i*indexStride:][:categories])
		}
	}})
}

func (e *executable) inputGradient(op compute.Dense, back compute.Backward) func(*block) {
	inputs, inStride := e.shape(op.In)
	outputs, stride := e.shape(back.OutGrad)
	e.work += 2 * outputs * inStride
	if back.Below == compute.Linear && isNarrow(inputs, outputs) {
		return e.narrowInputGradient(op, back)
	}
	var multiply func(*block)
	if e.rounds(op.Weights) {
		multiply = e.roundedProduct(back.OutGrad, op, true)
	} else {
		transposed := e.transposed(op.Params, op.Weights, inStride)
		multiply = func(b *block) {
			b.product.B, b.product.BRow = e.weights(b, transposed), inStride
			e.kernels.Gemm(&b.product)
		}
	}
	zeros, epilogue := kernel.Aligned(inStride), slopes[back.Below]
	return func(b *block) {
		b.product = kernel.Product{
			Rows: len(b.rows), Columns: inputs, Depth: outputs, A: b.areas[back.OutGrad], ARow: stride, ADepth: 1,
			C: b.areas[back.InGrad], CRow: inStride, Start: zeros, Epilogue: epilogue, Aux: b.areas[op.In],
		}
		multiply(b)
	}
}

func (e *executable) parameter(op compute.Parameter) func(*block) {
	params := floats(op.Params)
	return func(b *block) {
		values := params.Data[op.Values.Offset:][:op.Values.Columns]
		for i := range b.rows {
			copy(e.row(b, op.Out, i), values)
		}
	}
}
