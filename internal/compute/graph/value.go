// Package graph states a computation once, as values that are made from other values, and derives from that
// the program that a device runs: the forward pass, the backward pass, and the fusing of activations into layers.
//
// A [Value] is one row's worth of numbers. A loss is written for one row, as a paper writes it, and is averaged
// over the rows of each run:
//
//	g.Minimize(value.Sub(target).Square())
//
// Each operation states its forward pass and its derivative together, in one function.
package graph

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// Value is a node of a graph. It never changes once it is in use.
type Value struct {
	width  int
	inputs []*Value
	// lower adds the operations that compute it to a program.
	lower func(*lowering) compute.Operand
	// derive turns the gradient with respect to the value into those with respect to its inputs.
	derive func(grad *Value) []*Value
	// learns means that a gradient with respect to it can reach a parameter.
	learns bool

	constant   *compute.Operand   // if it is one
	layer      *Layer             // if it is a layer's output
	activation compute.Activation // if it is that activation of its input
	name       string
}

// Width is how many numbers the value has in each row.
func (x *Value) Width() int { return x.width }

// Named gives the value a name for messages, such as "the policy's loss". [Trace] looks at those that have one.
func (x *Value) Named(name string) *Value {
	x.name = name
	return x
}

// differentiable gives a new value its derivative.
func (x *Value) differentiable(derive func(grad *Value) []*Value) *Value {
	x.derive = derive
	x.learns = slices.ContainsFunc(x.inputs, func(in *Value) bool { return in.learns })
	return x
}

// Const is the same number in every row.
func Const(c float64) *Value { return constant(compute.Operand{Constant: float32(c)}, 1) }

func constant(c compute.Operand, width int) *Value {
	return &Value{width: width, constant: &c, lower: func(*lowering) compute.Operand { return c }}
}

// Input is the result of an operation that reads data, which read makes for a given tensor.
func Input(width int, read func(to compute.Tensor) compute.RowOp) *Value {
	return &Value{width: width, lower: func(l *lowering) compute.Operand {
		to := l.program.NewTensor(width)
		l.emit(read(to))
		return compute.Operand{Tensor: to}
	}}
}

// Load reads a buffer of data that has so many numbers for each row.
func Load(from compute.Floats, width int) *Value {
	return Input(width, func(to compute.Tensor) compute.RowOp { return compute.Load{From: from, To: to} })
}

// StopGradient is x, as a value that the loss treats as given.
func (x *Value) StopGradient() *Value {
	return &Value{width: x.width, inputs: []*Value{x}, lower: func(l *lowering) compute.Operand { return l.operand(x) }}
}

// Slice is some of x's numbers. It copies nothing.
func (x *Value) Slice(first, width int) *Value {
	if width == x.width {
		return x
	}
	part := &Value{width: width, inputs: []*Value{x}, lower: func(l *lowering) compute.Operand {
		whole := l.operand(x)
		if whole.Tensor != 0 {
			whole.At += first
		}
		return whole
	}}
	return part.differentiable(func(grad *Value) []*Value {
		before, after := constant(compute.Operand{}, first), constant(compute.Operand{}, x.width-first-width)
		return []*Value{Concat(before, grad, after)}
	})
}

// Concat puts values end to end.
func Concat(parts ...*Value) *Value {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part *Value) bool { return part.width == 0 })
	if len(parts) == 1 {
		return parts[0]
	}
	whole := &Value{inputs: parts}
	starts := make([]int, len(parts))
	for i, part := range parts {
		starts[i] = whole.width
		whole.width += part.width
	}
	whole.lower = func(l *lowering) compute.Operand {
		to := l.program.NewTensor(whole.width)
		for i, part := range parts {
			out := compute.Operand{Tensor: to, At: starts[i]}
			l.emit(compute.Primitive{Function: compute.OpCopy, A: l.operand(part), Out: out, Width: part.width})
		}
		return compute.Operand{Tensor: to}
	}
	return whole.differentiable(func(grad *Value) (grads []*Value) {
		for i, part := range parts {
			grads = append(grads, grad.Slice(starts[i], part.width))
		}
		return grads
	})
}

// Layer is an operation with parameters, whose backward pass each device has by hand.
type Layer struct {
	Op    compute.Layer
	Width int
	// In and Indices may be nil. Only In gets a gradient.
	In, Indices *Value
	// Frozen means that the parameters get none.
	Frozen bool
}

// Apply gives a layer's output.
func Apply(layer Layer) *Value {
	out := &Value{width: layer.Width, layer: &layer, learns: !layer.Frozen}
	if layer.In != nil {
		out.inputs = []*Value{layer.In}
		out.learns = out.learns || layer.In.learns
	}
	out.lower = func(l *lowering) compute.Operand { return l.forward(out) }
	return out
}
