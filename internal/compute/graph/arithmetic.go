package graph

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// primitive is a value that one compute.Primitive writes. It has no derivative until it is given one.
func primitive(op compute.Primitive, mask *Value, inputs ...*Value) *Value {
	return &Value{width: op.Width, inputs: inputs, lower: func(l *lowering) compute.Operand {
		op := op
		for i, to := range []*compute.Operand{&op.A, &op.B}[:len(inputs)] {
			*to = l.operand(inputs[i])
			to.Broadcast = op.Segments == nil && inputs[i].width < op.Width
		}
		op.Mask = l.tensor(mask)
		op.Out.Tensor = l.program.NewTensor(op.Width)
		l.emit(op)
		return op.Out
	}}
}

func unary(f compute.Function, x *Value) *Value {
	return primitive(compute.Primitive{Function: f, Width: x.width}, nil, x)
}

// binary repeats a value of one number along the other.
func binary(f compute.Function, x, y *Value) *Value {
	if x.width != y.width && min(x.width, y.width) != 1 {
		panic(fmt.Sprintf("graph: values of widths %d and %d do not fit together", x.width, y.width))
	}
	return primitive(compute.Primitive{Function: f, Width: max(x.width, y.width)}, nil, x, y)
}

// Add is x + y.
func (x *Value) Add(y *Value) *Value {
	return binary(compute.OpAdd, x, y).differentiable(func(g *Value) []*Value { return []*Value{g, g} })
}

// Sub is x - y.
func (x *Value) Sub(y *Value) *Value {
	return binary(compute.OpSub, x, y).differentiable(func(g *Value) []*Value { return []*Value{g, g.Neg()} })
}

// Mul is x * y.
func (x *Value) Mul(y *Value) *Value {
	return binary(compute.OpMul, x, y).differentiable(func(g *Value) []*Value {
		if c := y.constant; c != nil && !c.PerRow {
			return []*Value{g.Scale(float64(c.Constant)), nil}
		}
		return []*Value{g.Mul(y), g.Mul(x)}
	})
}

// Div is x / y.
func (x *Value) Div(y *Value) *Value {
	quotient := binary(compute.OpDiv, x, y)
	return quotient.differentiable(func(g *Value) []*Value {
		dx := g.Div(y)
		return []*Value{dx, dx.Mul(quotient).Neg()}
	})
}

// Scale is x * factor.
func (x *Value) Scale(factor float64) *Value {
	switch {
	case factor == 1:
		return x
	case x.constant != nil:
		scaled := *x.constant
		scaled.Constant *= float32(factor)
		return constant(scaled, x.width)
	}
	return x.Mul(Const(factor))
}

// Plus is x + c.
func (x *Value) Plus(c float64) *Value { return x.Add(Const(c)) }

// Neg is -x.
func (x *Value) Neg() *Value { return x.Scale(-1) }

// Square is x².
func (x *Value) Square() *Value {
	square := binary(compute.OpMul, x, x)
	return square.differentiable(func(g *Value) []*Value { return []*Value{g.Scale(2).Mul(x), nil} })
}

// Exp is e to the power of x, as [compute.OpExp] has it.
func (x *Value) Exp() *Value {
	power := unary(compute.OpExp, x)
	return power.differentiable(func(g *Value) []*Value { return []*Value{g.Mul(power)} })
}

// Log is the natural logarithm of a positive x.
func (x *Value) Log() *Value {
	return unary(compute.OpLog, x).differentiable(func(g *Value) []*Value { return []*Value{g.Div(x)} })
}

// Less is 1 where x < y, and otherwise 0.
func (x *Value) Less(y *Value) *Value { return binary(compute.OpLess, x, y) }

// where keeps x where the condition is over 0, and is 0 elsewhere. It is for use in derivatives.
func (x *Value) where(condition *Value) *Value { return binary(compute.OpGate, x, condition) }

// route sends a gradient to the second input where the condition holds, and to the first elsewhere.
func route(g, toSecond *Value) []*Value {
	second := g.where(toSecond)
	return []*Value{g.Sub(second), second}
}

// Min is the lesser of x and y. In a tie, x gets the gradient.
func Min(x, y *Value) *Value {
	return binary(compute.OpMin, x, y).differentiable(func(g *Value) []*Value { return route(g, y.Less(x)) })
}

// Max is the greater of x and y. In a tie, x gets the gradient.
func Max(x, y *Value) *Value {
	return binary(compute.OpMax, x, y).differentiable(func(g *Value) []*Value { return route(g, x.Less(y)) })
}

// Abs is |x|.
func (x *Value) Abs() *Value { return Max(x, x.Neg()) }

// Clip holds x from low to high. Outside them it has no gradient.
func (x *Value) Clip(low, high float64) *Value { return Min(Max(x, Const(low)), Const(high)) }

// Bound is Clip, but a number that is outside the bounds keeps any gradient that would bring it back.
func (x *Value) Bound(low, high float64) *Value {
	clipped := x.Clip(low, high)
	bounded := &Value{width: x.width, inputs: []*Value{x}}
	bounded.lower = func(l *lowering) compute.Operand { return l.operand(clipped) }
	return bounded.differentiable(func(g *Value) []*Value {
		outward := g.where(clipped.Sub(x).Mul(g))
		return []*Value{g.Sub(outward)}
	})
}

// Huber is x²/2 from -1 to 1, and |x| - 1/2 outside that.
func (x *Value) Huber() *Value {
	slope := x.Clip(-1, 1).StopGradient()
	return slope.Mul(x.Sub(slope.Scale(0.5)))
}

// Tanh is the hyperbolic tangent.
func (x *Value) Tanh() *Value {
	y := unary(compute.OpTanh, x)
	y.activation = compute.Tanh
	return y.differentiable(func(g *Value) []*Value { return []*Value{g.Mul(Const(1).Sub(y.Square()))} })
}

// ReLU is max(x, 0).
func (x *Value) ReLU() *Value {
	y := binary(compute.OpMax, x, Const(0))
	y.activation = compute.ReLU
	return y.differentiable(func(g *Value) []*Value { return []*Value{g.where(y), nil} })
}
