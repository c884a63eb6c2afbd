package graph

import "github.com/surefoot-rl/surefoot/internal/compute"

// Choices reads a value as the options of several discrete choices, end to end. Its operations work on each
// choice apart, and leave out the options that the mask forbids.
type Choices struct {
	sizes   []int
	options int
	mask    *Value // nil allows every option
}

// NewChoices is the discrete part of an action, with a buffer of packed masks.
func NewChoices(heads compute.Heads, masks compute.Uint32s) Choices {
	mask := Input(heads.MaskWords(), func(to compute.Tensor) compute.RowOp {
		return compute.LoadBits{From: masks, To: to}
	})
	return Choices{sizes: heads.Discrete, options: heads.Logits(), mask: mask}
}

// whole reads all of a value as one choice.
func whole(x *Value) Choices { return Choices{sizes: []int{x.width}, options: x.width} }

// Sum adds up x's numbers.
func (x *Value) Sum() *Value {
	if x.width == 1 {
		return x
	}
	return whole(x).Sum(x)
}

// Mean averages x's numbers. It is not a mean over rows.
func (x *Value) Mean() *Value { return x.Sum().Scale(1 / float64(x.width)) }

// perChoice gives one number for each choice.
func (c Choices) perChoice(f compute.Function, inputs ...*Value) *Value {
	return primitive(compute.Primitive{Function: f, Segments: c.sizes, Width: len(c.sizes)}, c.mask, inputs...)
}

// perOption gives one number for each option.
func (c Choices) perOption(f compute.Function, inputs ...*Value) *Value {
	return primitive(compute.Primitive{Function: f, Segments: c.sizes, Width: c.options}, c.mask, inputs...)
}

// Sum adds up each choice's legal options.
func (c Choices) Sum(x *Value) *Value {
	return c.perChoice(compute.OpSegmentSum, x).differentiable(func(g *Value) []*Value { return []*Value{c.repeat(g)} })
}

// repeat gives each choice's number to its legal options, and 0 to the others.
func (c Choices) repeat(x *Value) *Value {
	return c.perOption(compute.OpRepeat, x).differentiable(func(g *Value) []*Value { return []*Value{c.Sum(g)} })
}

// Mean averages each choice's legal options.
func (c Choices) Mean(x *Value) *Value { return c.Sum(x).Div(c.Sum(Const(1))) }

// ArgMax is the index of each choice's best legal option.
func (c Choices) ArgMax(x *Value) *Value { return c.perChoice(compute.OpArgMax, x) }

// Pick is, for each choice, the option that index names.
func (c Choices) Pick(x, index *Value) *Value {
	return c.perChoice(compute.OpPick, x, index).differentiable(func(g *Value) []*Value {
		return []*Value{c.perOption(compute.OpScatter, g, index), nil}
	})
}

// LogSoftmax is the log-probability of each legal option. What it gives for a forbidden one means nothing.
func (c Choices) LogSoftmax(logits *Value) *Value {
	shifted := logits.Sub(c.repeat(c.perChoice(compute.OpSegmentMax, logits)))
	return shifted.Sub(c.repeat(c.Sum(shifted.Exp()).Log()))
}
