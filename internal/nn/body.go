package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// Body turns an observation into what an MLP reads: its plain inputs, then a summary of each set,
// and then a memory of all these. With no set and no memory, it has no parameters.
type Body struct {
	Inputs compute.Inputs
	Sets   []SetReader
	// Gates and Recurrent are the GRU's, and have no columns without one.
	Gates     compute.Layer
	Recurrent compute.Matrix
}

// SetReader sums up one set. Context lets the plain inputs shape how each element is seen.
type SetReader struct {
	Context compute.Layer
	compute.Attention
}

// NewBody adds a body's parameters to the layout.
func NewBody(l *Layout, name string, in compute.Inputs, heads, memory int, activation compute.Activation) Body {
	b, plain, width := Body{Inputs: in}, Reads{len(in.Floats), in.Classes}, heads*compute.HeadWidth
	for i, set := range in.Sets {
		prefix := fmt.Sprintf("%s.set.%d.", name, i)
		b.Sets = append(b.Sets, SetReader{newLayer(l, prefix+"context.", plain, width, compute.Linear), compute.Attention{
			Weights: l.Matrix(prefix+"weight", len(set.Element.Floats), width), Table: l.Matrix(prefix+"table", set.Element.Classes, width),
			Scores: l.Matrix(prefix+"scores", heads, width), Activation: activation,
		}})
	}
	if memory > 0 {
		b.Gates = newLayer(l, name+".memory.", b.Reads(), 3*memory, compute.Linear)
		b.Recurrent = l.Matrix(name+".memory.recurrent", memory, 3*memory)
	}
	return b
}

// Memory is the number of values that it carries from one step to the next.
func (b Body) Memory() int { return b.Recurrent.Rows }

// Reads is the size of what it gives.
func (b Body) Reads() Reads {
	floats := len(b.Inputs.Floats) + b.Memory()
	for _, set := range b.Sets {
		floats += set.Scores.Columns
	}
	return Reads{floats, b.Inputs.Classes}
}

// Init makes the weights orthogonal. Attention begins nearly even, and memory leans toward keeping.
func (b Body) Init(flat []float32, rng *rand.Rand) {
	for _, set := range b.Sets {
		initMatrices(flat, rng, 0.5, set.Context.Weights, set.Context.Table)
		initMatrices(flat, rng, 2*math.Sqrt2, set.Weights, set.Table)
		initMatrices(flat, rng, 0.1, set.Scores)
	}
	if n := b.Memory(); n > 0 {
		initMatrices(flat, rng, math.Sqrt(3), b.Gates.Weights, b.Gates.Table)
		initMatrices(flat, rng, math.Sqrt(3), b.Recurrent)
		copy(Row(flat, b.Gates.Bias, 0)[n:], slices.Repeat([]float32{1}, n))
	}
}

// Source is the buffers that a body reads. Memory and Linked are as in compute.Recur.
type Source struct {
	Obs, Mean, Scale, Memory compute.Floats
	Linked                   compute.Words
	Limit                    float32
}

// Observed is a source whose plain inputs have been read. Any number of bodies may go on from it.
type Observed struct {
	Source
	plain Input
}

// Observe records the reading of the plain inputs.
func (s Source) Observe(p *compute.Program, inputs compute.Inputs) Observed {
	in := Input{Floats: p.NewTensor(len(inputs.Floats)), Codes: p.NewTensor(len(inputs.Categories))}
	p.Rows = append(p.Rows, compute.Encode{From: s.Obs, Inputs: inputs, Mean: s.Mean, Scale: s.Scale, Limit: s.Limit, Floats: in.Floats, Codes: in.Codes})
	return Observed{s, in}
}

// Reading is a body's recorded forward pass.
type Reading struct {
	Input
	// Memory is that after the row, or none.
	Memory compute.Tensor

	contexts []Pass
	attends  []compute.Attend
	gates    Pass
	recur    compute.Recur
	// grad sums the gradients in Input.Floats.
	grad compute.Tensor
}

