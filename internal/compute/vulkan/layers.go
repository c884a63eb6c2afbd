package vulkan

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// place is one side of a copy.
type place struct {
	span
	stride, at int
	isData     bool
}

func (p *plan) column(t compute.Tensor, at int) place {
	return place{p.tensor(t), compute.Pad(p.width(t)), at, false}
}

func data(b compute.Floats, width int) place { return place{whole(b), width, 0, true} }

func (p *plan) copy(to, from place, width int, add bool) {
	p.each("copy", p.rows, p.rows.most*width, spans(p.order(), from.span), spans(to.span),
		width, from.stride, from.at, to.stride, to.at, from.isData, to.isData, add)
}

func (p *plan) largest(op compute.MaxAbs) {
	p.each("largest", p.rows, p.rows.most, spans(p.order(), p.tensor(op.From)), spans(whole(op.To)), p.width(op.From))
}

// places lists where the values of an observation are, as encode.comp reads them.
func (p *plan) places(in compute.Inputs) span {
	places := slices.Clone(in.Floats)
	for _, c := range in.Categories {
		places = append(places, c.At, c.Shift)
	}
	return p.constant(places)
}

func (p *plan) encode(op compute.Encode) {
	reals, categories := len(op.Inputs.Floats), len(op.Inputs.Categories)
	p.each("encode", p.rows, p.rows.most*(reals+categories),
		spans(p.places(op.Inputs), p.order(), whole(op.From), whole(op.Mean), whole(op.Scale)), spans(p.tensor(op.Floats), p.tensor(op.Indices)),
		false, op.Inputs.Size, reals, categories, 0, op.Limit)
}

func (p *plan) dense(op compute.Dense) {
	layer, out, start := op.Layer, p.tensor(op.Out), fromBias
	if op.Indices != 0 {
		start = fromC
		p.each("lookup", p.rows, out.words/4, spans(whole(op.Params), p.tensor(op.Indices), span{}, span{}), spans(out),
			false, layer.Bias.Stride(), p.width(op.Indices), layer.Embedding.Offset, layer.Bias.Offset)
	}
	p.multiply(product{over: p.rows, a: p.tensor(op.In), params: op.Params, b: layer.Weights, c: out, start: start, bias: layer.Bias, finish: activations[layer.Activation]})
}

func (p *plan) denseGradient(op compute.DenseGradient) {
	layer, in, grad := op.Layer, p.tensor(op.In), p.tensor(op.OutGrad)
	if op.InGrad != 0 {
		p.multiply(product{over: p.rows, a: grad, params: op.Params, b: layer.Weights, form: bTransposed, c: p.tensor(op.InGrad), finish: slopes[op.Below], slopeAt: in})
	}
	if !op.Frozen {
		p.accumulate(p.rows, layer.Weights, in, grad)
		p.sumColumns(layer.Bias, grad)
		p.scatter(p.rows, layer.Embedding, p.width(op.Indices), p.tensor(op.Indices), grad)
	}
}
