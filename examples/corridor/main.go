// Corridor trains an agent in a world of your own, with the whole command line:
//
//	go run ./examples/corridor train corridor
package main

import (
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/cli"
	"github.com/surefoot-rl/surefoot/env"
)

// corridor has a walker and a door. Each step costs a little, and reaching the door pays 1.
type corridor struct{ length, walker, door, steps int }

func (c *corridor) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("walker"), env.Floats("door")}, []env.Head{env.Discrete("move", 2)}
}

func (c *corridor) Reset(seed uint64) error {
	rng := rand.New(rand.NewPCG(seed, 0))
	c.walker, c.steps = rng.IntN(c.length), 0
	c.door = (c.walker + 1 + rng.IntN(c.length-1)) % c.length
	return nil
}

func (c *corridor) Step(action []float32) (float64, env.Ending, error) {
	c.walker += 2*int(action[0]) - 1
	c.steps++
	switch {
	case c.walker == c.door:
		return 1, env.Terminated, nil
	case c.steps == 4*c.length:
		return -0.01, env.Truncated, nil
	}
	return -0.01, env.Running, nil
}

func (c *corridor) Observe(obs []float32, legal []bool) {
	obs[0], obs[1] = float32(c.walker), float32(c.door)
	legal[0], legal[1] = c.walker > 0, c.walker < c.length-1 // no walking into walls
}

var definition = env.Definition{
	Name:    "corridor",
	Summary: "Walk to the door. Best return 0.94.",
	Options: env.Options{"length": 20}, // --set env.length=50
	Tuned:   map[string]string{"ppo": "steps = 100_000"},
	New: func(o env.Options) (env.Env, error) {
		return env.OneAgent(&corridor{length: o["length"].(int)}), nil
	},
}

func main() {
	surefoot.Register(definition)
	cli.Main()
}
