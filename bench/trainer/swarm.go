package main

import (
	"math/rand/v2"
	"strconv"

	"github.com/surefoot-rl/surefoot/env"
)

// swarm is one endless world of walkers. Each lives about 100 steps, and a newcomer replaces it.
// It does next to no work of its own, so that the trainer's is what is measured.
type swarm struct {
	rng           *rand.Rand
	slots         []int
	places        []float32
	agents, names int
}

func newSwarm(o env.Options) (env.Env, error) { return &swarm{agents: o["agents"].(int)}, nil }

func (*swarm) Spec() env.Spec {
	return env.Spec{Endless: true, Groups: []env.Group{{
		Name:        env.DefaultGroup,
		Observation: []env.Field{env.Floats("place", 4)},
		Action:      []env.Head{env.Discrete("move", 2)},
	}}}
}

func (s *swarm) Reset(seed uint64, f *env.Frame) error {
	s.rng = rand.New(rand.NewPCG(seed, 0))
	s.slots = make([]int, s.agents)
	s.places = make([]float32, s.agents)
	for i := range s.slots {
		s.join(f, i)
		s.ask(f, i)
	}
	return nil
}

func (s *swarm) Step(f *env.Frame) error {
	for i, slot := range s.slots {
		s.places[i] += 2*f.Action(slot)[0] - 1
		f.Reward(slot, -float64(max(s.places[i], -s.places[i])))
		if s.rng.IntN(100) == 0 {
			f.End(slot, env.Terminated)
			s.join(f, i)
		}
		s.ask(f, i)
	}
	return nil
}

func (s *swarm) join(f *env.Frame, i int) {
	s.names++
	s.slots[i] = f.Join(strconv.Itoa(s.names), env.DefaultGroup)
	s.places[i] = 20*s.rng.Float32() - 10
}

func (s *swarm) ask(f *env.Frame, i int) {
	obs, _ := f.Ask(s.slots[i])
	obs[0] = s.places[i]
}
