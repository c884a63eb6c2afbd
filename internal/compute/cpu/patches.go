package cpu

import (
	"unsafe"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// patches finds the values under each place of a window, so that a product can read them where they lie.
type patches struct {
	compute.Window
	// A patch's value is at its position's offset plus its tap's, in a map of so many floats.
	positionAt, tapAt []int32
	size              int
	// planar means that the map has a plane for each channel, as an image does. Otherwise they are side by side.
	planar bool
	// read gives the map of one of a block's rows. If it must make one, it does so in the first or second of two rooms.
	read func(b *block, row, room int) []float32
	// rooms is the scratch that holds those two, end to end.
	rooms int
}

// patchesOf is for a window over a tensor. If the window reaches past the map, it reads a copy that has a border.
// With copied, it always reads a copy.
func (e *executable) patchesOf(w compute.Window, in compute.Tensor, copied bool) *patches {
	rows, columns := w.Places()
	height, width := w.Reach()
	image, planar := e.images[in]
	p := &patches{Window: w, planar: planar}
	pixel, channel := w.Channels, 1
	p.size = kernel.Pad(height * width * w.Channels)
	if planar {
		pixel, channel = 1, kernel.Pad(height*width)
		p.size = channel * w.Channels
	}
	for position := range rows * columns {
		y, x := position/columns*w.Stride, position%columns*w.Stride
		p.positionAt = append(p.positionAt, int32((y*width+x)*pixel))
	}
	for tap := range w.Taps() {
		y, x := tap/w.Channels/w.Size, tap/w.Channels%w.Size
		p.tapAt = append(p.tapAt, int32((y*width+x)*pixel+tap%w.Channels*channel))
	}

	p.rooms = e.reserveScratch(2 * p.size)
	hasBorder, corner := height != w.Height || width != w.Width, (w.Padding*width+w.Padding)*pixel
	lines, length := w.Height, w.Width*pixel
	if !hasBorder {
		lines, length = 1, w.Height*length
	}
	p.read = func(b *block, row, room int) []float32 {
		if !planar && !hasBorder && !copied {
			return e.row(b, in, row)
		}
		to := e.scratch(b, p.rooms)[room*p.size:][:p.size]
		if !planar {
			for y := range lines {
				copy(to[corner+y*width*pixel:], e.row(b, in, row)[y*length:][:length])
			}
			return to
		}
		bytes := imageBytes(image, b.rows[row])
		mean, scale := imageStats(image)
		for line := range w.Channels * lines {
			at := line/lines*channel + corner + line%lines*width
			e.kernels.Widen(to[at:], bytes[line*length:][:length], mean[line*length:], scale)
		}
		return to
	}
	return p
}

func imageBytes(op compute.ReadImage, row uint32) []byte {
	words := uint32s(op.From.Pixels).Data
	all := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 4*len(words))
	return all[int(row)*op.From.Inputs.PixelBytes()+op.Image.At:][:op.Image.Size()]
}

func imageStats(op compute.ReadImage) (mean []float32, scale float32) {
	at := op.From.Inputs.ImageStats(op.Image)
	return floats(op.From.Mean).Data[at:], floats(op.From.Scale).Data[at]
}

// findImages notes the images that only convolutions read. Those get no area, since a convolution widens
// the bytes of one row at a time, in the cache.
func (e *executable) findImages() {
	e.images = map[compute.Tensor]compute.ReadImage{}
	for _, op := range e.program.Rows {
		if back, isBackward := op.(compute.Backward); isBackward {
			op = back.Of
		}
		switch op := op.(type) {
		case compute.ReadImage:
			e.images[op.To] = op
		case compute.Conv2D:
		default:
			for _, t := range tensorsOf(op) {
				delete(e.images, t)
			}
		}
	}
	for t := range e.images {
		e.strides[t] = 0
	}
}

func (e *executable) readImage(op compute.ReadImage) func(*block) {
	if _, readInPlace := e.images[op.To]; readInPlace {
		return func(*block) {}
	}
	area, channels := op.Image.Height*op.Image.Width, op.Image.Channels
	return func(b *block) {
		mean, scale := imageStats(op)
		for i, row := range b.rows {
			to, bytes := e.row(b, op.To, i), imageBytes(op, row)
			for channel := range channels {
				for position, shade := range bytes[channel*area:][:area] {
					to[position*channels+channel] = (float32(shade) - mean[channel*area+position]) * scale
				}
			}
		}
	}
}
