package graph

import "github.com/surefoot-rl/surefoot/internal/compute"

// Graph is what is wanted of some values: losses to minimise, means to report and results to store.
// These are computed in the order in which they were added. A value that none of them needs is not computed.
type Graph struct {
	// These are as in [compute.Program].
	Order          compute.Uint32s
	SequenceLength int

	results []result
}

type result struct {
	value  *Value
	isLoss bool
	lower  func(*lowering)
}

// Minimize adds the mean of a value over the rows to the loss. The value must be one number.
func (g *Graph) Minimize(loss *Value) {
	g.results = append(g.results, result{value: loss, isLoss: true, lower: func(l *lowering) {
		if l.watch != nil {
			l.operand(loss)
		}
		l.backward(loss, constant(compute.Operand{Constant: 1, PerRow: true}, 1))
	}})
}

// MinimizeFused adds a loss of x that one operation computes, together with its gradient with respect to x.
func (g *Graph) MinimizeFused(x *Value, loss func(x, grad compute.Tensor) compute.RowOp) {
	g.results = append(g.results, result{value: x, isLoss: true, lower: func(l *lowering) {
		in, grad := l.tensor(x), l.program.NewTensor(x.width)
		l.emit(loss(in, grad))
		l.backward(x, computed(grad, x.width))
	}})
}

// Report adds the mean of a value over the rows to one of the program's statistics. The value must be one number.
func (g *Graph) Report(x *Value, to compute.Stat) {
	g.results = append(g.results, result{value: x, lower: func(l *lowering) {
		l.program.Means = append(l.program.Means, compute.Mean{Of: l.tensor(x), To: to})
	}})
}

// Use gives a value to an operation that writes to buffers of data.
func (g *Graph) Use(x *Value, op func(x compute.Tensor) compute.RowOp) {
	g.results = append(g.results, result{value: x, lower: func(l *lowering) { l.emit(op(l.tensor(x))) }})
}

// Store writes a value to a buffer of data.
func (g *Graph) Store(x *Value, to compute.Floats) {
	g.Use(x, func(from compute.Tensor) compute.RowOp { return compute.Store{From: from, To: to} })
}

// Program derives the row operations. The caller adds the buffers for the gradient and the statistics.
func (g *Graph) Program() *compute.Program { return g.lower(nil) }
