package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
)

// poolTaps lists, for each place of a window, where the positions under it begin in the map.
func poolTaps(w compute.Window) [][]int {
	_, columns := w.Places()
	taps := make([][]int, w.Positions())
	for position := range taps {
		top, left := position/columns*w.Stride, position%columns*w.Stride
		for y := top; y < min(top+w.Size, w.Height); y++ {
			for x := left; x < min(left+w.Size, w.Width); x++ {
				taps[position] = append(taps[position], (y*w.Width+x)*w.Channels)
			}
		}
	}
	return taps
}

func (e *executable) maxPool(op compute.MaxPool) func(*block) {
	channels, taps := op.Window.Channels, poolTaps(op.Window)
	return func(b *block) {
		for i := range b.rows {
			in, out := e.row(b, op.In, i), e.row(b, op.Out, i)
			for position, under := range taps {
				largest := out[position*channels:][:channels]
				copy(largest, in[under[0]:])
				for _, at := range under[1:] {
					e.kernels.Max(largest, in[at:][:channels])
				}
			}
		}
	}
}

func (e *executable) maxPoolBackward(op compute.MaxPool, back compute.Backward) func(*block) {
	channels, taps := op.Window.Channels, poolTaps(op.Window)
	unclaimed := e.reserveScratch(channels)
	return func(b *block) {
		left := e.scratch(b, unclaimed)
		for i := range b.rows {
			in, out := e.row(b, op.In, i), e.row(b, op.Out, i)
			inGrad, outGrad := e.row(b, back.InGrad, i), e.row(b, back.OutGrad, i)
			clear(inGrad)
			for position, under := range taps {
				copy(left, outGrad[position*channels:])
				for _, at := range under {
					e.kernels.Claim(left, inGrad[at:][:channels], in[at:][:channels], out[position*channels:][:channels])
				}
			}
		}
	}
}
