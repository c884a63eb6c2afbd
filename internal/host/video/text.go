package video

import (
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// Letters are loaded at this size, and then scaled. Their middle is about so far above their baseline.
const (
	letterSize   fixed.Int26_6 = 1 << 14
	letterMiddle               = 0.35
)

// curveSteps is how many straight lines stand for a curve.
const curveSteps = 6

var typeface = sync.OnceValue(func() *sfnt.Font {
	face, _ := sfnt.Parse(gomedium.TTF) // it is built in, and whole
	return face
})

// textRenderer turns text into polygons.
type textRenderer struct{ buffer sfnt.Buffer }

// write centres a line on a point. A letter that the typeface lacks is a box.
func (l *textRenderer) write(text string, centre point, size float64) (polygons []polygon) {
	face := typeface()
	width := 0.0
	for _, letter := range text {
		glyph, _ := face.GlyphIndex(&l.buffer, letter)
		advance, _ := face.GlyphAdvance(&l.buffer, glyph, letterSize, font.HintingNone)
		segments, _ := face.LoadGlyph(&l.buffer, glyph, letterSize, nil)
		polygons = appendGlyph(polygons, segments, width)
		width += float64(advance) / float64(letterSize)
	}
	start := centre.plus(point{-width / 2, letterMiddle}, size)
	for _, corners := range polygons {
		for i, corner := range corners {
			corners[i] = start.plus(corner, size)
		}
	}
	return polygons
}

// appendGlyph adds a letter of size 1, which begins at some distance along the line.
func appendGlyph(polygons []polygon, segments sfnt.Segments, along float64) []polygon {
	place := func(p fixed.Point26_6) point {
		return point{along + float64(p.X)/float64(letterSize), float64(p.Y) / float64(letterSize)}
	}
	for _, segment := range segments {
		if segment.Op == sfnt.SegmentOpMoveTo {
			polygons = append(polygons, nil)
		}
		corners := &polygons[len(polygons)-1]
		if segment.Op != sfnt.SegmentOpQuadTo { // TrueType has no other curves
			*corners = append(*corners, place(segment.Args[0]))
			continue
		}
		from := (*corners)[len(*corners)-1]
		control := place(segment.Args[0])
		to := place(segment.Args[1])
		for step := 1.0; step <= curveSteps; step++ {
			share := step / curveSteps
			*corners = append(*corners, from.toward(control, share).toward(control.toward(to, share), share))
		}
	}
	return polygons
}
