package cpu

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// A convolution is a product for each row, whose A is the patches of the row's map. No copy of them is unfolded.

const (
	// The gradient of a convolution's weights is first summed over each group of so many rows, while their maps are
	// in the cache. It is small, so the groups' sums cost little to keep. Changing this changes the order of sums.
	groupRows = 4
	// panelFloats is as much of a product's B as stays in the nearest cache.
	panelFloats = 6 << 10
	// unfoldedFloats is the most of the patches' gradients that are made before they are added to the map's.
	unfoldedFloats = 48 << 10
)

// roundsPatches reports whether a convolution's products are in bfloat16.
func (e *executable) roundsPatches() bool { return e.bfloat16 != nil && e.bfloat16.GemmIndirect != nil }

func (e *executable) conv(op compute.Conv2D) func(*block) {
	params, channels := floats(op.Params), op.Weights.Columns
	p := e.patchesOf(op.Window, op.In, false)
	e.work += 2 * len(p.positionAt) * len(p.tapAt) * channels
	e.rowUnit = groupRows
	multiply := e.kernels.GemmIndirect
	weights := func(*block) []float32 { return params.Data[op.Weights.Offset:] }
	if e.roundsPatches() && op.Window.Channels%2 == 0 {
		p, multiply = e.pairChannels(p), e.bfloat16.GemmIndirect
		rounded := e.roundedWeights(op.Params, op.Weights, false)
		weights = func(b *block) []float32 { return e.weights(b, rounded) }
	}
	epilogue := activations[op.Activation]
	return func(b *block) {
		matrix := weights(b)
		for i := range b.rows {
			b.product = kernel.Product{
				Rows: len(p.positionAt), Columns: channels, Depth: len(p.tapAt),
				A: p.read(b, i, 0), RowAt: p.positionAt, DepthAt: p.tapAt, B: matrix, BRow: channels,
				C: e.row(b, op.Out, i), CRow: channels, Start: params.Data[op.Bias.Offset:], Epilogue: epilogue,
			}
			multiply(&b.product)
		}
	}
}

// pairChannels gives the same patches, with each two channels rounded into a pair.
func (e *executable) pairChannels(p *patches) *patches {
	paired, pairs := &patches{}, e.reserveScratch(p.size/2)
	for _, at := range p.positionAt {
		if !p.planar {
			at /= 2
		}
		paired.positionAt = append(paired.positionAt, at)
	}
	plane := int32(p.size / p.Channels)
	for tap := 0; tap < len(p.tapAt); tap += 2 {
		at := p.tapAt[tap] / 2
		if p.planar {
			at = p.tapAt[tap] - p.tapAt[tap]/plane/2*plane
		}
		paired.tapAt = append(paired.tapAt, at)
	}
	paired.read = func(b *block, row, room int) []float32 {
		to, from := e.scratch(b, pairs), p.read(b, row, room)[:p.size]
		if p.planar {
			e.bfloat16.PairRows(to, from, p.Channels, int(plane))
		} else {
			e.bfloat16.PairColumns(to, from)
		}
		return to
	}
	return paired
}

func (e *executable) convBackward(op compute.Conv2D, back compute.Backward) error {
	if !back.Frozen {
		e.sumPatches(op, back.OutGrad)
	}
	if back.InGrad == 0 {
		return nil
	}
	if op.Window.Channels%kernel.Block != 0 {
		return fmt.Errorf("the cpu has no gradient for a map of %d channels", op.Window.Channels)
	}
	e.addStep(e.mapGradient(op, back))
	return nil
}

// sumPatches adds the gradients of a convolution's weights and bias.
func (e *executable) sumPatches(op compute.Conv2D, grad compute.Tensor) {
	p := e.patchesOf(op.Window, op.In, e.roundsPatches())
	channels, positions, taps := op.Weights.Columns, len(p.positionAt), len(p.tapAt)
	e.work += 2 * positions * taps * channels
	size := (taps + 1) * channels // a group's sums: the weights', then the bias's
	groups := e.reserve(size / groupRows)

	multiply, rowsAtOnce := e.kernels.GemmIndirect, 1
	factors := func(b *block, i int) (x, g []float32) { return p.read(b, i, 0), e.row(b, grad, i) }
	if e.roundsPatches() {
		multiply, rowsAtOnce, factors = e.bfloat16.GemmIndirect, 2, e.pairRows(p, grad)
	}
	depth := evenPart(positions, panelFloats/min(channels, 4*kernel.Block))
	e.addStep(func(b *block) {
		for i := range b.rows {
			sums := b.areas[groups][i/groupRows*size:][:size]
			if i%groupRows == 0 {
				clear(sums)
			}
			bias := sums[taps*channels:]
			b.product = kernel.Product{
				Rows: 1, Columns: channels, Depth: positions, A: one, B: e.row(b, grad, i), BRow: channels, C: bias, Start: bias,
			}
			e.kernels.Gemm(&b.product)
			if i%rowsAtOnce != 0 {
				continue
			}
			x, g := factors(b, i)
			for at := 0; at < positions; at += depth {
				b.product = kernel.Product{
					Rows: taps, Columns: channels, Depth: min(depth, positions-at),
					A: x, RowAt: p.tapAt, DepthAt: p.positionAt[at:], B: g[at*channels:], BRow: channels,
					C: sums, CRow: channels, Start: sums, StartRow: channels,
				}
				multiply(&b.product)
			}
		}
	})
	e.sumGroups(op.Weights, groups, 0)
	e.sumGroups(op.Bias, groups, taps*channels)
}

