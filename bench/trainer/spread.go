package main

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"strconv"

	"github.com/surefoot-rl/surefoot/env"
)

// The rules of the task that mpe2 calls simple_spread, with its default options.
const (
	spreadAgents, spreadSteps = 3, 25
	// An observation ends with four zeros, for the messages that these agents never send.
	spreadInputs = 18

	tick, thrust, damping = 0.1, 5, 0.25
	// Discs collide within a diameter, where a soft spring pushes them apart.
	diameter, stiffness, softness = 0.3, 100, 1e-3
)

var pushes = [...]complex128{0, -1, 1, -1i, 1i}

// spread has three discs cover three landmarks without colliding. A point of the plane is a complex number.
// Its spaces are those of the Python world, so a policy for one plays the other.
type spread struct {
	places, speeds, landmarks [spreadAgents]complex128
	slots                     [spreadAgents]int
	steps                     int
}

func newSpread(env.Options) (env.Env, error) { return &spread{}, nil }

func (*spread) Spec() env.Spec {
	return env.Spec{
		MaxAgents: spreadAgents,
		State:     []env.Field{env.Floats("state", spreadAgents*spreadInputs)},
		Groups: []env.Group{{
			Name:        env.DefaultGroup,
			Observation: []env.Field{env.Floats("obs", spreadInputs)},
			Action:      []env.Head{env.Discrete("action", len(pushes))},
		}},
	}
}

func (s *spread) Reset(seed uint64, f *env.Frame) error {
	rng := rand.New(rand.NewPCG(seed, 0))
	anywhere := func() complex128 { return complex(2*rng.Float64()-1, 2*rng.Float64()-1) }
	*s = spread{}
	for i := range spreadAgents {
		s.places[i], s.landmarks[i] = anywhere(), anywhere()
		s.slots[i] = f.Join("agent_"+strconv.Itoa(i), env.DefaultGroup)
	}
	s.show(f)
	return nil
}

func (s *spread) Step(f *env.Frame) error {
	var forces [spreadAgents]complex128
	for i, slot := range s.slots {
		forces[i] += thrust * pushes[int(f.Action(slot)[0])]
		for j := range i {
			push := contact(s.places[i] - s.places[j])
			forces[i] += push
			forces[j] -= push
		}
	}
	for i, force := range forces {
		s.places[i] += s.speeds[i] * tick
		s.speeds[i] = s.speeds[i]*(1-damping) + force*tick
	}
	s.pay(f)
	s.show(f)
	s.steps++
	if s.steps == spreadSteps {
		f.Over(env.Truncated)
	}
	return nil
}

// contact is the force on a disc from another, given the way from that one to it.
func contact(apart complex128) complex128 {
	distance := cmplx.Abs(apart)
	overlap := (diameter - distance) / softness
	if overlap < -40 {
		return 0
	}
	depth := softness * (max(overlap, 0) + math.Log1p(math.Exp(-math.Abs(overlap))))
	return apart * complex(stiffness*depth/distance, 0)
}

// pay charges each agent half of every landmark's distance from the nearest disc, and half of its own collisions.
func (s *spread) pay(f *env.Frame) {
	uncovered := 0.0
	for _, landmark := range s.landmarks {
		nearest := math.Inf(1)
		for _, place := range s.places {
			nearest = min(nearest, cmplx.Abs(place-landmark))
		}
		uncovered += nearest
	}
	for i, slot := range s.slots {
		cost := uncovered
		for j, other := range s.places {
			if j != i && cmplx.Abs(other-s.places[i]) < diameter {
				cost++
			}
		}
		f.Reward(slot, -cost/2)
	}
}

// show asks every agent. The state is their observations, end to end.
func (s *spread) show(f *env.Frame) {
	state := f.State()
	for i, slot := range s.slots {
		obs, _ := f.Ask(slot)
		filled := obs[:0]
		add := func(z complex128) { filled = append(filled, float32(real(z)), float32(imag(z))) }
		add(s.speeds[i])
		add(s.places[i])
		for _, landmark := range s.landmarks {
			add(landmark - s.places[i])
		}
		for j, other := range s.places {
			if j != i {
				add(other - s.places[i])
			}
		}
		copy(state[i*spreadInputs:], obs)
	}
}
