package vulkan

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
)

// attention is what a compute.AttentionPool leaves. The elements of all the rows lie end to end, and the card counts them.
type attention struct {
	elements                                                   extent
	starts, owners, inputs, codes, features, scores, softmaxes span
}

func (p *plan) attend(op compute.AttentionPool) {
	in, heads, width, rows := op.Set.Element, op.Scores.Rows, op.Scores.Columns, p.rows.most
	reals, categories := len(in.Floats), len(in.Categories)
	e := extent{p.take(&p.scratch, vk.Alignment), max(1, rows*op.Set.MaxElements)}
	a := attention{
		elements: e, starts: p.take(&p.scratch, rows+1), owners: p.take(&p.scratch, e.most), inputs: p.area(e, reals), codes: p.area(e, categories),
		features: p.area(e, width), scores: p.area(e, heads), softmaxes: p.take(&p.scratch, 2*rows*heads),
	}
	p.shared[op.Out] = a
	sources := p.take(&p.scratch, e.most)
	p.each("count", p.rows, 1, spans(p.order(), whole(op.From.Raw)), spans(a.starts, e.span), op.From.Inputs.Size, op.Set.At)
	p.each("enlist", p.rows, rows*op.Set.MaxElements, spans(p.order(), a.starts), spans(a.owners, sources), op.From.Inputs.Size, op.Set.At, op.Set.MaxElements, in.Size)
	p.encode(e, op.From, op.Set, sources, a.inputs, a.codes)
	p.each("lookup", e, a.features.words/4, spans(whole(op.Params), a.codes, p.tensor(op.In), a.owners), spans(a.features),
		true, width, categories, op.Embedding.Offset, 0)
	p.multiply(product{over: e, a: a.inputs, params: op.Params, b: op.Weights, c: a.features, start: fromC, finish: activations[op.Nonlinearity]})
	p.multiply(product{over: e, a: a.features, params: op.Params, b: op.Scores, form: bTransposed, c: a.scores})
	p.each("pool", p.rows, rows*width/4, spans(a.starts, a.features, a.scores), spans(p.tensor(op.Out), a.softmaxes), heads)
}

func (p *plan) attendGradient(op compute.AttentionPool, back compute.Backward) {
	a, heads, width := p.shared[op.Out].(attention), op.Scores.Rows, op.Scores.Columns
	e := a.elements
	featureGrad, scoreGrad := p.area(e, width), p.area(e, heads)
	p.each("unpool", e, e.most*heads, spans(a.owners, a.features, a.scores, a.softmaxes, p.tensor(op.Out), p.tensor(back.OutGrad)), spans(featureGrad, scoreGrad), heads)
	p.multiply(product{over: e, a: scoreGrad, params: op.Params, b: op.Scores, c: featureGrad, start: fromC, finish: slopes[op.Nonlinearity], slopeAt: a.features})
	if !back.Frozen {
		p.accumulate(e, op.Scores, scoreGrad, a.features)
		p.accumulate(e, op.Weights, a.inputs, featureGrad)
		p.scatter(e, op.Embedding, len(op.Set.Element.Categories), a.codes, featureGrad)
	}
	p.each("sum_elements", p.rows, p.rows.most*width/4, spans(a.starts, featureGrad), spans(p.tensor(back.InGrad)), width/4)
}

// recurrence is what a compute.GRU leaves: the memory before each row, its product with the weights, and the gates.
type recurrence struct{ before, products, gates span }

// recur takes one step of every window at a time.
func (p *plan) recur(op compute.GRU) {
	n := op.Weights.Rows
	g := recurrence{p.area(p.rows, n), p.area(p.rows, 3*n), p.area(p.rows, 3*n)}
	p.shared[op.Out] = g
	p.load(g.before, whole(op.State), n)
	for phase := range min(p.window, p.rows.most) {
		p.multiply(product{over: p.rows, a: g.before, params: op.Params, b: op.Weights, c: g.products, phase: phase, of: p.window})
		p.each("advance", p.rows, divideUp(p.rows.most, p.window)*n, spans(p.order(), whole(op.Continues), p.tensor(op.In), g.products),
			spans(g.before, g.gates, p.tensor(op.Out)), n, phase, p.window)
	}
}

func (p *plan) recurGradient(op compute.GRU, back compute.Backward) {
	g, n := p.shared[op.Out].(recurrence), op.Weights.Rows
	productGrad, beforeGrad := p.area(p.rows, 3*n), p.area(p.rows, n)
	for phase := min(p.window, p.rows.most) - 1; phase >= 0; phase-- {
		p.each("retreat", p.rows, divideUp(p.rows.most, p.window)*n, spans(p.order(), whole(op.Continues), g.before, g.products, g.gates, p.tensor(back.OutGrad)),
			spans(p.tensor(back.InGrad), productGrad, beforeGrad), n, phase, p.window)
		if phase > 0 {
			p.multiply(product{over: p.rows, a: productGrad, params: op.Params, b: op.Weights, form: bTransposed, c: beforeGrad, start: fromC, phase: phase, of: p.window})
		}
	}
	if !back.Frozen {
		p.accumulate(p.rows, op.Weights, g.before, productGrad)
	}
}
