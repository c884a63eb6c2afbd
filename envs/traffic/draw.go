package traffic

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// For the picture, the ramp runs beside the road and bends into it just before the merge point.
const laneWidth, rampOffset, bendLength = 7.0, -20.0, 70.0

// across is how far a place on a lane is from the middle of the main road.
func across(lane int, place float64) float64 {
	if lane == mainLane {
		return 0
	}
	left := min(max((mergePoint-place)/bendLength, 0), 1)
	return rampOffset * left * left * (3 - 2*left)
}

// Draw implements env.Drawer. A car has the colour of the lane that it came by, or is red if it has nearly stopped.
func (r *road) Draw(c env.Canvas) {
	c.View(-8, -42, roadLength+8, 28)
	c.Pace(tick / 5)
	for lane := range lanes {
		var path []float64
		for place := 0.0; place <= roadLength; place += 5 {
			path = append(path, place, across(lane, place))
		}
		c.Line(env.Faint, laneWidth, path...)
	}
	c.Line(env.Grey, 0, mergePoint, laneWidth/2, mergePoint, laneWidth+1)
	c.Text(env.Grey, mergePoint, laneWidth+4, 3.2, "merge")
	for _, car := range r.Cars {
		colour := [lanes]env.Colour{mainLane: env.Blue, rampLane: env.Orange}[car.Lane]
		if car.Speed < 2 {
			colour = env.Red
		}
		const width = 2.6
		x, y := car.Place, across(car.Lane, car.Place)
		sin, cos := math.Sincos(math.Atan(across(car.Lane, x+0.5) - across(car.Lane, x-0.5)))
		reach := (carLength - width) / 2 // the line's round ends are the rest
		c.Line(colour, width, x-reach*cos, y-reach*sin, x+reach*cos, y+reach*sin)
	}
}
