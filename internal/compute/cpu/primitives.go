package cpu

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// operand is a compiled compute.Operand. Value j of row i is at at + i*rowStep + j*columnStep in its area.
type operand struct {
	compute.Operand
	area                compute.Tensor
	rowStep, columnStep int
}

func (e *executable) operand(o compute.Operand) operand {
	if o.Tensor == 0 {
		return operand{Operand: o, area: e.reserve(1)}
	}
	compiled := operand{Operand: o, area: o.Tensor, rowStep: e.strides[o.Tensor], columnStep: 1}
	if o.Broadcast {
		compiled.columnStep = 0
	}
	return compiled
}

// values gives a block's values, from the operand's first on.
func (e *executable) values(b *block, o *operand) []float32 {
	values := b.areas[o.area][o.At:]
	if o.Tensor == 0 {
		values[0] = o.Constant
		if o.PerRow {
			values[0] /= float32(e.rows)
		}
	}
	return values
}

// strided is values that lie a step apart.
type strided struct {
	values []float32
	step   int
}

func (s strided) at(i int) float32 { return s.values[i*s.step] }

func (s strided) set(i int, v float32) { s.values[i*s.step] = v }

func (e *executable) primitive(op compute.Primitive) func(*block) {
	switch {
	case op.Segments != nil:
		return e.segmented(op)
	case op.Function == compute.OpExp:
		return e.vectorized(op, e.kernels.Exp)
	case op.Function == compute.OpLog:
		return e.vectorized(op, e.kernels.Log)
	case op.Function == compute.OpTanh:
		return e.vectorized(op, e.kernels.Tanh)
	}
	return e.elementwise(op)
}

// vectorized runs a kernel that works in place, on a copy of the rows that has no padding.
func (e *executable) vectorized(op compute.Primitive, apply func([]float32)) func(*block) {
	packed := compute.Operand{Tensor: e.reserve(op.Width)}
	pack := e.elementwise(compute.Primitive{A: op.A, Out: packed, Width: op.Width})
	unpack := e.elementwise(compute.Primitive{A: packed, Out: op.Out, Width: op.Width})
	return func(b *block) {
		pack(b)
		apply(b.areas[packed.Tensor][:kernel.Pad(len(b.rows)*op.Width)])
		unpack(b)
	}
}

// elementwise goes through a block in loops that are as long as can be: one for all of it,
// one for each column, or one for each row.
func (e *executable) elementwise(op compute.Primitive) func(*block) {
	out, x, y := e.operand(op.Out), e.operand(op.A), e.operand(op.B)
	isFlat := func(o operand) bool { return o.rowStep == op.Width*o.columnStep }
	flat := isFlat(out) && isFlat(x) && isFlat(y)
	return func(b *block) {
		outs, xs, ys := e.values(b, &out), e.values(b, &x), e.values(b, &y)
		switch rows := len(b.rows); {
		case flat:
			apply(op.Function, rows*op.Width, strided{outs, 1}, strided{xs, x.columnStep}, strided{ys, y.columnStep})
		case op.Width < min(rows, 8):
			for j := range op.Width {
				apply(op.Function, rows, out.column(outs, j), x.column(xs, j), y.column(ys, j))
			}
		default:
			for i := range rows {
				apply(op.Function, op.Width, out.row(outs, i), x.row(xs, i), y.row(ys, i))
			}
		}
	}
}

func (o *operand) row(values []float32, i int) strided {
	return strided{values[i*o.rowStep:], o.columnStep}
}

func (o *operand) column(values []float32, j int) strided {
	return strided{values[j*o.columnStep:], o.rowStep}
}

func apply(f compute.Function, n int, out, x, y strided) {
	adjacent := out.step == 1 && x.step == 1
	switch {
	case f == compute.OpCopy && adjacent:
		copy(out.values[:n], x.values)
	case f == compute.OpAdd && adjacent && y.step == 1:
		sums, others := out.values[:n], y.values[:n]
		for i, v := range x.values[:n] {
			sums[i] = v + others[i]
		}
	case f == compute.OpCopy:
		each(n, out, x, y, func(a, _ float32) float32 { return a })
	case f == compute.OpAdd:
		each(n, out, x, y, func(a, b float32) float32 { return a + b })
	case f == compute.OpSub:
		each(n, out, x, y, func(a, b float32) float32 { return a - b })
	case f == compute.OpMul:
		each(n, out, x, y, func(a, b float32) float32 { return a * b })
	case f == compute.OpDiv:
		each(n, out, x, y, func(a, b float32) float32 { return a / b })
	case f == compute.OpMin:
		each(n, out, x, y, func(a, b float32) float32 { return min(a, b) })
	case f == compute.OpMax:
		each(n, out, x, y, func(a, b float32) float32 { return max(a, b) })
	case f == compute.OpLess:
		each(n, out, x, y, func(a, b float32) float32 { return keepIf(a < b, 1) })
	case f == compute.OpGate:
		each(n, out, x, y, func(a, b float32) float32 { return keepIf(b > 0, a) })
	}
}

// each is small enough to be inlined, with its function, into each case of apply.
func each(n int, out, x, y strided, f func(a, b float32) float32) {
	for i := range n {
		out.values[i*out.step] = f(x.values[i*x.step], y.values[i*y.step])
	}
}

// keepIf gives v or 0. It goes through the bits so that it compiles to no branch, which would often be mispredicted.
func keepIf(condition bool, v float32) float32 {
	bits := math.Float32bits(v)
	if !condition {
		bits = 0
	}
	return math.Float32frombits(bits)
}
