package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// Encoder turns an observation into what an MLP reads: its plain inputs, then a summary of each set,
// and then a memory of all these. With no set and no memory, it has no parameters.
type Encoder struct {
	Inputs compute.Inputs
	Sets   []SetEncoder
	// Gates and Recurrent are the GRU's, and have no columns without one.
	Gates     compute.Layer
	Recurrent compute.Matrix
}

// SetEncoder sums up one set. Context lets the plain inputs shape how each element is seen.
type SetEncoder struct {
	Context compute.Layer
	compute.Attention
}

// NewEncoder adds a body's parameters to the layout.
func NewEncoder(l *Layout, name string, in compute.Inputs, heads, memory int, activation compute.Activation) Encoder {
	b, plain, width := Encoder{Inputs: in}, InputSize{len(in.Floats), in.Classes}, heads*compute.HeadWidth
	for i, set := range in.Sets {
		prefix := fmt.Sprintf("%s.set.%d.", name, i)
		b.Sets = append(b.Sets, SetEncoder{newLayer(l, prefix+"context.", plain, width, compute.Linear), compute.Attention{
			Weights: l.Matrix(prefix+"weight", len(set.Element.Floats), width), Embedding: l.Matrix(prefix+"table", set.Element.Classes, width),
			Scores: l.Matrix(prefix+"scores", heads, width), Activation: activation,
		}})
	}
	if memory > 0 {
		b.Gates = newLayer(l, name+".memory.", b.OutputSize(), 3*memory, compute.Linear)
		b.Recurrent = l.Matrix(name+".memory.recurrent", memory, 3*memory)
	}
	return b
}

// Memory is the number of values that it carries from one step to the next.
func (b Encoder) Memory() int { return b.Recurrent.Rows }

// OutputSize is the size of what it gives.
func (b Encoder) OutputSize() InputSize {
	floats := len(b.Inputs.Floats) + b.Memory()
	for _, set := range b.Sets {
		floats += set.Scores.Columns
	}
	return InputSize{floats, b.Inputs.Classes}
}

// Init makes the weights orthogonal. Attention begins nearly even, and memory leans toward keeping.
func (b Encoder) Init(flat []float32, rng *rand.Rand) {
	for _, set := range b.Sets {
		initMatrices(flat, rng, 0.5, set.Context.Weights, set.Context.Embedding)
		initMatrices(flat, rng, 2*math.Sqrt2, set.Weights, set.Embedding)
		initMatrices(flat, rng, 0.1, set.Scores)
	}
	if n := b.Memory(); n > 0 {
		initMatrices(flat, rng, math.Sqrt(3), b.Gates.Weights, b.Gates.Embedding)
		initMatrices(flat, rng, math.Sqrt(3), b.Recurrent)
		copy(Row(flat, b.Gates.Bias, 0)[n:], slices.Repeat([]float32{1}, n))
	}
}

// Source is the buffers that a body reads. Memory and Linked are as in compute.Recur.
type Source struct {
	Obs, Mean, Scale, Memory compute.Floats
	Continues                compute.Uint32s
	Limit                    float32
}

// EncodedInput is a source whose plain inputs have been read. Any number of bodies may go on from it.
type EncodedInput struct {
	Source
	plain Input
}

// Encode records the reading of the plain inputs.
func (s Source) Encode(p *compute.Program, inputs compute.Inputs) EncodedInput {
	in := Input{Floats: p.NewTensor(len(inputs.Floats)), Indices: p.NewTensor(len(inputs.Categories))}
	p.Rows = append(p.Rows, compute.Encode{From: s.Obs, Inputs: inputs, Mean: s.Mean, Scale: s.Scale, Limit: s.Limit, Floats: in.Floats, Indices: in.Indices})
	return EncodedInput{s, in}
}

// EncoderPass is a body's recorded forward pass.
type EncoderPass struct {
	Input
	// Memory is that after the row, or none.
	Memory compute.Tensor

	contexts []Pass
	attends  []compute.AttentionPool
	gates    Pass
	recur    compute.GRU
	// grad sums the gradients in Input.Floats.
	grad compute.Tensor
}

// Forward records the body's forward pass.
func (b Encoder) Forward(p *compute.Program, params compute.Floats, o EncodedInput) *EncoderPass {
	r, parts := &EncoderPass{}, []compute.Tensor{o.plain.Floats}
	for i, set := range b.Sets {
		context := MLP{set.Context}.Forward(p, params, o.plain)
		op := compute.AttentionPool{
			From: o.Obs, Size: b.Inputs.Size, Set: b.Inputs.Sets[i], Mean: o.Mean, Scale: o.Scale, Limit: o.Limit,
			Params: params, Attention: set.Attention, Context: context.Out(), Out: p.NewTensor(set.Scores.Columns),
		}
		p.Rows, r.contexts, r.attends, parts = append(p.Rows, op), append(r.contexts, context), append(r.attends, op), append(parts, op.Out)
	}
	r.Input = (Input{Concat(p, parts...), o.plain.Indices})
	if b.Memory() > 0 {
		r.gates, r.Memory = MLP{b.Gates}.Forward(p, params, r.Input), p.NewTensor(b.Memory())
		r.recur = compute.GRU{Params: params, Weights: b.Recurrent, Memory: o.Memory, Continues: o.Continues, Gates: r.gates.Out(), Out: r.Memory}
		p.Rows = append(p.Rows, r.recur)
		r.Floats = Concat(p, r.Floats, r.Memory)
	}
	return r
}

// Concat records the putting of tensors end to end. Those that are none are left out.
func Concat(p *compute.Program, parts ...compute.Tensor) compute.Tensor {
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

// BackwardHead records the backward pass of a network whose input begins with this reading, and keeps
// the body's share of it for Backward.
func (r *EncoderPass) BackwardHead(p *compute.Program, pass Pass, grad compute.Tensor) {
	if r.attends == nil && r.gates == nil {
		pass.Backward(p, grad)
	} else if in := pass.BackwardToInput(p, grad, false); r.grad == 0 {
		r.grad = in
	} else {
		p.Rows = append(p.Rows, compute.Copy{From: in, To: r.grad, Width: p.Width(r.Floats), Add: true})
	}
}

// Backward records the body's backward pass, after every Descend.
func (r *EncoderPass) Backward(p *compute.Program) {
	end := p.Width(r.Floats)
	if r.gates != nil {
		size := p.Width(r.Memory)
		end -= size
		op := compute.GRUGradient{GRU: r.recur, OutGrad: excerpt(p, r.grad, end, size), GatesGrad: p.NewTensor(3 * size)}
		p.Rows = append(p.Rows, op)
		if r.attends == nil {
			r.gates.Backward(p, op.GatesGrad)
			return
		}
		in := r.gates.BackwardToInput(p, op.GatesGrad, false)
		p.Rows = append(p.Rows, compute.Copy{From: in, To: r.grad, Width: end, Add: true})
	}
	for i, attend := range slices.Backward(r.attends) {
		width := p.Width(attend.Out)
		end -= width
		op := compute.AttentionPoolGradient{AttentionPool: attend, OutGrad: excerpt(p, r.grad, end, width), ContextGrad: p.NewTensor(width)}
		p.Rows = append(p.Rows, op)
		r.contexts[i].Backward(p, op.ContextGrad)
	}
}
