package classic

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// Draw implements env.Drawer.
func (c *cartPole) Draw(canvas env.Canvas) {
	const axle = 0.3
	x, length := c.X[0], c.physics.PoleLength
	sin, cos := math.Sincos(c.X[2])
	canvas.View(-trackEnd-0.5, -0.6, trackEnd+0.5, max(1.9, length+0.9))
	canvas.Pace(0.02)
	canvas.Line(env.Grey, 0.02, -trackEnd, 0.15, -trackEnd, 0, trackEnd, 0, trackEnd, 0.15)
	fallenX, fallenY := length*math.Sin(fallAngle), axle+length*math.Cos(fallAngle)
	canvas.Line(env.Faint, 0.01, x-fallenX, fallenY, x, axle, x+fallenX, fallenY)
	canvas.Polygon(env.Blue, x-0.28, 0.08, x+0.28, 0.08, x+0.28, axle, x-0.28, axle)
	canvas.Circle(env.Ink, x-0.17, 0.07, 0.06)
	canvas.Circle(env.Ink, x+0.17, 0.07, 0.06)
	canvas.Line(env.Orange, 0.06, x, axle, x+length*sin, axle+length*cos)
	canvas.Circle(env.Ink, x, axle, 0.02)
}

// Draw implements env.Drawer.
func (a *acrobot) Draw(canvas env.Canvas) {
	elbowX, elbowY := math.Sin(a.X[0]), -math.Cos(a.X[0])
	handX, handY := elbowX+math.Sin(a.X[0]+a.X[1]), elbowY-math.Cos(a.X[0]+a.X[1])
	canvas.View(-2.3, -2.3, 2.3, 2.3)
	canvas.Pace(1.0 / 15)
	canvas.Line(env.Green, 0.02, -2.2, 1, 2.2, 1)
	canvas.Line(env.Blue, 0.14, 0, 0, elbowX, elbowY)
	canvas.Line(env.Orange, 0.14, elbowX, elbowY, handX, handY)
	canvas.Circle(env.Ink, 0, 0, 0.04)
	canvas.Circle(env.Ink, elbowX, elbowY, 0.04)
}

// Draw implements env.Drawer.
func (m *mountainCar) Draw(canvas env.Canvas) {
	const rise, flag, pieces = 0.27, 0.5, 60
	height := func(x float64) float64 { return rise * math.Sin(3*x) }
	var hill []float64
	for i := range pieces + 1 {
		x := leftWall + (rightWall-leftWall)*float64(i)/pieces
		hill = append(hill, x, height(x))
	}
	canvas.View(leftWall-0.1, -0.42, rightWall+0.1, 0.52)
	canvas.Pace(1.0 / 30)
	canvas.Polygon(env.Faint, append([]float64{rightWall, -0.36, leftWall, -0.36}, hill...)...)
	canvas.Line(env.Grey, 0.006, hill...)
	foot := height(flag)
	canvas.Line(env.Ink, 0.005, flag, foot, flag, foot+0.16)
	canvas.Polygon(env.Green, flag, foot+0.16, flag+0.08, foot+0.135, flag, foot+0.11)

	x := m.X[0]
	sin, cos := math.Sincos(math.Atan(3 * rise * math.Cos(3*x)))
	place := func(ahead, up float64) (float64, float64) {
		return x + ahead*cos - up*sin, height(x) + ahead*sin + up*cos
	}
	var body []float64
	for _, corner := range [][2]float64{
		{-0.06, 0.018}, {0.06, 0.018}, {0.06, 0.045}, {0.03, 0.05}, {0.015, 0.075}, {-0.04, 0.075}, {-0.06, 0.05},
	} {
		cornerX, cornerY := place(corner[0], corner[1])
		body = append(body, cornerX, cornerY)
	}
	canvas.Polygon(env.Blue, body...)
	for _, ahead := range []float64{-0.035, 0.035} {
		wheelX, wheelY := place(ahead, 0.018)
		canvas.Circle(env.Ink, wheelX, wheelY, 0.015)
	}
}

// Draw implements env.Drawer.
func (p *pendulum) Draw(canvas env.Canvas) {
	sin, cos := math.Sincos(p.X[0])
	canvas.View(-1.4, -1.4, 1.4, 1.4)
	canvas.Circle(env.Faint, 0, 0, 1)
	canvas.Polygon(env.Green, 0, 1.17, 0.06, 1.27, -0.06, 1.27)
	canvas.Line(env.Blue, 0.08, 0, 0, -sin, cos)
	canvas.Circle(env.Orange, -sin, cos, 0.12)
	canvas.Circle(env.Ink, 0, 0, 0.025)
}
