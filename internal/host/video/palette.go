package video

import (
	"cmp"
	"image"
	"image/color"
	"slices"
)

// quantizer gives a frame a palette of its own, by median cut. Nothing is dithered, so flat colours stay flat.
type quantizer struct {
	cells [1 << 15]cell // by five bits each of red, green and blue
}

// cell is the pixels of nearly one colour.
type cell struct {
	pixels int
	// commonest is the colour of the majority, if there is one, by the Boyer-Moore vote.
	commonest color.RGBA
	votes     int
	index     uint8 // in the palette
}

func (q *quantizer) cellOf(c color.RGBA) *cell {
	return &q.cells[int(c.R>>3)<<10|int(c.G>>3)<<5|int(c.B>>3)]
}

func (c *cell) add(colour color.RGBA) {
	c.pixels++
	switch {
	case c.votes == 0:
		c.commonest, c.votes = colour, 1
	case c.commonest == colour:
		c.votes++
	default:
		c.votes--
	}
}

func (c *cell) level(channel int) int {
	return int([3]uint8{c.commonest.R, c.commonest.G, c.commonest.B}[channel])
}

// reduce gives an area of a frame in at most 256 colours.
func (q *quantizer) reduce(frame *image.RGBA, area image.Rectangle) *image.Paletted {
	var used []*cell
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			colour := frame.RGBAAt(x, y)
			c := q.cellOf(colour)
			if c.pixels == 0 {
				used = append(used, c)
			}
			c.add(colour)
		}
	}
	reduced := image.NewPaletted(area, nil)
	for i, b := range split(used, 256) {
		// A background keeps its exact colour, or the edge of each frame's area would show.
		largest := slices.MaxFunc(b.cells, func(a, b *cell) int { return cmp.Compare(a.pixels, b.pixels) })
		reduced.Palette = append(reduced.Palette, largest.commonest)
		for _, c := range b.cells {
			c.index = uint8(i)
		}
	}
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			reduced.SetColorIndex(x, y, q.cellOf(frame.RGBAAt(x, y)).index)
		}
	}
	for _, c := range used {
		*c = cell{}
	}
	return reduced
}

// box is cells that share a place in the palette.
type box struct {
	cells []*cell
	// width is the range of their colours, in the channel where that is widest.
	width, channel int
}

func newBox(cells []*cell) box {
	b := box{cells: cells}
	for channel := range 3 {
		low, high := 255, 0
		for _, c := range cells {
			low = min(low, c.level(channel))
			high = max(high, c.level(channel))
		}
		if high-low > b.width {
			b.width, b.channel = high-low, channel
		}
	}
	return b
}

// split halves the widest box until there are enough, or each has one cell.
func split(cells []*cell, limit int) []box {
	boxes := []box{newBox(cells)}
	for len(boxes) < min(limit, len(cells)) {
		widest := &boxes[0]
		for i := range boxes {
			if boxes[i].width > widest.width {
				widest = &boxes[i]
			}
		}
		both, channel := widest.cells, widest.channel
		slices.SortFunc(both, func(a, b *cell) int { return cmp.Compare(a.level(channel), b.level(channel)) })
		*widest = newBox(both[:len(both)/2])
		boxes = append(boxes, newBox(both[len(both)/2:]))
	}
	return boxes
}
