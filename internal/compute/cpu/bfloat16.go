package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// The kernels for bfloat16 take two steps of a product's depth at once, so each factor is first rounded into pairs.

// rounds reports whether the products with a matrix are in bfloat16. A smaller one would gain too little.
func (e *executable) rounds(m compute.Matrix) bool {
	return e.bfloat16 != nil && min(m.Rows, m.Columns) >= 32
}

// roundedWeights derives a matrix, or its transpose, with each two rows rounded into one row of pairs.
func (e *executable) roundedWeights(buffer compute.Floats, m compute.Matrix, transpose bool) int {
	params := floats(buffer)
	depth, stride := m.Rows, m.Stride()
	source := func(*block) []float32 { return params.Data[m.Offset:] }
	if transpose {
		depth, stride = m.Columns, kernel.Pad(m.Rows)
		transposed := e.transposed(buffer, m, stride)
		source = func(b *block) []float32 { return e.weights(b, transposed) }
	}
	pairs := (depth + 1) / 2 // a row of zeros follows an odd one
	return e.derive(derived{key: [...]any{"rounded", params, m, transpose}, size: pairs * stride,
		make: func(b *block, to []float32) { e.bfloat16.PairRows(to, source(b), 2*pairs, stride) }})
}

// roundedProduct does the block's product, with a tensor for its A, and a layer's weights or their transpose for its B.
func (e *executable) roundedProduct(a compute.Tensor, op compute.Dense, transpose bool) func(*block) {
	weights, stride := e.roundedWeights(op.Params, op.Weights, transpose), op.Weights.Stride()
	if transpose {
		stride = kernel.Pad(op.Weights.Rows)
	}
	rounded := e.reserve(e.strides[a] / 2)
	return func(b *block) {
		e.bfloat16.PairColumns(b.areas[rounded], b.areas[a][:len(b.rows)*e.strides[a]])
		p := &b.product
		p.A, p.ARow = b.areas[rounded], e.strides[rounded]
		p.B, p.BRow = e.weights(b, weights), stride
		p.Depth = (p.Depth + 1) / 2
		e.bfloat16.Gemm(p)
	}
}

func (e *executable) sumRoundedProducts(to compute.Matrix, in, grad compute.Tensor) {
	inStride, gradStride := e.strides[in], e.strides[grad]
	inPairs, gradPairs := e.reserve(inStride/2), e.reserve(gradStride/2)
	e.addStep(func(b *block) {
		e.bfloat16.PairRows(b.areas[inPairs], b.areas[in], len(b.rows), inStride)
		e.bfloat16.PairRows(b.areas[gradPairs], b.areas[grad], len(b.rows), gradStride)
	})
	e.addSum(sum{to: to, reads: []compute.Tensor{inPairs, gradPairs}, splits: true, add: func(b *block, first, end int) {
		x, g := strided{b.areas[inPairs][first:], inStride}, strided{b.areas[gradPairs], gradStride}
		e.accumulate(b, rowsOf(to, first, end), (len(b.rows)+1)/2, x, g, e.bfloat16.Gemm)
	}})
}
