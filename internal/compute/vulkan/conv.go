package vulkan

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// Each pass of a convolution is a product whose A is the patches of a map. No copy of them is unfolded.

// patches is a window's places over a map, as patches.glsl reads them.
type patches struct {
	compute.Window
	down, across int
}

func patchesOf(w compute.Window) patches {
	down, across := w.Places()
	return patches{w, down, across}
}

func (a patches) places() int { return a.down * a.across }

func (a patches) source() source {
	if a.Channels%4 == 0 {
		return fromPatches
	}
	return fromRaggedPatches
}

// arguments are those of product.glsl, up to the ones for the gradient of a map.
func (a patches) arguments(columns int, b, bias compute.Matrix, start, epilogue int) []any {
	mapStride := compute.Pad(a.Height * a.Width * a.Channels)
	return []any{
		a.Taps(), columns, mapStride, b.Offset, b.Stride(), bias.Offset, columns, start, epilogue, 0, 1,
		a.down, a.across, a.Height, a.Width, a.Channels, a.Size, a.Stride, a.Padding,
	}
}

// convTile is tileFor, with one more tile for the few channels that most convolutions have.
func (p *plan) convTile(rows, columns, layers int) tile {
	t := p.tileFor(rows, columns, layers)
	if t == smallTile && 4*rows > 3*tallTile.rows && tallTile.count(rows, columns)*layers >= p.fullGPU {
		return tallTile
	}
	return t
}

// multiplyPatches adds a product that has a row of C for each place, in each layer of its grid.
func (p *plan) multiplyPatches(a patches, f form, columns, layers int, reads []span, c span, arguments []any) {
	p.mostPlaces = max(p.mostPlaces, a.places())
	rows := p.rows.max * a.places()
	t := p.convTile(rows, columns, layers)
	p.add(call{
		shader: p.productShader(p.rows, t, f, a.source()), over: p.rows, reads: reads, writes: spans(c),
		groups: [3]int{divideUp(columns, t.columns), divideUp(rows, t.rows), layers},
		work:   2 * float64(rows) * float64(layers*columns*a.Taps()),
	}, arguments...)
}

func (p *plan) conv(op compute.Conv2D) {
	a, channels := patchesOf(op.Window), op.Weights.Columns
	reads := spans(p.tensor(op.In), whole(op.Params), whole(op.Params))
	arguments := a.arguments(channels, op.Weights, op.Bias, fromBias, activations[op.Activation])
	p.multiplyPatches(a, straight, channels, 1, reads, p.tensor(op.Out), arguments)
}

// convBackward, like the CPU, has no gradient for a map whose channels are not a padded number.
func (p *plan) convBackward(op compute.Conv2D, back compute.Backward) (known bool) {
	if back.InGrad != 0 {
		if op.Window.Channels != compute.Pad(op.Window.Channels) {
			return false
		}
		p.mapGradient(op, back)
	}
	if !back.Frozen {
		p.accumulatePatches(op, p.tensor(back.OutGrad))
		p.sumColumns(op.Bias, p.tensor(back.OutGrad))
	}
	return true
}

// mapGradient has each position of the input gather its own gradient, so it needs no atomics. See patches.glsl.
func (p *plan) mapGradient(op compute.Conv2D, back compute.Backward) {
	w, out := op.Window, patchesOf(op.Window)
	reach := divideUp(w.Size, w.Stride) // the most places of the window, each way, that cover one position
	emptyCells, shift := w.Padding/w.Stride, w.Padding%w.Stride
	a := patches{
		Window: compute.Window{
			Height: out.down, Width: out.across, Channels: op.Weights.Columns,
			Size: reach, Stride: 1, Padding: reach - 1 - emptyCells,
		},
		down:   divideUp(w.Height+shift, w.Stride),
		across: divideUp(w.Width+shift, w.Stride),
	}
	reads := spans(p.tensor(back.OutGrad), whole(op.Params), p.tensor(op.In))
	arguments := slices.Concat(
		a.arguments(w.Channels, op.Weights, compute.Matrix{}, fromZero, derivatives[back.Below]),
		[]any{w.Size, w.Stride, shift, w.Height, w.Width})
	p.multiplyPatches(a, bTransposed, w.Channels, w.Stride*w.Stride, reads, p.tensor(back.InGrad), arguments)
}

// accumulatePatches adds to the gradient of a convolution's weights. They are a tile or a few, and the sum is over
// every place of every row, so it is cut into hundreds of parts.
func (p *plan) accumulatePatches(op compute.Conv2D, grad span) {
	a, to := patchesOf(op.Window), op.Weights
	depth := p.rows.max * a.places()
	maxLayers := divideUp(depth, 128)
	t := p.convTile(to.Rows, to.Columns, maxLayers)
	layers := min(maxLayers, divideUp(4*p.fullGPU, t.count(to.Rows, to.Columns)))
	p.add(call{
		shader: p.productShader(p.rows, t, overRows, a.source()), over: p.rows,
		reads: spans(p.tensor(op.In), grad, span{}), writes: spans(p.summand(to, layers)),
		groups: [3]int{divideUp(to.Columns, t.columns), divideUp(to.Rows, t.rows), layers},
		work:   2 * float64(depth) * float64(to.Rows*to.Columns),
	}, a.arguments(to.Columns, compute.Matrix{Columns: to.Columns}, compute.Matrix{}, fromZero, 0)...)
}
