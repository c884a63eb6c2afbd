package cpu

import (
	"unsafe"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// codes views a tensor of classes as the integers that it holds.
func (b *block) codes(t compute.Tensor) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(&b.areas[t][0])), len(b.areas[t]))
}

func (r *routine) encode(op compute.Encode) func(*block) {
	from, mean, scale, in := floats(op.From), floats(op.Mean), floats(op.Scale), op.Inputs
	_, stride := r.shape(op.Floats)
	_, codeStride := r.shape(op.Codes)
	return func(b *block) {
		if op.Floats != 0 {
			// All rows are copied before any is read back, which a wide load would have to wait for.
			for i, row := range b.rows {
				raw, x := from.Data[int(row)*in.Size:][:in.Size], b.areas[op.Floats][i*stride:][:len(in.Floats)]
				if len(x) == len(raw) {
					copy(x, raw)
					continue
				}
				for j, at := range in.Floats {
					x[j] = raw[at]
				}
			}
			for i := range b.rows {
				r.kernels.Normalize(b.areas[op.Floats][i*stride:][:stride], mean.Data, scale.Data, op.Limit)
			}
		}
		if op.Codes != 0 {
			for i, row := range b.rows {
				raw, codes := from.Data[int(row)*in.Size:][:in.Size], b.codes(op.Codes)[i*codeStride:]
				for j, category := range in.Categories {
					codes[j] = uint32(int(raw[category.At]) + category.Shift)
				}
			}
		}
	}
}

func (r *routine) store(op compute.Store) func(*block) {
	to := floats(op.To)
	width, stride := r.shape(op.From)
	return func(b *block) {
		for i, row := range b.rows {
			copy(to.Data[int(row)*width:][:width], b.areas[op.From][i*stride:])
		}
	}
}

func (r *routine) load(op compute.Load) func(*block) {
	from := floats(op.From)
	width, stride := r.shape(op.To)
	return func(b *block) {
		for i, row := range b.rows {
			copy(b.areas[op.To][i*stride:], from.Data[int(row)*width:][:width])
		}
	}
}

func (r *routine) copy(op compute.Copy) func(*block) {
	_, fromStride := r.shape(op.From)
	_, toStride := r.shape(op.To)
	return func(b *block) {
		for i := range b.rows {
			from, to := b.areas[op.From][i*fromStride+op.FromAt:][:op.Width], b.areas[op.To][i*toStride+op.ToAt:][:op.Width]
			if !op.Add {
				copy(to, from)
				continue
			}
			for j, v := range from {
				to[j] += v
			}
		}
	}
}

func (r *routine) largest(op compute.Largest) func(*block) {
	to := floats(op.To)
	width, stride := r.shape(op.From)
	return func(b *block) {
		for i, row := range b.rows {
			size := float32(0)
			for _, v := range b.areas[op.From][i*stride:][:width] {
				size = max(size, v, -v)
			}
			to.Data[row] = size
		}
	}
}

func (r *routine) dense(op compute.Dense) func(*block) {
	params, layer := floats(op.Params), op.Layer
	inputs, inStride := r.shape(op.In)
	categories, codeStride := r.shape(op.Codes)
	outputs, stride := r.shape(op.Out)
	return func(b *block) {
		out, bias := b.areas[op.Out][:len(b.rows)*stride], params.Data[layer.Bias.Offset:][:stride]
		b.product = kernel.Product{
			Rows: len(b.rows), Columns: outputs, Depth: inputs, A: b.areas[op.In], ARow: inStride, ADepth: 1,
			B: params.Data[layer.Weights.Offset:], BRow: stride, C: out, CRow: stride, Start: bias,
		}
		if op.Codes != 0 {
			table := params.Data[layer.Table.Offset:][:layer.Table.Rows*stride]
			for i := range b.rows {
				row := out[i*stride:][:stride]
				copy(row, bias)
				r.kernels.Gather(row, table, b.codes(op.Codes)[i*codeStride:][:categories])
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
		b.product.Finish = kernel.ReLU
	}
	if r.kernels.Multiply(&b.product); activation == compute.Tanh {
		r.kernels.Tanh(out)
	}
}

// accumulate adds Aᵀ grad, over so many rows, to the gradient of a matrix.
func (r *routine) accumulate(b *block, to compute.Matrix, rows int, a []float32, aStride int, grad []float32) {
	sums, stride := b.gradient[to.Offset:], to.Stride()
	b.product = kernel.Product{
		Rows: to.Rows, Columns: to.Columns, Depth: rows, A: a, ARow: 1, ADepth: aStride,
		B: grad, BRow: stride, C: sums, CRow: stride, Start: sums, StartRow: stride,
	}
	r.kernels.Multiply(&b.product)
}

var zero, one = []float32{0}, []float32{1}

func (r *routine) denseGradient(op compute.DenseGradient) func(*block) {
	layer := op.Layer
	inputs, inStride := r.shape(op.In)
	categories, codeStride := r.shape(op.Codes)
	_, stride := r.shape(op.Out)
	var backward func(*block)
	if op.InGrad != 0 {
		backward = r.inputGradient(op)
	}
	if op.Frozen {
		return backward
	}
	return func(b *block) {
		r.accumulate(b, layer.Bias, len(b.rows), one, 0, b.areas[op.OutGrad])
		if inputs > 0 {
			r.accumulate(b, layer.Weights, len(b.rows), b.areas[op.In], inStride, b.areas[op.OutGrad])
		}
		if categories > 0 {
			table := b.gradient[layer.Table.Offset:][:layer.Table.Rows*stride]
			for i := range b.rows {
				r.kernels.Scatter(b.areas[op.OutGrad][i*stride:][:stride], table, b.codes(op.Codes)[i*codeStride:][:categories])
			}
		}
		if backward != nil {
			backward(b)
		}
	}
}

var slopes = map[compute.Activation]kernel.Finish{
	compute.Linear: kernel.Plain, compute.Tanh: kernel.TimesTanhSlope, compute.ReLU: kernel.TimesReLUSlope,
}

// transposed gives a matrix with its rows as columns, which is copied afresh for each run.
func (r *routine) transposed(buffer compute.Floats, m compute.Matrix) []float32 {
	params, rows, stride := floats(buffer), kernel.Pad(m.Rows), m.Stride()
	transposed := kernel.Aligned(stride * rows)
	const stripe = 64
	for first := 0; first < stride; first += stripe {
		r.prepare = append(r.prepare, func() {
			r.kernels.Transpose(transposed[first*rows:], params.Data[m.Offset+first:], rows, min(stripe, stride-first), rows, stride)
		})
	}
	return transposed
}

func (r *routine) inputGradient(op compute.DenseGradient) func(*block) {
	inputs, inStride := r.shape(op.In)
	outputs, stride := r.shape(op.Out)
	transposed, zeros := r.transposed(op.Params, op.Layer.Weights), kernel.Aligned(inStride)
	finish := slopes[op.Below]
	return func(b *block) {
		b.product = kernel.Product{
			Rows: len(b.rows), Columns: inputs, Depth: outputs, A: b.areas[op.OutGrad], ARow: stride, ADepth: 1,
			B: transposed, BRow: inStride, C: b.areas[op.InGrad], CRow: inStride, Start: zeros, Finish: finish, Aux: b.areas[op.In],
		}
		r.kernels.Multiply(&b.product)
	}
}
