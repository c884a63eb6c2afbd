package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// gru is a compiled compute.GRU. It takes one step of all a block's sequences at a time.
type gru struct {
	compute.GRU
	*executable
	size int
	// The scratch areas: the state before each row, its product with the weights, the two gates, and the candidate.
	before, product, gates, candidate compute.Tensor
}

// follows reports whether a row's state comes from the row before.
func (g *gru) follows(b *block, i int) bool {
	return i%g.window > 0 && uint32s(g.Continues).Data[b.rows[i]] != 0
}

// stepProduct is one step's rows of an area, times a matrix, added to the same rows of another.
func (g *gru) stepProduct(b *block, step int, to, from compute.Tensor, matrix []float32) kernel.Product {
	toStride, fromStride := g.strides[to], g.strides[from]
	sums := b.areas[to][step*toStride:]
	return kernel.Product{
		Rows: (len(b.rows) - step + g.window - 1) / g.window,
		A:    b.areas[from][step*fromStride:], ARow: g.window * fromStride, ADepth: 1, B: matrix, BRow: toStride,
		C: sums, CRow: g.window * toStride, Start: sums, StartRow: g.window * toStride,
	}
}

func (e *executable) gru(op compute.GRU) func(*block) {
	n := op.Weights.Rows
	g := &gru{
		GRU: op, executable: e, size: n,
		before: e.reserve(kernel.Pad(n)), product: e.reserve(kernel.Pad(3 * n)),
		gates: e.reserve(kernel.Pad(2 * n)), candidate: e.reserve(kernel.Pad(n)),
	}
	e.saved[op.Out] = g
	e.work += 2 * n * 3 * n
	params, state, zeros := floats(op.Params), floats(op.State), kernel.Aligned(kernel.Pad(3*n))
	return func(b *block) {
		for step := range min(g.window, len(b.rows)) {
			for i := step; i < len(b.rows); i += g.window {
				if g.follows(b, i) {
					copy(g.row(b, g.before, i), g.row(b, op.Out, i-1))
				} else {
					copy(g.row(b, g.before, i), state.Data[int(b.rows[i])*n:][:n])
				}
			}
			b.product = g.stepProduct(b, step, g.product, g.before, params.Data[op.Weights.Offset:])
			b.product.Columns, b.product.Depth = 3*n, n
			b.product.Start, b.product.StartRow = zeros, 0
			g.kernels.Gemm(&b.product)
			for i := step; i < len(b.rows); i += g.window {
				g.forward(b, i)
			}
		}
	}
}

// third gives an area's row from one of its thirds on. The kernels take whole blocks, and so read a little past it.
func (g *gru) third(b *block, area compute.Tensor, i, third int) []float32 {
	return b.areas[area][i*g.strides[area]+third*g.size:]
}

// forward finds a sigmoid as (1 + tanh(x/2))/2.
func (g *gru) forward(b *block, i int) {
	k, gates, candidate := g.kernels, g.row(b, g.gates, i), g.row(b, g.candidate, i)
	k.Combine(gates, g.row(b, g.In, i), g.row(b, g.product, i), 0.5, 0.5, 0)
	k.Tanh(gates)
	k.Combine(gates, gates, gates, 0.5, 0, 0.5)
	k.MulAdd(candidate, gates, g.third(b, g.product, i, 2), g.third(b, g.In, i, 2), noFloor)
	k.Tanh(candidate)
	out := g.row(b, g.Out, i)[:len(candidate)]
	k.Combine(out, g.row(b, g.before, i), candidate, 1, -1, 0)
	k.MulAdd(out, out, g.third(b, g.gates, i, 1), candidate, noFloor)
	clear(out[g.size:])
}

// gruGradients is the areas of a backward pass, each the gradient with respect to what it is named for.
type gruGradients struct{ out, in, product, before compute.Tensor }

func (e *executable) gruBackward(op compute.GRU, back compute.Backward) {
	g, n := e.saved[op.Out].(*gru), op.Weights.Rows
	transposed := e.transposed(op.Params, op.Weights, kernel.Pad(n))
	grads := gruGradients{
		out: back.OutGrad, in: back.InGrad, product: e.reserve(kernel.Pad(3 * n)), before: e.reserve(kernel.Pad(n)),
	}
	e.addStep(func(b *block) {
		for step := min(g.window, len(b.rows)) - 1; step >= 0; step-- {
			for i := step; i < len(b.rows); i += g.window {
				g.backward(b, i, &grads)
			}
			if step == 0 {
				break
			}
			b.product = g.stepProduct(b, step, grads.before, grads.product, e.weights(b, transposed))
			b.product.Columns, b.product.Depth = n, 3*n
			g.kernels.Gemm(&b.product)
			for i := step; i < len(b.rows); i += g.window {
				if g.follows(b, i) {
					e.kernels.Add(g.row(b, grads.out, i-1), g.row(b, grads.before, i))
				}
			}
		}
	})
	if !back.Frozen {
		e.sumProducts(op.Weights, g.before, grads.product)
	}
}

func (g *gru) backward(b *block, i int, grads *gruGradients) {
	n := g.size
	before, product := g.row(b, g.before, i), g.row(b, g.product, i)
	gates, candidates := g.row(b, g.gates, i), g.row(b, g.candidate, i)
	inGrad, productGrad := g.row(b, grads.in, i), g.row(b, grads.product, i)
	beforeGrad := g.row(b, grads.before, i)
	for j, outGrad := range g.row(b, grads.out, i)[:n] {
		reset, keep := gates[j], gates[n+j]
		candidateGrad := outGrad * (1 - keep) * (1 - candidates[j]*candidates[j])
		resetGrad := candidateGrad * product[2*n+j] * reset * (1 - reset)
		keepGrad := outGrad * (before[j] - candidates[j]) * keep * (1 - keep)
		inGrad[j], productGrad[j] = resetGrad, resetGrad
		inGrad[n+j], productGrad[n+j] = keepGrad, keepGrad
		inGrad[2*n+j], productGrad[2*n+j] = candidateGrad, candidateGrad*reset
		beforeGrad[j] = outGrad * keep
	}
}
