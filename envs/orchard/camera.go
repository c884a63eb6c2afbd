package orchard

import (
	"cmp"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

const (
	// The camera sees a quarter of a turn, from near to far ahead.
	near, far = 0.3, width / 2
	// horizon is the share of the picture that is sky.
	horizon   = 0.35
	eyeHeight = 0.9
)

type colour [3]byte

// They differ in brightness too, so that they can be told apart in grey.
var (
	sky, grass  = colour{110, 160, 220}, colour{50, 125, 60}
	apple, rock = colour{255, 215, 40}, colour{25, 20, 35}
)

// camera renders the view ahead of the cart.
type camera struct {
	field    env.Field
	size     int
	backdrop []byte
	visible  []sighting
	spare    []byte
}

// sighting is a thing as the cart sees it.
type sighting struct {
	ahead, right float64
	colour       colour
}

func newCamera(size int) camera {
	c := camera{field: env.Image("camera", size, size, 3), size: size}
	for y := range size {
		shade := grass
		if float64(y)+0.5 < horizon*float64(size) {
			shade = sky
		}
		c.backdrop = append(c.backdrop, slices.Repeat(shade[:], size)...)
	}
	return c
}

func (c *camera) render(pixels []byte, s *state) {
	copy(pixels, c.backdrop)
	sin, cos := math.Sincos(s.Heading)
	c.visible = c.visible[:0]
	for i := range s.Things {
		to := s.offset(i)
		seen := sighting{ahead: to.X*cos + to.Y*sin, right: to.X*sin - to.Y*cos, colour: rock}
		if i < apples {
			seen.colour = apple
		}
		if seen.ahead > near && to.length() < far {
			c.visible = append(c.visible, seen)
		}
	}
	slices.SortStableFunc(c.visible, func(a, b sighting) int { return cmp.Compare(b.ahead, a.ahead) })
	side := float64(c.size)
	for _, seen := range c.visible {
		scale := side / 2 / seen.ahead
		c.fillDisc(pixels, side/2+scale*seen.right, horizon*side+scale*(eyeHeight-radius), scale*radius, seen.colour)
	}
}

// snapshot renders into the camera's own memory.
func (c *camera) snapshot(s *state) []byte {
	c.spare = slices.Grow(c.spare[:0], len(c.backdrop))[:len(c.backdrop)]
	c.render(c.spare, s)
	return c.spare
}

// fillDisc colours the pixels whose centres it covers.
func (c *camera) fillDisc(pixels []byte, x, y, r float64, shade colour) {
	nearest := func(edge float64) int { return min(max(int(math.Round(edge)), 0), c.size) }
	for row := nearest(y - r); row < nearest(y+r); row++ {
		down := float64(row) + 0.5 - y
		half := math.Sqrt(max(r*r-down*down, 0))
		for column, end := nearest(x-half), nearest(x+half); column < end; column++ {
			*(*colour)(pixels[3*(row*c.size+column):]) = shade
		}
	}
}
