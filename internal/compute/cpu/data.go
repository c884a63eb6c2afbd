package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
)

func (e *executable) normalize(op compute.Normalize) func(*block) {
	raw := floats(op.From.Raw)
	mean, scale := floats(op.From.Mean), floats(op.From.Scale)
	_, stride := e.shape(op.To)
	return func(b *block) {
		// All rows are copied before any is read back, which a wide load would have to wait for.
		x := b.areas[op.To][:len(b.rows)*stride]
		gatherFloats(x, stride, raw.Data, b.rows, &op.From.Inputs)
		e.kernels.Normalize(x, mean.Data[:stride], scale.Data, op.From.Limit)
	}
}

func (e *executable) classify(op compute.Classify) func(*block) {
	raw, in := floats(op.From.Raw), op.From.Inputs
	_, stride := e.shape(op.To)
	return func(b *block) {
		for i, row := range b.rows {
			obs, indices := raw.Data[int(row)*in.Size:][:in.Size], b.uint32s(op.To)[i*stride:]
			for j, category := range in.Categories {
				indices[j] = uint32(int(obs[category.At]) + category.Shift)
			}
		}
	}
}

// gather puts some rows of a buffer end to end. In a loop so short, the waits for memory overlap.
func gather[T float32 | uint32](to, from []T, rows []uint32, width int) []T {
	to = to[:len(rows)*width]
	for j := range width {
		for i, row := range rows {
			to[i*width+j] = from[int(row)*width+j]
		}
	}
	return to
}

func gatherFloats(to []float32, stride int, from []float32, rows []uint32, in *compute.Inputs) {
	size, places := in.Size, in.Floats
	for i, row := range rows {
		raw, x := from[int(row)*size:][:size], to[i*stride:][:len(places)]
		switch {
		case len(x) < size || size < 4:
			pickFloats(x, raw, places)
		case size <= 8: // a call would cost more than these two moves
			head, tail := [4]float32(raw), [4]float32(raw[size-4:])
			*(*[4]float32)(x), *(*[4]float32)(x[size-4:]) = head, tail
		default:
			copy(x, raw)
		}
	}
}

// pickFloats copies the values at some places, which are in order.
func pickFloats(to, from []float32, places []int) {
	const longRun = 8 // which is worth a call
	if n := len(places); n >= longRun && places[n-1]-places[0] == n-1 {
		copy(to[:n], from[places[0]:])
		return
	}
	for j, at := range places {
		to[j] = from[at]
	}
}

func (e *executable) store(op compute.Store) func(*block) {
	to := floats(op.To)
	width, stride := e.shape(op.From)
	return func(b *block) {
		for i, row := range b.rows {
			copy(to.Data[int(row)*width:][:width], b.areas[op.From][i*stride:])
		}
	}
}

func (e *executable) load(op compute.Load) func(*block) {
	from := floats(op.From)
	width, stride := e.shape(op.To)
	return func(b *block) { loadRows(b.areas[op.To], stride, from.Data, b.rows, width) }
}

func (e *executable) loadBits(op compute.LoadBits) func(*block) {
	from := uint32s(op.From)
	width, stride := e.shape(op.To)
	return func(b *block) { loadRows(b.uint32s(op.To), stride, from.Data, b.rows, width) }
}

func loadRows[T float32 | uint32](to []T, stride int, from []T, rows []uint32, width int) {
	if stride == width && width <= 4 {
		gather(to, from, rows, width)
		return
	}
	for i, row := range rows {
		copy(to[i*stride:], from[int(row)*width:][:width])
	}
}
