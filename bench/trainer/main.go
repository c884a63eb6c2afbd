// Command trainer is the surefoot command, with the worlds that only the benchmarks need.
package main

import (
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/cli"
	"github.com/surefoot-rl/surefoot/env"
)

var screen = env.Field{Name: "screen", Kind: env.KindImage, Shape: []int{4, 84, 84}, ChannelsFirst: true}

// static shows a random stretch of the same noise at every step, and pays at random. peer.py has its twin.
type static struct {
	noise []byte
	rng   *rand.Rand
	steps int
}

func newStatic(env.Options) (env.Env, error) {
	s := &static{noise: make([]byte, 1<<16)}
	_, err := rand.NewChaCha8([32]byte{}).Read(s.noise)
	return env.OneAgent(s), err
}

func (*static) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{screen}, []env.Head{env.Discrete("move", 6)}
}

func (s *static) Reset(seed uint64) error {
	s.rng = rand.New(rand.NewPCG(seed, 0))
	s.steps = 0
	return nil
}

func (s *static) Step([]float32) (float64, env.Ending, error) {
	s.steps++
	if s.steps == 500 {
		return s.rng.Float64(), env.Terminated, nil
	}
	return s.rng.Float64(), env.Running, nil
}

func (s *static) Observe(obs []float32, _ []bool) {
	copy(screen.Pixels(obs), s.noise[s.rng.IntN(len(s.noise)/2):])
}

func init() {
	for _, world := range []env.Definition{
		{Name: "static", Summary: "Noise.", New: newStatic},
		{Name: "swarm", Summary: "Walkers come and go.", Options: env.Options{"agents": 200}, New: newSwarm},
		{Name: "spread", Summary: "Three discs cover three landmarks.", New: newSpread},
		{Name: "warehouse", Summary: "Robots fetch shelves.", Options: env.Options{"apart": false}, New: newWarehouse},
	} {
		surefoot.Register(world)
	}
}

func main() { cli.Main() }
