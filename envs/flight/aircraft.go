package flight

import "math"

// Lengths are in world units, times in seconds and angles in radians. x and y are level, and z is up.
const (
	tick = 0.1

	slowest, fastest = 1000.0, 4000.0
	maxTurn          = 1.0 // radians a second
	maxClimb         = 0.5
	steepest         = math.Pi / 4

	// In each tick, a rate or a velocity closes this share of its gap to what the controls ask for.
	rateResponse, velocityResponse = 0.3, 0.15
)

// The values of an action, each from -1 to 1.
const (
	throttle = iota
	turn     // to the right
	climb
	controls
)

type vector [3]float64

func (v vector) minus(u vector) vector { return vector{v[0] - u[0], v[1] - u[1], v[2] - u[2]} }
func (v vector) dot(u vector) float64  { return v[0]*u[0] + v[1]*u[1] + v[2]*u[2] }
func (v vector) length() float64       { return math.Sqrt(v.dot(v)) }

// aircraft never rolls. What is exported is saved.
type aircraft struct {
	Position, Velocity  vector
	Heading, Pitch      float64
	TurnRate, ClimbRate float64
	// Axes are forward, right and up. They follow from the heading and the pitch.
	Axes [3]vector
	Goal vector
	Age  int
	// Goals counts this life's goals, less those lost to obstacles. Within means that it is inside an obstacle.
	Goals  int
	Within bool
}

func (a *aircraft) orient() {
	sinH, cosH := math.Sincos(a.Heading)
	sinP, cosP := math.Sincos(a.Pitch)
	a.Axes = [3]vector{{cosP * cosH, cosP * sinH, sinP}, {-sinH, cosH, 0}, {-sinP * cosH, -sinP * sinH, cosP}}
}

// fly moves the aircraft on by one tick. It slides along the edges of the map.
func (a *aircraft) fly(action []float32) {
	a.TurnRate += rateResponse * (maxTurn*float64(action[turn]) - a.TurnRate)
	a.ClimbRate += rateResponse * (maxClimb*float64(action[climb]) - a.ClimbRate)
	a.Heading += a.TurnRate * tick
	if math.Abs(a.Heading) > math.Pi {
		a.Heading -= math.Copysign(2*math.Pi, a.Heading)
	}
	a.Pitch = min(max(a.Pitch+a.ClimbRate*tick, -steepest), steepest)
	a.orient()
	speed := slowest + (fastest-slowest)*(float64(action[throttle])+1)/2
	for i, forward := range a.Axes[0] {
		a.Velocity[i] += velocityResponse * (speed*forward - a.Velocity[i])
		free := a.Position[i] + a.Velocity[i]*tick
		a.Position[i] = min(max(free, 0), mapSize[i])
		if a.Position[i] != free {
			a.Velocity[i] = 0
		}
	}
	a.Age++
}
