package classic

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// MountainCar is Gymnasium's MountainCar-v0 (Moore, 1990).
var MountainCar = env.Definition{
	Name:    "mountaincar",
	Summary: "Rock a weak car up a hill. A good return is -110. Matches gym:MountainCar-v0.",
	New:     func(env.Options) (env.Env, error) { return env.OneAgent(newMountainCar()), nil },
	Tuned: map[string]string{
		"ppo": `steps = 1_000_000`,
		"a2c": `steps = 2_000_000`,
	},
}

// mountainCar's state is the car's place and speed.
type mountainCar struct {
	state
	force float64
}

const usualCarForce = 0.001

func newMountainCar() *mountainCar { return &mountainCar{force: usualCarForce} }

const leftWall, rightWall, maxCarSpeed = -1.2, 0.6, 0.07

func (*mountainCar) Spaces() ([]env.Field, []env.Head) {
	return spaces([]float32{leftWall, -maxCarSpeed}, []float32{rightWall, maxCarSpeed}, env.Discrete("action", 3))
}

// SetParameters implements env.Parameterized.
func (m *mountainCar) SetParameters(p *env.Parameters) error {
	m.force = usualCarForce
	return readPositive(p, "force", &m.force)
}

// Save implements env.Saver.
func (m *mountainCar) Save() ([]byte, error) { return m.saveWith(m.force) }

// Load implements env.Saver.
func (m *mountainCar) Load(saved []byte) error { return m.loadWith(saved, &m.force) }

func (m *mountainCar) Reset(seed uint64) error {
	m.start(seed, [2]float64{-0.6, -0.4})
	return nil
}

func (m *mountainCar) Step(action []float32) (float64, env.Ending, error) {
	const gravity, flag = 0.0025, 0.5
	speed := clamp(m.X[1]+(m.force*(float64(action[0])-1)-gravity*math.Cos(3*m.X[0])), -maxCarSpeed, maxCarSpeed)
	place := clamp(m.X[0]+speed, leftWall, rightWall)
	if place == leftWall {
		speed = max(speed, 0)
	}
	m.X[0], m.X[1] = place, speed
	return -1, m.finishStep(place >= flag && speed >= 0, 200), nil
}

func (m *mountainCar) Observe(obs []float32, _ []bool) {
	obs[0], obs[1] = float32(m.X[0]), float32(m.X[1])
}
