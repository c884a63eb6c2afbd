package tanks

import (
	"fmt"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

var colours = [2]env.Colour{env.Blue, env.Red}

// Draw implements env.Drawer. Each goal has the colour of the team that guards it.
func (m *match) Draw(c env.Canvas) {
	const margin, captionHeight = 70, 90
	c.View(-halfLength-margin, -halfWidth-margin, halfLength+margin, halfWidth+margin+captionHeight)
	c.Line(env.Grey, 0, -halfLength, -halfWidth, halfLength, -halfWidth, halfLength, halfWidth, -halfLength, halfWidth,
		-halfLength, -halfWidth)
	c.Line(env.Faint, 0, 0, -halfWidth, 0, halfWidth)
	c.Circle("#88888828", float64(m.Cart), 0, cartReach)
	c.Line(env.Grey, 8, -goalLine, 0, goalLine, 0)
	for team, colour := range colours {
		x := float64(-ahead(team) * goalLine)
		c.Line(colour, 14, x, -110, x, 110)
	}
	cart := float64(m.Cart)
	c.Polygon(env.Orange, cart-50, -32, cart+50, -32, cart+50, 32, cart-50, 32)
	for i, t := range m.tanks() {
		t.draw(c, colours[m.teamOf(i)])
	}
	timeLeft := fmt.Sprintf("%.0f s", stepSeconds*float64(matchSteps-m.Steps))
	c.Text(env.Ink, 0, halfWidth+margin+captionHeight/4, 60, timeLeft)
}

func (t *tank) draw(c env.Canvas, colour env.Colour) {
	const half = tankWidth / 2
	if from, to := t.Shot[0], t.Shot[1]; from != to {
		c.Line(colour, 4, float64(from.X), float64(from.Y), float64(to.X), float64(to.Y))
	}
	x, y := float64(t.Position.X), float64(t.Position.Y)
	if !t.alive() {
		c.Line(colour, 6, x-half/2, y-half/2, x+half/2, y+half/2)
		c.Line(colour, 6, x-half/2, y+half/2, x+half/2, y-half/2)
		return
	}
	heading := math.Atan2(float64(t.Heading.Y), float64(t.Heading.X))
	toward := func(degrees, distance float64) []float64 {
		sin, cos := math.Sincos(heading + degrees*math.Pi/180)
		return []float64{x + distance*cos, y + distance*sin}
	}
	c.Polygon(colour, slices.Concat(toward(40, half), toward(140, half), toward(-140, half), toward(-40, half))...)
	c.Line(env.Ink, 8, append(toward(0, 0), toward(0, 1.6*half)...)...)
	c.Line(env.Ink, 8, slices.Concat(toward(-30, 1.2*half), toward(0, 1.2*half), toward(30, 1.2*half))...)
	c.Line(env.Green, 9, x-half, y+1.7*half, x-half+tankWidth*float64(t.Health)/fullHealth, y+1.7*half)
}
