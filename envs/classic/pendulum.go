package classic

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// Pendulum is Gymnasium's Pendulum-v1.
var Pendulum = env.Definition{
	Name:    "pendulum",
	Summary: "Swing a pendulum up and hold it there. A good return is -160. Matches gym:Pendulum-v1.",
	Options: env.Options{"g": 10.0},
	New: func(o env.Options) (env.Env, error) {
		return env.OneAgent(&pendulum{gravity: o["g"].(float64)}), nil
	},
	Tuned: map[string]string{
		"ppo": `steps = 400_000`,
		"a2c": `steps = 2_000_000
			gamma = 0.95`,
	},
}

// pendulum's state is the angle from upright, and the spin.
type pendulum struct {
	state
	gravity float64
}

const maxPendulumSpin = 8

func (*pendulum) Spaces() ([]env.Field, []env.Head) {
	high := []float32{1, 1, maxPendulumSpin}
	return spaces(negated(high), high, env.Continuous("action", -2, 2, 1))
}

func (p *pendulum) Reset(seed uint64) error {
	p.start(seed, [2]float64{-math.Pi, math.Pi}, [2]float64{-1, 1})
	return nil
}

func (p *pendulum) Step(action []float32) (float64, env.Ending, error) {
	const tick = 0.05
	angle, spin := wrapped(p.X[0]), p.X[1]
	torque := float64(action[0])
	cost := angle*angle + 0.1*spin*spin + 0.001*torque*torque
	spin = clamp(spin+tick*(1.5*p.gravity*math.Sin(angle)+3*torque), -maxPendulumSpin, maxPendulumSpin)
	p.X[0], p.X[1] = angle+tick*spin, spin
	return -cost, p.finishStep(false, 200), nil
}

func (p *pendulum) Observe(obs []float32, _ []bool) {
	sin, cos := math.Sincos(p.X[0])
	obs[0], obs[1] = float32(cos), float32(sin)
	obs[2] = float32(p.X[1])
}
