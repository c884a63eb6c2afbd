package flight

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// followed is how many aircraft are drawn with their goals, since all the goals would hide the sky.
const followed = 3

// Draw implements env.Drawer. It shows the sky from above, where a higher aircraft is larger.
func (s *sky) Draw(c env.Canvas) {
	const margin, squares = 600, 6
	c.View(-margin, -margin, mapWidth+margin, mapWidth+margin)
	for i := range squares + 1 {
		at := float64(i) * mapWidth / squares
		c.Line(env.Faint, 0, at, 0, at, mapWidth)
		c.Line(env.Faint, 0, 0, at, mapWidth, at)
	}
	for _, centre := range s.Obstacles {
		x, y := fromAbove(centre)
		c.Circle("#e5484d30", x, y, obstacleRadius)
	}
	for i := range s.Aircraft[:min(followed, len(s.Aircraft))] {
		x, y := fromAbove(s.Aircraft[i].Position)
		goalX, goalY := fromAbove(s.Aircraft[i].Goal)
		c.Circle("#30a46c38", goalX, goalY, goalRadius)
		c.Circle(env.Green, goalX, goalY, 120)
		c.Line(env.Orange, 0, x, y, goalX, goalY)
	}
	for i := len(s.Aircraft) - 1; i >= 0; i-- {
		a, colour := &s.Aircraft[i], env.Blue
		if a.Within {
			colour = env.Red
		} else if i < followed {
			colour = env.Orange
		}
		a.draw(c, colour)
	}
}

// fromAbove mirrors y, so that a turn to the right looks like one.
func fromAbove(v vector) (x, y float64) { return v[0], mapWidth - v[1] }

func (a *aircraft) draw(c env.Canvas, colour env.Colour) {
	x, y := fromAbove(a.Position)
	size := 220 + 300*a.Position[2]/mapHeight
	sin, cos := math.Sincos(-a.Heading)
	var outline []float64
	for _, corner := range [][2]float64{{1, 0}, {-0.7, 0.65}, {-0.3, 0}, {-0.7, -0.65}} {
		outline = append(outline, x+size*(corner[0]*cos-corner[1]*sin), y+size*(corner[0]*sin+corner[1]*cos))
	}
	c.Polygon(colour, outline...)
}
