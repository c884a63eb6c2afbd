package render

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
)

// The most that one picture may hold.
const maxNumbers, maxText = 1 << 19, 1 << 16

const defaultSeconds, maxSeconds = 0.05, 5.0

// Picture is a view with shapes, an image, or text.
type Picture struct {
	// Seconds is how long to show it.
	Seconds float64 `json:"seconds"`
	// Bounds are the left, bottom, right and top.
	Bounds []float32 `json:"view,omitempty"`
	Shapes []Shape   `json:"shapes,omitempty"`
	PNG    []byte    `json:"png,omitempty"`
	Text   string    `json:"text,omitempty"`
	// Pixels is the image before it is made a PNG.
	Pixels image.Image `json:"-"`
}

// Shape is one call to an env.Canvas.
type Shape struct {
	Kind   string     `json:"kind"`
	Colour env.Colour `json:"colour"`
	Points []float32  `json:"points"`
	// Size is a line's width, a circle's radius or a text's height.
	Size float32 `json:"size,omitempty"`
	Text string  `json:"text,omitempty"`
}

// Renderer is a host whose one world makes its own pictures, as Python's do.
type Renderer interface {
	// Render gives an image or a text, and the seconds to show it for, or 0.
	Render() (pixels image.Image, text string, seconds float64, err error)
}

// CapturePNG takes a picture of a host's world, with any image as a PNG.
func CapturePNG(h host.Host, id int) (Picture, error) {
	p, err := Capture(h, id)
	if p.Pixels != nil {
		var encoded bytes.Buffer
		err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, p.Pixels)
		p.PNG = encoded.Bytes()
		p.Pixels = nil
	}
	return p, err
}

// Capture takes a picture of a host's world, with any image as Pixels.
func Capture(h host.Host, id int) (p Picture, err error) {
	if renderer, ok := h.(Renderer); ok {
		p.Pixels, p.Text, p.Seconds, err = renderer.Render()
		p.Pixels = copyOf(p.Pixels)
	} else if owner, ok := h.(host.Owner); ok {
		p, err = Draw(owner.World(id))
	}
	p.Text = p.Text[:min(len(p.Text), maxText)]
	if !(p.Seconds > 0) {
		p.Seconds = cmp.Or(h.Spec().Interval, defaultSeconds)
	}
	p.Seconds = min(p.Seconds, maxSeconds)
	return p, err
}

// copyOf keeps an image, which may be nil, past the world's next call.
func copyOf(pixels image.Image) image.Image {
	if pixels == nil {
		return nil
	}
	kept := image.NewRGBA(pixels.Bounds())
	draw.Draw(kept, kept.Rect, pixels, kept.Rect.Min, draw.Src)
	return kept
}

// Draw has a Go world draw itself. One that can only be played in a terminal is shown as it is there.
func Draw(world env.Env) (Picture, error) {
	c := &canvas{}
	err := host.Protect(func() error {
		if drawer, ok := world.(env.Drawer); ok {
			drawer.Draw(c)
		} else if playable, ok := world.(env.Playable); ok {
			c.Picture.Text = playable.Show(0)
			c.Seconds = 0.7
		}
		return nil
	})
	switch {
	case err != nil:
		err = fmt.Errorf("the world could not be drawn: %w", err)
	case c.numbers > maxNumbers:
		err = fmt.Errorf("the world's picture has %d numbers and letters, and the limit is %d", c.numbers, maxNumbers)
	case c.Bounds == nil && c.numbers > 0:
		err = finding.Refuse("the world's Draw gave no View",
			"Call View(left, bottom, right, top), with left below right and bottom below top.")
	case c.Bounds == nil && c.Picture.Text == "":
		err = finding.Refuse("this world does not draw itself", "To watch it, give it the method Draw(env.Canvas).")
	}
	return c.Picture, err
}

// canvas implements env.Canvas. It leaves out a shape that has a number which is not finite.
type canvas struct {
	Picture
	numbers int
}

func (c *canvas) View(left, bottom, right, top float64) {
	if bounds, finite := toFloat32(left, bottom, right, top); finite && bounds[0] < bounds[2] && bounds[1] < bounds[3] {
		c.Bounds = bounds
	}
}

func (c *canvas) Pace(seconds float64) { c.Seconds = seconds }

func (c *canvas) Line(colour env.Colour, width float64, points ...float64) {
	c.add("line", colour, width, "", points...)
}

func (c *canvas) Polygon(colour env.Colour, points ...float64) {
	c.add("polygon", colour, 0, "", points...)
}

func (c *canvas) Circle(colour env.Colour, x, y, radius float64) {
	c.add("circle", colour, radius, "", x, y)
}

func (c *canvas) Text(colour env.Colour, x, y, size float64, text string) {
	c.add("text", colour, size, text, x, y)
}

func (c *canvas) add(kind string, colour env.Colour, size float64, text string, points ...float64) {
	c.numbers += 1 + len(points) + len(text) + len(colour)
	if c.numbers > maxNumbers {
		return
	}
	converted, finite := toFloat32(points[:len(points)&^1]...)
	if finite && len(converted) > 0 && size >= 0 && size <= math.MaxFloat32 {
		c.Shapes = append(c.Shapes, Shape{Kind: kind, Colour: colour, Points: converted, Size: float32(size), Text: text})
	}
}

func toFloat32(values ...float64) (converted []float32, finite bool) {
	for _, v := range values {
		converted = append(converted, float32(v))
	}
	return converted, !slices.ContainsFunc(converted, func(v float32) bool { return !isFinite(v) })
}

func isFinite(v float32) bool { return !math.IsNaN(float64(v)) && !math.IsInf(float64(v), 0) }
