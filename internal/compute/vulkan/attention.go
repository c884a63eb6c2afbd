package vulkan

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
)

// attentionState is what a compute.AttentionPool saves for its backward pass.
// The elements of all the rows lie end to end, and only the GPU knows their number.
type attentionState struct {
	elements extent
	// starts has each row's first element, and owners each element's row.
	starts, owners span
	// These have a row for each element.
	inputs, indices, features, scores span
	// softmaxes has, for each row and head, the highest score and the total weight.
	softmaxes span
}

func (p *plan) attention(op compute.AttentionPool) {
	set, rows := op.Set, p.rows.max
	heads, width := op.Scores.Rows, op.Scores.Columns
	categories := len(set.Element.Categories)
	e := extent{p.take(&p.scratch, vk.Alignment), max(1, rows*set.MaxElements)}
	a := attentionState{
		elements:  e,
		starts:    p.take(&p.scratch, rows+1),
		owners:    p.take(&p.scratch, e.max),
		inputs:    p.area(e, len(set.Element.Floats)),
		indices:   p.area(e, categories),
		features:  p.area(e, width),
		scores:    p.area(e, heads),
		softmaxes: p.take(&p.scratch, 2*rows*heads),
	}
	p.saved[op.Out] = a

	sources, obsSize := p.take(&p.scratch, e.max), op.From.Inputs.Size
	p.dispatch("set_count", p.rows, 1, spans(p.order(), whole(op.From.Raw)), spans(a.starts, e.span), obsSize, set.At)
	p.dispatch("set_index", p.rows, rows*set.MaxElements, spans(p.order(), a.starts), spans(a.owners, sources),
		obsSize, set.At, set.MaxElements, set.Element.Size)
	p.encode(e, op.From, set, sources, a.inputs, a.indices)

	reads := spans(whole(op.Params), a.indices, p.tensor(op.In), a.owners)
	p.dispatch("embedding", e, a.features.words/4, reads, spans(a.features),
		true, width, categories, op.Embedding.Offset, 0)
	p.multiply(product{
		over: e, a: a.inputs, params: op.Params, b: op.Weights, c: a.features,
		start: fromC, epilogue: activations[op.Nonlinearity],
	})
	p.multiply(product{over: e, a: a.features, params: op.Params, b: op.Scores, form: bTransposed, c: a.scores})
	reads = spans(a.starts, a.features, a.scores)
	p.dispatch("attention_pool", p.rows, rows*width/4, reads, spans(p.tensor(op.Out), a.softmaxes), heads)
}

func (p *plan) attentionBackward(op compute.AttentionPool, back compute.Backward) {
	a := p.saved[op.Out].(attentionState)
	heads, width := op.Scores.Rows, op.Scores.Columns
	e := a.elements
	featureGrad, scoreGrad := p.area(e, width), p.area(e, heads)
	reads := spans(a.owners, a.features, a.scores, a.softmaxes, p.tensor(op.Out), p.tensor(back.OutGrad))
	p.dispatch("attention_backward", e, e.max*heads, reads, spans(featureGrad, scoreGrad), heads)
	p.multiply(product{
		over: e, a: scoreGrad, params: op.Params, b: op.Scores, c: featureGrad,
		start: fromC, epilogue: derivatives[op.Nonlinearity], derivativeAt: a.features,
	})
	if !back.Frozen {
		p.accumulate(e, op.Scores, scoreGrad, a.features)
		p.accumulate(e, op.Weights, a.inputs, featureGrad)
		p.embeddingBackward(e, op.Embedding, len(op.Set.Element.Categories), a.indices, featureGrad)
	}
	quads := width / 4
	p.dispatch("sum_elements", p.rows, p.rows.max*quads, spans(a.starts, featureGrad), spans(p.tensor(back.InGrad)), quads)
}
