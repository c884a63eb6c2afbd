package cpu

import (
	"unsafe"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// codes views a tensor of classes as the integers that it holds.
func (b *block) codes(t compute.Tensor) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(&b.areas[t][0])), len(b.areas[t]))
}

func (r *routine) encode(op compute.Encode) func(*block) {
	from, mean, scale, in := floats(op.From), floats(op.Mean), floats(op.Scale), op.Inputs
	_, stride := r.shape(op.Floats)
	_, codeStride := r.shape(op.Indices)
	return func(b *block) {
		if op.Floats != 0 {
			// All rows are copied before any is read back, which a wide load would have to wait for.
			x := b.areas[op.Floats][:len(b.rows)*stride]
			gatherFloats(x, stride, from.Data, b.rows, &in)
			r.kernels.Normalize(x, mean.Data[:stride], scale.Data, op.Limit)
		}
		if op.Indices != 0 {
			for i, row := range b.rows {
				raw, codes := from.Data[int(row)*in.Size:][:in.Size], b.codes(op.Indices)[i*codeStride:]
				for j, category := range in.Categories {
					codes[j] = uint32(int(raw[category.At]) + category.Shift)
				}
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
			for j, at := range places {
				x[j] = raw[at]
			}
		case size <= 8: // a call would cost more than these two moves
			head, tail := [4]float32(raw), [4]float32(raw[size-4:])
			*(*[4]float32)(x), *(*[4]float32)(x[size-4:]) = head, tail
		default:
			copy(x, raw)
		}
	}
}

func (r *routine) store(op compute.Store) func(*block) {
	to := floats(op.To)
	width, stride := r.shape(op.From)
	return func(b *block) {
		for i, row := range b.rows {
			copy(to.Data[int(row)*width:][:width], b.areas[op.From][i*stride:])
		}
	}
}

func (r *routine) load(op compute.Load) func(*block) {
	from := floats(op.From)
	width, stride := r.shape(op.To)
	return func(b *block) {
		for i, row := range b.rows {
			copy(b.areas[op.To][i*stride:], from.Data[int(row)*width:][:width])
		}
	}
}

func (r *routine) copy(op compute.Copy) func(*block) {
	_, fromStride := r.shape(op.From)
	_, toStride := r.shape(op.To)
	return func(b *block) {
		for i := range b.rows {
			from, to := b.areas[op.From][i*fromStride+op.FromAt:][:op.Width], b.areas[op.To][i*toStride+op.ToAt:][:op.Width]
			if !op.Add {
				copy(to, from)
				continue
			}
			for j, v := range from {
				to[j] += v
			}
		}
	}
}

func (r *routine) largest(op compute.MaxAbs) func(*block) {
	to := floats(op.To)
	width, stride := r.shape(op.From)
	return func(b *block) {
		for i, row := range b.rows {
			size := float32(0)
			for _, v := range b.areas[op.From][i*stride:][:width] {
				size = max(size, v, -v)
			}
			to.Data[row] = size
		}
	}
}