// Forward records the body's forward pass.
func (b Body) Forward(p *compute.Program, params compute.Floats, o Observed) *Reading {
	r, parts := &Reading{}, []compute.Tensor{o.plain.Floats}
	for i, set := range b.Sets {
		context := MLP{set.Context}.Forward(p, params, o.plain)
		op := compute.Attend{
			From: o.Obs, Size: b.Inputs.Size, Set: b.Inputs.Sets[i], Mean: o.Mean, Scale: o.Scale, Limit: o.Limit,
			Params: params, Attention: set.Attention, Context: context.Out(), Out: p.NewTensor(set.Scores.Columns),
		}
		p.Rows, r.contexts, r.attends, parts = append(p.Rows, op), append(r.contexts, context), append(r.attends, op), append(parts, op.Out)
	}
	if r.Input = (Input{Join(p, parts...), o.plain.Codes}); b.Memory() > 0 {
		r.gates, r.Memory = MLP{b.Gates}.Forward(p, params, r.Input), p.NewTensor(b.Memory())
		r.recur = compute.Recur{Params: params, Weights: b.Recurrent, Memory: o.Memory, Linked: o.Linked, Gates: r.gates.Out(), Out: r.Memory}
		p.Rows = append(p.Rows, r.recur)
		r.Floats = Join(p, r.Floats, r.Memory)
	}
	return r
}

// Join records the putting of tensors end to end. Those that are none are left out.
func Join(p *compute.Program, parts ...compute.Tensor) compute.Tensor {
	if parts = slices.DeleteFunc(slices.Clone(parts), func(t compute.Tensor) bool { return t == 0 }); len(parts) < 2 {
		return append(parts, 0)[0]
	}
	width := 0
	for _, part := range parts {
		width += p.Width(part)
	}
	whole, at := p.NewTensor(width), 0
	for _, part := range parts {
		p.Rows, at = append(p.Rows, compute.Copy{From: part, To: whole, ToAt: at, Width: p.Width(part)}), at+p.Width(part)
	}
	return whole
}

// excerpt records the copying out of some of a tensor's values.
func excerpt(p *compute.Program, whole compute.Tensor, at, width int) compute.Tensor {
	part := p.NewTensor(width)
	p.Rows = append(p.Rows, compute.Copy{From: whole, To: part, FromAt: at, Width: width})
	return part
}

// Descend records the backward pass of a network whose input begins with this reading, and keeps
// the body's share of it for Backward.
func (r *Reading) Descend(p *compute.Program, pass Pass, grad compute.Tensor) {
	if r.attends == nil && r.gates == nil {
		pass.Backward(p, grad)
	} else if in := pass.BackwardToInput(p, grad, false); r.grad == 0 {
		r.grad = in
	} else {
		p.Rows = append(p.Rows, compute.Copy{From: in, To: r.grad, Width: p.Width(r.Floats), Add: true})
	}
}

// Backward records the body's backward pass, after every Descend.
func (r *Reading) Backward(p *compute.Program) {
	end := p.Width(r.Floats)
	if r.gates != nil {
		size := p.Width(r.Memory)
		end -= size
		op := compute.RecurGradient{Recur: r.recur, OutGrad: excerpt(p, r.grad, end, size), GatesGrad: p.NewTensor(3 * size)}
		if p.Rows = append(p.Rows, op); r.attends == nil {
			r.gates.Backward(p, op.GatesGrad)
			return
		}
		in := r.gates.BackwardToInput(p, op.GatesGrad, false)
		p.Rows = append(p.Rows, compute.Copy{From: in, To: r.grad, Width: end, Add: true})
	}
	for i, attend := range slices.Backward(r.attends) {
		width := p.Width(attend.Out)
		end -= width
		op := compute.AttendGradient{Attend: attend, OutGrad: excerpt(p, r.grad, end, width), ContextGrad: p.NewTensor(width)}
		p.Rows = append(p.Rows, op)
		r.contexts[i].Backward(p, op.ContextGrad)
	}
}
