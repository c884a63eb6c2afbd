package graph

import "github.com/surefoot-rl/surefoot/internal/compute"

// lowering turns a graph into a program.
type lowering struct {
	program  *compute.Program
	operands map[*Value]compute.Operand
	// consumers lists the values that each is an input of. A nil stands for a result.
	consumers map[*Value][]*Value
	// connected holds each layer's forward operation.
	connected map[*Value]compute.Layer

	// gradients holds the sum so far of the gradients with respect to each value, and pending how many are to come.
	gradients map[*Value]*Value
	pending   map[*Value]int

	// watch, if set, is called with each named value as it is computed, and with each layer's gradient.
	watch func(l *lowering, name string, x *Value)
}

func (g *Graph) lower(watch func(l *lowering, name string, x *Value)) *compute.Program {
	l := &lowering{
		program:   &compute.Program{Order: g.Order, SequenceLength: g.SequenceLength},
		operands:  map[*Value]compute.Operand{},
		consumers: map[*Value][]*Value{},
		connected: map[*Value]compute.Layer{},
		gradients: map[*Value]*Value{},
		pending:   map[*Value]int{},
		watch:     watch,
	}
	for _, r := range g.results {
		l.findConsumers(r.value, nil)
		if r.isLoss {
			l.expectGradient(r.value)
		}
	}
	for _, r := range g.results {
		r.lower(l)
	}
	return l.program
}

func (l *lowering) findConsumers(x, consumer *Value) {
	l.consumers[x] = append(l.consumers[x], consumer)
	if len(l.consumers[x]) == 1 {
		for _, in := range x.inputs {
			l.findConsumers(in, x)
		}
	}
}

func (l *lowering) emit(op compute.RowOp) { l.program.Rows = append(l.program.Rows, op) }

// operand computes a value, unless that has been done.
func (l *lowering) operand(x *Value) compute.Operand {
	if known, ok := l.operands[x]; ok {
		return known
	}
	if x.activation != compute.Linear && l.fusedActivation(x.inputs[0]) == x.activation {
		l.operands[x] = l.operand(x.inputs[0])
	} else {
		l.operands[x] = x.lower(l)
	}
	if l.watch != nil && x.name != "" {
		l.watch(l, x.name, x)
	}
	return l.operands[x]
}

// tensor gives a tensor that holds the value and nothing else. That of nil is none.
func (l *lowering) tensor(x *Value) compute.Tensor {
	if x == nil {
		return 0
	}
	if t := l.operand(x).Tensor; l.program.Width(t) == x.width {
		return t
	}
	return l.copy(x)
}

func (l *lowering) copy(x *Value) compute.Tensor { return l.operand(unary(compute.OpCopy, x)).Tensor }

// computed is the value in a tensor that an operation has written.
func computed(t compute.Tensor, width int) *Value {
	return &Value{width: width, lower: func(*lowering) compute.Operand { return compute.Operand{Tensor: t} }}
}

// fusedActivation is the activation that a layer applies itself, because nothing else reads its output.
func (l *lowering) fusedActivation(x *Value) compute.Activation {
	consumers := l.consumers[x]
	if x.layer == nil || len(consumers) != 1 || consumers[0] == nil {
		return compute.Linear
	}
	if !fuses(x.layer.Op, consumers[0].activation) {
		return compute.Linear
	}
	return consumers[0].activation
}

// fuses reports whether a layer can take an activation into its own work.
func fuses(layer compute.Layer, activation compute.Activation) bool {
	switch layer.(type) {
	case compute.Dense, compute.LayerNorm:
		return activation != compute.Linear
	case compute.Conv2D:
		return activation == compute.ReLU
	}
	return false
}

// isProduct reports whether a layer multiplies its input by a matrix.
func isProduct(layer compute.Layer) bool {
	switch layer.(type) {
	case compute.Dense, compute.Conv2D:
		return true
	}
	return false
}

func (l *lowering) forward(x *Value) compute.Operand {
	ports := compute.Ports{In: l.tensor(x.layer.In), Indices: l.tensor(x.layer.Indices)}
	ports.Out = l.program.NewTensor(x.width)
	ports.Activation = l.fusedActivation(x)
	l.connected[x] = x.layer.Op.Connect(ports)
	l.emit(l.connected[x])
	return compute.Operand{Tensor: ports.Out}
}

// expectGradient counts the gradients that a loss will send to a value, and to all that it is made from.
func (l *lowering) expectGradient(x *Value) {
	if !x.learns {
		return
	}
	l.pending[x]++
	if l.pending[x] == 1 {
		for _, in := range x.inputs {
			l.expectGradient(in)
		}
	}
}

// backward adds a gradient, which may be nil for zeros, to a value's. Once it has them all, it goes on to the
// value's inputs. So a network's backward pass directly follows its loss, while its activations are in the cache.
func (l *lowering) backward(x, grad *Value) {
	if !x.learns {
		return
	}
	if grad != nil && grad.width > x.width { // x was repeated along another value
		grad = grad.Sum()
	}
	if earlier := l.gradients[x]; earlier == nil {
		l.gradients[x] = grad
	} else if grad != nil {
		l.gradients[x] = earlier.Add(grad)
	}
	l.pending[x]--
	if l.pending[x] > 0 {
		return
	}
	if x.layer != nil {
		l.layerBackward(x, l.gradients[x])
		return
	}
	for i, inGrad := range x.derive(l.gradients[x]) {
		l.backward(x.inputs[i], inGrad)
	}
}

func (l *lowering) layerBackward(x, grad *Value) {
	l.operand(x)
	op := compute.Backward{Of: l.connected[x], Frozen: x.layer.Frozen}
	if _, overwrites := op.Of.(compute.GRU); overwrites {
		op.OutGrad = l.copy(grad)
	} else {
		op.OutGrad = l.tensor(grad)
	}
	if l.watch != nil && x.name != "" {
		l.watch(l, "the gradient at "+x.name, grad)
	}
	in := x.layer.In
	if in == nil || isProduct(op.Of) && !in.learns {
		l.emit(op)
		return
	}
	if isProduct(op.Of) && fuses(op.Of, in.activation) && l.pending[in] == 1 && l.gradients[in] == nil {
		op.Below = in.activation
		in = in.inputs[0]
	}
	op.InGrad = l.program.NewTensor(in.width)
	l.emit(op)
	l.backward(in, computed(op.InGrad, in.width))
}
