package vulkan

import "github.com/surefoot-rl/surefoot/internal/compute"

// load copies the run's rows of a buffer of data to a tensor.
func (p *plan) load(to, from span, width int) {
	p.dispatch("copy", p.rows, p.rows.max*width, spans(p.order(), from), spans(to),
		width, 0, width, compute.Pad(width), true, false)
}

func (p *plan) store(op compute.Store) {
	width := p.width(op.From)
	p.dispatch("copy", p.rows, p.rows.max*width, spans(p.order(), p.tensor(op.From)), spans(whole(op.To)),
		width, 0, compute.Pad(width), width, false, true)
}

func (p *plan) parameter(op compute.Parameter) {
	width := op.Values.Columns
	p.dispatch("copy", p.rows, p.rows.max*width, spans(p.order(), whole(op.Params)), spans(p.tensor(op.Out)),
		width, op.Values.Offset, 0, compute.Pad(width), false, false)
}

// encode reads raw observations, or the elements of a set, which begin where sources says.
func (p *plan) encode(over extent, from compute.Observations, set compute.Set, sources, floats, indices span) {
	in := set.Element
	places := append([]int{}, in.Floats...)
	for _, c := range in.Categories {
		places = append(places, c.At, c.Shift)
	}
	reads := spans(p.constant(places), sources, whole(from.Raw), whole(from.Mean), whole(from.Scale))
	p.dispatch("encode", over, over.max*(len(in.Floats)+len(in.Categories)), reads, spans(floats, indices),
		over != p.rows, in.Size, len(in.Floats), len(in.Categories), set.StatsAt, from.Limit)
}

func (p *plan) normalize(op compute.Normalize) {
	only := compute.Inputs{Size: op.From.Inputs.Size, Floats: op.From.Inputs.Floats}
	p.encode(p.rows, op.From, compute.Set{Element: only}, p.order(), p.tensor(op.To), span{})
}

func (p *plan) classify(op compute.Classify) {
	only := compute.Inputs{Size: op.From.Inputs.Size, Categories: op.From.Inputs.Categories}
	p.encode(p.rows, op.From, compute.Set{Element: only}, p.order(), span{}, p.tensor(op.To))
}

func (p *plan) dense(op compute.Dense) {
	out, start := p.tensor(op.Out), fromBias
	if op.Indices != 0 {
		start = fromC
		p.dispatch("embedding", p.rows, out.words/4,
			spans(whole(op.Params), p.tensor(op.Indices), span{}, span{}), spans(out),
			false, op.Bias.Stride(), p.width(op.Indices), op.Embedding.Offset, op.Bias.Offset)
	}
	p.multiply(product{
		over: p.rows, a: p.tensor(op.In), params: op.Params, b: op.Weights, c: out,
		start: start, bias: op.Bias, epilogue: activations[op.Activation],
	})
}

func (p *plan) denseBackward(op compute.Dense, back compute.Backward) {
	in, grad := p.tensor(op.In), p.tensor(back.OutGrad)
	if back.InGrad != 0 {
		p.multiply(product{
			over: p.rows, a: grad, params: op.Params, b: op.Weights, form: bTransposed, c: p.tensor(back.InGrad),
			epilogue: derivatives[back.Below], derivativeAt: in,
		})
	}
	if !back.Frozen {
		p.accumulate(p.rows, op.Weights, in, grad)
		p.sumColumns(op.Bias, grad)
		p.embeddingBackward(p.rows, op.Embedding, p.width(op.Indices), p.tensor(op.Indices), grad)
	}
}

// normalized is what a compute.LayerNorm saves for its backward pass: its standardised input, and 1/std.
type normalized struct{ unit, inverseStd span }

// dispatchRows calls a shader that has a workgroup for each row.
func (p *plan) dispatchRows(name string, reads, writes []span, arguments ...any) {
	p.add(call{
		shader: shader{name: name}, over: p.rows, reads: reads, writes: writes,
		groups: grid(p.rows.max, 1), work: threadWork * float64(writes[0].words),
	}, arguments...)
}

func (p *plan) layerNorm(op compute.LayerNorm) {
	width := op.Gain.Columns
	saved := normalized{p.area(p.rows, width), p.take(&p.scratch, p.rows.max)}
	p.saved[op.Out] = saved
	p.dispatchRows("layer_norm", spans(whole(op.Params), p.tensor(op.In)),
		spans(p.tensor(op.Out), saved.unit, saved.inverseStd),
		width, op.Gain.Offset, op.Bias.Offset, activations[op.Activation], float32(compute.LayerNormEpsilon))
}

func (p *plan) layerNormBackward(op compute.LayerNorm, back compute.Backward) {
	width, saved := op.Gain.Columns, p.saved[op.Out].(normalized)
	grad, gainGrad := p.tensor(back.OutGrad), p.area(p.rows, width)
	p.dispatchRows("layer_norm_backward", spans(whole(op.Params), grad, saved.unit, saved.inverseStd),
		spans(p.tensor(back.InGrad), gainGrad), width, op.Gain.Offset)
	if !back.Frozen {
		p.sumColumns(op.Gain, gainGrad)
		p.sumColumns(op.Bias, grad)
	}
}
