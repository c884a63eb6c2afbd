package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// recurrence is a compiled compute.GRU. It takes one step of all a block's windows at a time.
type recurrence struct {
	compute.GRU
	*routine
	size, window int
	// The scratch areas: the memory before each row, its product with the weights, the two gates, and the candidate.
	before, product, gates, fresh compute.Tensor
}

func (r *routine) recurrence(op compute.GRU) *recurrence {
	if known, ok := r.shared[op.Out].(*recurrence); ok {
		return known
	}
	n := op.Weights.Rows
	g := &recurrence{
		GRU: op, routine: r, size: n, window: r.window,
		before: r.reserve(kernel.Pad(n)), product: r.reserve(kernel.Pad(3 * n)), gates: r.reserve(kernel.Pad(2 * n)), fresh: r.reserve(kernel.Pad(n)),
	}
	r.shared[op.Out] = g
	return g
}

// follows reports whether a row's memory comes from the row before.
func (g *recurrence) follows(b *block, i int) bool {
	return i%g.window > 0 && words(g.Continues).Data[b.rows[i]] != 0
}

// multiply takes one step's rows of an area, times a matrix, into another.
func (g *recurrence) multiply(b *block, step int, to compute.Tensor, columns int, from compute.Tensor, depth int, matrix, start []float32, startRow int) {
	b.product = kernel.Product{
		Rows: (len(b.rows) - step + g.window - 1) / g.window, Columns: columns, Depth: depth,
		A: b.areas[from][step*g.scratch[from]:], ARow: g.window * g.scratch[from], ADepth: 1, B: matrix, BRow: g.scratch[to],
		C: b.areas[to][step*g.scratch[to]:], CRow: g.window * g.scratch[to], Start: start, StartRow: startRow,
	}
	g.kernels.Gemm(&b.product)
}

func (r *routine) recur(op compute.GRU) func(*block) {
	g := r.recurrence(op)
	params, memory, n, zeros := floats(op.Params), floats(op.State), g.size, kernel.Aligned(kernel.Pad(3*g.size))
	return func(b *block) {
		for step := range min(g.window, len(b.rows)) {
			for i := step; i < len(b.rows); i += g.window {
				if g.follows(b, i) {
					copy(g.row(b, g.before, i), g.row(b, op.Out, i-1))
				} else {
					copy(g.row(b, g.before, i), memory.Data[int(b.rows[i])*n:][:n])
				}
			}
			g.multiply(b, step, g.product, 3*n, g.before, n, params.Data[op.Weights.Offset:], zeros, 0)
			for i := step; i < len(b.rows); i += g.window {
				g.advance(b, i)
			}
		}
	}
}

// advance finds a sigmoid as (1 + tanh(x/2))/2.
func (g *recurrence) advance(b *block, i int) {
	n := g.size
	given, product, gates, fresh := g.row(b, g.In, i), g.row(b, g.product, i), g.row(b, g.gates, i), g.row(b, g.fresh, i)
	for j, u := range product[:2*n] {
		gates[j] = (given[j] + u) / 2
	}
	g.kernels.Tanh(gates)
	for j, t := range gates[:2*n] {
		gates[j] = (1 + t) / 2
	}
	for j, reset := range gates[:n] {
		fresh[j] = given[2*n+j] + reset*product[2*n+j]
	}
	g.kernels.Tanh(fresh)
	before, out := g.row(b, g.before, i), g.row(b, g.Out, i)
	for j, keep := range gates[n : 2*n] {
		out[j] = fresh[j] + keep*(before[j]-fresh[j])
	}
}

func (r *routine) recurGradient(op compute.GRU, back compute.Backward) func(*block) {
	g := r.recurrence(op)
	n, transposed := g.size, r.transposed(op.Params, op.Weights, kernel.Pad(op.Weights.Rows))
	productGrad, beforeGrad := r.reserve(kernel.Pad(3*n)), r.reserve(kernel.Pad(n))
	return func(b *block) {
		for step := min(g.window, len(b.rows)) - 1; step >= 0; step-- {
			for i := step; i < len(b.rows); i += g.window {
				g.retreat(b, i, g.row(b, back.OutGrad, i), g.row(b, back.InGrad, i), g.row(b, productGrad, i), g.row(b, beforeGrad, i))
			}
			if step == 0 {
				break
			}
			stride := g.scratch[beforeGrad]
			g.multiply(b, step, beforeGrad, n, productGrad, 3*n, b.transposed[transposed], b.areas[beforeGrad][step*stride:], g.window*stride)
			for i := step; i < len(b.rows); i += g.window {
				if g.follows(b, i) {
					r.kernels.Add(g.row(b, back.OutGrad, i-1), g.row(b, beforeGrad, i))
				}
			}
		}
		if !back.Frozen {
			r.accumulate(b, op.Weights, len(b.rows), b.areas[g.before], g.scratch[g.before], b.areas[productGrad], op.Weights.Stride())
		}
	}
}

func (g *recurrence) retreat(b *block, i int, outGrad, gatesGrad, productGrad, beforeGrad []float32) {
	n := g.size
	before, product, gates, fresh := g.row(b, g.before, i), g.row(b, g.product, i), g.row(b, g.gates, i), g.row(b, g.fresh, i)
	for j, slope := range outGrad[:n] {
		reset, keep := gates[j], gates[n+j]
		freshGrad := slope * (1 - keep) * (1 - fresh[j]*fresh[j])
		resetGrad, keepGrad := freshGrad*product[2*n+j]*reset*(1-reset), slope*(before[j]-fresh[j])*keep*(1-keep)
		gatesGrad[j], gatesGrad[n+j], gatesGrad[2*n+j] = resetGrad, keepGrad, freshGrad
		productGrad[j], productGrad[n+j], productGrad[2*n+j] = resetGrad, keepGrad, freshGrad*reset
		beforeGrad[j] = slope * keep
	}
}
