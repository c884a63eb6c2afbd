package bao

import (
	"fmt"
	"strconv"

	"github.com/surefoot-rl/surefoot/env"
)

// Draw implements env.Drawer. South is at the bottom, and the pit that was last played is ringed.
func (g *game) Draw(c env.Canvas) {
	const middle = (columns - 1) / 2.0
	c.View(-1, -4.2, columns, 3.6)
	c.Pace(0.7)
	c.Line(env.Grey, 0, -0.45, 0, columns-0.55, 0)
	rings := [2]ring{g.Position.Own, g.Position.Other}
	for seat, colour := range [2]env.Colour{env.Blue, env.Orange} {
		own, side := rings[seat^g.mover()], float64(2*seat-1)
		c.Text(colour, middle, side*2.7, 0.32, fmt.Sprintf("%s has %d seeds", seats[seat], own.seeds()))
		for pit, seeds := range own {
			column, depth := pit, 1.65
			if pit >= columns {
				column, depth = pits-1-pit, 0.65
			}
			x, y := middle-side*(float64(column)-middle), side*depth
			if g.Plies > 0 && seat != g.mover() && pit == int(g.LastPit) {
				c.Circle(colour, x, y, 0.47)
			}
			c.Circle(env.Faint, x, y, 0.43)
			if seeds > 0 {
				c.Text(colour, x, y, 0.4, strconv.Itoa(int(seeds)))
			}
		}
	}
	last := 1 - g.mover()
	c.Text(env.Ink, middle, -3.5, 0.3, g.lastMove(seats[last]))
}
