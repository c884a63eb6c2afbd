package classic

import (
	"cmp"
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// CartPole is Gymnasium's CartPole-v1 (Barto, Sutton and Anderson, 1983).
var CartPole = env.Definition{
	Name:    "cartpole",
	Summary: "Balance a pole on a cart. Best return 500. Matches gym:CartPole-v1.",
	New:     func(env.Options) (env.Env, error) { return env.OneAgent(newCartPole()), nil },
	Tuned: map[string]string{
		"ppo": `steps = 60_000
			ppo = {batch = 1024, epochs = 6}`,
		"a2c": `steps = 500_000`,
	},
}

// cartPole's state is the cart's place and speed, then the pole's angle and spin.
type cartPole struct {
	state
	physics cartPolePhysics
}

type cartPolePhysics struct{ Gravity, Force, PoleLength, PoleMass float64 }

var usualCartPole = cartPolePhysics{Gravity: 9.8, Force: 10, PoleLength: 1, PoleMass: 0.1}

func newCartPole() *cartPole { return &cartPole{physics: usualCartPole} }

const (
	trackEnd  = 2.4
	fallAngle = 12 * math.Pi / 180
)

func (*cartPole) Spaces() ([]env.Field, []env.Head) {
	high := []float32{2 * trackEnd, math.MaxFloat32, 2 * fallAngle, math.MaxFloat32}
	return spaces(negated(high), high, env.Discrete("action", 2))
}

// SetParameters implements env.Parameterized.
func (c *cartPole) SetParameters(p *env.Parameters) error {
	c.physics = usualCartPole
	return cmp.Or(
		readPositive(p, "gravity", &c.physics.Gravity),
		readPositive(p, "force", &c.physics.Force),
		readPositive(p, "pole_length", &c.physics.PoleLength),
		readPositive(p, "pole_mass", &c.physics.PoleMass),
	)
}

// Save implements env.Saver.
func (c *cartPole) Save() ([]byte, error) { return c.saveWith(c.physics) }

// Load implements env.Saver.
func (c *cartPole) Load(saved []byte) error { return c.loadWith(saved, &c.physics) }

func (c *cartPole) Reset(seed uint64) error {
	near := [2]float64{-0.05, 0.05}
	c.start(seed, near, near, near, near)
	return nil
}

func (c *cartPole) Step(action []float32) (float64, env.Ending, error) {
	const tick, cartMass = 0.02, 1
	gravity, force := c.physics.Gravity, c.physics.Force*(2*float64(action[0])-1)
	mass, poleMass, half := cartMass+c.physics.PoleMass, c.physics.PoleMass, c.physics.PoleLength/2
	place, speed, angle, spin := c.X[0], c.X[1], c.X[2], c.X[3]
	sin, cos := math.Sincos(angle)
	push := (force + poleMass*half*spin*spin*sin) / mass
	twist := (gravity*sin - cos*push) / (half * (4.0/3 - poleMass*cos*cos/mass))
	push -= poleMass * half * twist * cos / mass
	c.X = [4]float64{place + tick*speed, speed + tick*push, angle + tick*spin, spin + tick*twist}
	return 1, c.finishStep(math.Abs(c.X[0]) > trackEnd || math.Abs(c.X[2]) > fallAngle, 500), nil
}

func (c *cartPole) Observe(obs []float32, _ []bool) {
	for i, v := range c.X {
		obs[i] = float32(v)
	}
}
