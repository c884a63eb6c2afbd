package video

import (
	"bytes"
	"cmp"
	"image"
	"image/gif"
	"io"
	"math"
)

// A GIF counts time in hundredths of a second, and browsers slow down any frame that is shorter than two.
const ticksPerSecond, minDelay = 100, 2

// The parts of a GIF around its frames. The header's size is that of one with no colour table.
const (
	gifHeaderSize = 13
	gifLoop       = "\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
	gifTrailer    = "\x3b"
)

// gifEncoder writes each frame as it comes. The standard library wants them all in memory at once,
// so it is given them one by one, and the files that it makes are joined.
type gifEncoder struct {
	out       io.WriteCloser
	shown     *image.RGBA // as the frames so far leave the screen
	quantizer quantizer
	encoded   bytes.Buffer

	seconds float64
	ticks   int // that have been written
}

func (g *gifEncoder) add(frame *image.RGBA, seconds float64) error {
	g.seconds += seconds
	delay := int(math.Round(g.seconds*ticksPerSecond)) - g.ticks
	isFirst := g.shown == nil
	if delay < minDelay && !isFirst {
		return nil
	}
	delay = max(delay, minDelay)
	g.ticks += delay

	area := frame.Rect
	if isFirst {
		g.shown = image.NewRGBA(area)
	} else {
		area = changed(g.shown, frame)
	}
	copy(g.shown.Pix, frame.Pix)

	g.encoded.Reset()
	err := gif.EncodeAll(&g.encoded, &gif.GIF{
		Image: []*image.Paletted{g.quantizer.reduce(frame, area)},
		Delay: []int{delay}, Disposal: []byte{gif.DisposalNone},
		Config: image.Config{Width: frame.Rect.Dx(), Height: frame.Rect.Dy()},
	})
	if err != nil {
		return err
	}
	header := g.encoded.Next(gifHeaderSize)
	if isFirst {
		if _, err := io.WriteString(g.out, string(header)+gifLoop); err != nil {
			return err
		}
	}
	_, err = g.out.Write(bytes.TrimSuffix(g.encoded.Bytes(), []byte(gifTrailer)))
	return err
}

func (g *gifEncoder) close() error {
	_, err := io.WriteString(g.out, gifTrailer)
	return cmp.Or(err, g.out.Close())
}

// changed bounds the pixels in which two frames differ. It has at least one, since a frame must.
func changed(before, now *image.RGBA) (area image.Rectangle) {
	for y := range now.Rect.Dy() {
		was, is := before.Pix[y*now.Stride:][:now.Stride], now.Pix[y*now.Stride:][:now.Stride]
		if bytes.Equal(was, is) {
			continue
		}
		first, last := 0, len(is)-1
		for was[first] == is[first] {
			first++
		}
		for was[last] == is[last] {
			last--
		}
		area = area.Union(image.Rect(first/4, y, last/4+1, y+1))
	}
	return cmp.Or(area, image.Rect(0, 0, 1, 1))
}
