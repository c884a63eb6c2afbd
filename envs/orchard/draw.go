package orchard

import (
	"fmt"
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// Draw implements env.Drawer. It shows the ground from above, and beside it what the camera sees.
func (o *orchard) Draw(c env.Canvas) {
	const edge, gap = width / 2, 1
	c.View(-edge-gap, -edge-gap, 3*edge+2*gap, edge+gap)
	c.Pace(1.0 / 15)
	c.Polygon(grass.drawn(), -edge, -edge, edge, -edge, edge, edge, -edge, edge)
	for i, thing := range o.Things {
		shade := rock
		if i < apples {
			shade = apple
		}
		c.Circle(shade.drawn(), thing.X, thing.Y, radius)
	}
	sin, cos := math.Sincos(o.Heading)
	var outline []float64
	for _, corner := range []point{{0.6, 0}, {-0.4, 0.4}, {-0.4, -0.4}} {
		outline = append(outline, o.Cart.X+corner.X*cos-corner.Y*sin, o.Cart.Y+corner.X*sin+corner.Y*cos)
	}
	c.Polygon("#ffffff", outline...)
	o.drawView(c, edge+gap, edge)
}

// drawView draws each row of the camera's picture as stretches of one colour, from its top left corner.
func (o *orchard) drawView(c env.Canvas, left, top float64) {
	pixels, size := o.camera.snapshot(&o.state), o.camera.size
	cell := width / float64(size)
	for first, end := 0, 0; first < size*size; first = end {
		shade := colour(pixels[3*first:])
		end = first + 1
		for end%size > 0 && colour(pixels[3*end:]) == shade {
			end++
		}
		x, y := left+cell*float64(first%size), top-cell*float64(first/size)
		// Each reaches under the next row, so that no seam shows.
		farX, farY := x+cell*float64(end-first), max(y-1.5*cell, top-width)
		c.Polygon(shade.drawn(), x, y, farX, y, farX, farY, x, farY)
	}
}

func (c colour) drawn() env.Colour { return env.Colour(fmt.Sprintf("#%x", c[:])) }