// evenPart is the length of each of the fewest equal parts of a total that are no longer than most.
func evenPart(total, most int) int {
	parts := (total + most - 1) / most
	return (total + parts - 1) / parts
}

// pairRows gives the map and the gradient of a row, each rounded into pairs with those of the next.
func (e *executable) pairRows(p *patches, grad compute.Tensor) func(b *block, i int) (x, g []float32) {
	stride := e.strides[grad]
	mapPairs, gradPairs := e.reserveScratch(p.size), e.reserveScratch(stride)
	return func(b *block, i int) (x, g []float32) {
		rows := min(2, len(b.rows)-i)
		for room := range rows {
			p.read(b, i+room, room)
		}
		x, g = e.scratch(b, mapPairs), e.scratch(b, gradPairs)
		e.bfloat16.PairRows(x, e.scratch(b, p.rooms), rows, p.size)
		e.bfloat16.PairRows(g, b.areas[grad][i*stride:], rows, stride)
		return x, g
	}
}

// sumGroups adds to the gradient of a matrix each group's sums, from a place in them.
func (e *executable) sumGroups(to compute.Matrix, groups compute.Tensor, place int) {
	stride, size := to.Stride(), groupRows*e.strides[groups]
	e.addSum(sum{to: to, reads: []compute.Tensor{groups}, splits: true, add: func(b *block, first, end int) {
		total := b.gradient[to.Offset+first*stride : to.Offset+end*stride]
		for group := 0; group*groupRows < len(b.rows); group++ {
			e.kernels.Add(total, b.areas[groups][group*size+place+first*stride:][:len(total)])
		}
	}})
}

// mapGradient finds each patch's gradient by a plain product, and adds those up where the patches overlap.
func (e *executable) mapGradient(op compute.Conv2D, back compute.Backward) func(*block) {
	w, channels := op.Window, op.Weights.Columns
	positions, taps := w.Positions(), w.Taps()
	e.work += 2 * positions * taps * channels
	atOnce := evenPart(positions, max(1, unfoldedFloats/taps))
	unfolded, zeros := e.reserveScratch(atOnce*taps), kernel.Aligned(taps)

	multiply, depth, transposed := e.kernels.Gemm, channels, e.transposed(op.Params, op.Weights, taps)
	gradient := func(b *block, i int) []float32 { return e.row(b, back.OutGrad, i) }
	if e.bfloat16 != nil {
		multiply, depth, transposed = e.bfloat16.Gemm, channels/2, e.roundedWeights(op.Params, op.Weights, true)
		pairs := e.reserveScratch(positions * depth)
		gradient = func(b *block, i int) []float32 {
			e.bfloat16.PairColumns(e.scratch(b, pairs), e.row(b, back.OutGrad, i)[:positions*channels])
			return e.scratch(b, pairs)
		}
	}
	return func(b *block) {
		weights, patches := e.weights(b, transposed), e.scratch(b, unfolded)
		for i := range b.rows {
			grad, to := gradient(b, i), e.row(b, back.InGrad, i)[:w.Height*w.Width*w.Channels]
			clear(to)
			for first := 0; first < positions; first += atOnce {
				b.product = kernel.Product{
					Rows: min(atOnce, positions-first), Columns: taps, Depth: depth, A: grad[first*depth:], ARow: depth, ADepth: 1,
					B: weights, BRow: taps, C: patches, CRow: taps, Start: zeros,
				}
				multiply(&b.product)
				e.fold(to, patches[:b.product.Rows*taps], w, first)
			}
			if back.Below == compute.ReLU {
				e.kernels.ReLUSlope(to, e.row(b, op.In, i))
			}
		}
	}
}

// fold adds patches to their places in a map. They are those of the positions from first on.
func (e *executable) fold(to, patches []float32, w compute.Window, first int) {
	_, columns := w.Places()
	line := w.Size * w.Channels
	for position := first; len(patches) > 0; position++ {
		top, left := position/columns*w.Stride-w.Padding, position%columns*w.Stride-w.Padding
		from, end := max(left, 0), min(left+w.Size, w.Width)
		for y := max(top, 0); y < min(top+w.Size, w.Height) && from < end; y++ {
			sums := to[(y*w.Width+from)*w.Channels : (y*w.Width+end)*w.Channels]
			e.kernels.Add(sums, patches[(y-top)*line+(from-left)*w.Channels:][:len(sums)])
		}
		patches = patches[w.Size*line:]
	}
}
