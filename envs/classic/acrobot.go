package classic

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// Acrobot is Gymnasium's Acrobot-v1 (Sutton, 1996).
var Acrobot = env.Definition{
	Name:    "acrobot",
	Summary: "Swing a two-link arm above a bar. A good return is -80. Matches gym:Acrobot-v1.",
	New:     func(env.Options) (env.Env, error) { return env.OneAgent(&acrobot{}), nil },
	Tuned: map[string]string{
		"ppo": `steps = 400_000`,
		"a2c": `steps = 1_000_000`,
	},
}

// acrobot's state is the angles of the shoulder and the elbow, then their spins.
type acrobot struct{ state }

const maxShoulderSpin, maxElbowSpin = 4 * math.Pi, 9 * math.Pi

func (*acrobot) Spaces() ([]env.Field, []env.Head) {
	high := []float32{1, 1, 1, 1, maxShoulderSpin, maxElbowSpin}
	return spaces(negated(high), high, env.Discrete("action", 3))
}

func (a *acrobot) Reset(seed uint64) error {
	near := [2]float64{-0.1, 0.1}
	a.start(seed, near, near, near, near)
	return nil
}

// acrobotRates is the derivative of the state, for links of unit mass, length and inertia.
func acrobotRates(x [4]float64, torque float64) [4]float64 {
	const gravity = 9.8
	sin, cos := math.Sincos(x[1])
	whole, shared, forearm := 3.5+cos, 1.25+cos/2, 1.25 // the matrix of inertia
	elbowPull := gravity / 2 * math.Sin(x[0]+x[1])
	shoulderPull := elbowPull + 1.5*gravity*math.Sin(x[0]) - sin*x[3]*(x[3]/2+x[2])
	elbow := (torque + shared/whole*shoulderPull - sin*x[2]*x[2]/2 - elbowPull) / (forearm - shared*shared/whole)
	return [4]float64{x[2], x[3], -(shared*elbow + shoulderPull) / whole, elbow}
}

func (a *acrobot) Step(action []float32) (float64, env.Ending, error) {
	const tick = 0.2
	var rates [4]float64
	next := a.X
	for _, stage := range [4]struct{ ahead, weight float64 }{{0, 1}, {0.5, 2}, {0.5, 2}, {1, 1}} { // Runge-Kutta
		probe := a.X
		for i := range probe {
			probe[i] += stage.ahead * tick * rates[i]
		}
		rates = acrobotRates(probe, float64(action[0])-1)
		for i := range next {
			next[i] += stage.weight * tick / 6 * rates[i]
		}
	}
	a.X = [4]float64{
		wrapped(next[0]),
		wrapped(next[1]),
		clamp(next[2], -maxShoulderSpin, maxShoulderSpin),
		clamp(next[3], -maxElbowSpin, maxElbowSpin),
	}
	if -math.Cos(a.X[0])-math.Cos(a.X[0]+a.X[1]) > 1 {
		return 0, a.finishStep(true, 500), nil
	}
	return -1, a.finishStep(false, 500), nil
}

func (a *acrobot) Observe(obs []float32, _ []bool) {
	for joint := range 2 {
		sin, cos := math.Sincos(a.X[joint])
		obs[2*joint], obs[2*joint+1] = float32(cos), float32(sin)
		obs[4+joint] = float32(a.X[2+joint])
	}
}
