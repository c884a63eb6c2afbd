package vulkan

import "github.com/surefoot-rl/surefoot/internal/compute"

func (p *plan) readImage(op compute.ReadImage) {
	im := op.Image
	from := op.From
	reads := spans(p.order(), whole(from.Pixels), whole(from.Mean), whole(from.Scale))
	p.dispatch("read_image", p.rows, p.rows.max*im.Size(), reads, spans(p.tensor(op.To)),
		from.Inputs.PixelBytes()/4, im.At, im.Height*im.Width, im.Channels, from.Inputs.ImageStats(im))
}

// pooling gives the arguments of both of a pool's shaders.
func pooling(w compute.Window) []any {
	down, across := w.Places()
	return []any{w.Height, w.Width, w.Channels / 4, w.Size, w.Stride, down, across}
}

func (p *plan) maxPool(op compute.MaxPool) {
	out := p.tensor(op.Out)
	winners := p.take(&p.scratch, out.words/4)
	p.saved[op.Out] = winners
	p.dispatch("max_pool", p.rows, out.words/4, spans(p.tensor(op.In)), spans(out, winners), pooling(op.Window)...)
}

func (p *plan) maxPoolBackward(op compute.MaxPool, back compute.Backward) {
	reads, inGrad := spans(p.tensor(back.OutGrad), p.saved[op.Out].(span)), p.tensor(back.InGrad)
	p.dispatch("max_pool_backward", p.rows, inGrad.words/4, reads, spans(inGrad), pooling(op.Window)...)
}
