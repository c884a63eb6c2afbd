// Package policy loads a trained policy and acts with it. It is what a Go game ships: it pulls
// in no trainer.
//
//	p, err := policy.Load("runs/cartpole")
//	actor, err := p.Actor("")
//	action, err := actor.Act(obs, nil)
package policy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// Policy is the weights of every group of a run. Any number of goroutines may share it.
type Policy struct {
	groups []*model.Policy
}

// Load reads a run's folder, or its policy.safetensors. RUN@STEPS is the past self or the checkpoint of that step.
func Load(path string) (*Policy, error) {
	if _, file, ok := model.Earlier(path); ok {
		path = file
	} else if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, model.FileName)
	}
	groups, err := model.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return &Policy{groups}, nil
}

// Parse reads the bytes of a policy.safetensors, such as go:embed gives.
func Parse(file []byte) (*Policy, error) {
	groups, err := model.Parse(file)
	if err != nil {
		return nil, err
	}
	return &Policy{groups}, nil
}

// Groups describes the observations and actions of each group.
func (p *Policy) Groups() (groups []env.Group) {
	for _, g := range p.groups {
		groups = append(groups, g.Design.Group)
	}
	return groups
}

// Interval is the game time, in seconds, between the decisions that the policy was trained on.
// A game should keep to it. It is 0 if the world did not say.
func (p *Policy) Interval() (seconds float64) {
	for _, g := range p.groups {
		seconds = max(seconds, g.Design.Interval)
	}
	return seconds
}

// Actor makes an actor for a group. The name may be empty if the policy has only one.
func (p *Policy) Actor(group string) (*Actor, error) {
	var names []string
	for _, g := range p.groups {
		names = append(names, g.Design.Name)
		if g.Design.Name == group || (group == "" && len(p.groups) == 1) {
			return newActor(g)
		}
	}
	return nil, fmt.Errorf("policy: there is no group %q; the groups are %q", group, names)
}

// Actor chooses actions for one group. It is for one goroutine at a time, and does not allocate.
type Actor struct {
	schema    *schema.Schema // of what the game gives
	pipeline  *preprocess.Pipeline
	scratch   preprocess.Scratch
	repeat    int
	recurrent int // the values of the network's own memory
	actor     *model.Actor
	noise     float32
	masked    bool
	clamped   []float32
	rng       *rand.Rand
	allLegal  []bool
	mask      []uint32
	action    []float32
	memory    []float32
	frames    []byte // a copy of an agent's, which replaces them once the decision is made
}

func newActor(p *model.Policy) (*Actor, error) {
	kernels, err := kernel.Choose()
	if err != nil {
		return nil, err
	}
	s := p.Schema.World
	a := &Actor{
		schema:    s,
		pipeline:  p.Pipeline,
		repeat:    p.Design.Repeat,
		recurrent: p.Design.Memory,
		noise:     p.Design.Noise,
		rng:       seeds.Seed(rand.Uint64()).Rand(),
		masked:    p.Design.Masked,
		allLegal:  slices.Repeat([]bool{true}, s.MaskSize),
		clamped:   make([]float32, s.Inputs.Size),
		mask:      make([]uint32, s.Heads.MaskWords()),
		action:    make([]float32, s.Heads.Size()),
	}
	a.memory = make([]float32, a.memorySize())
	a.frames = make([]byte, p.Pipeline.FrameBytes)
	a.actor, err = model.NewActor(p, kernels)
	return a, err
}

// Noise is the policy's own until [Actor.SetNoise] changes it. That is 0, unless the policy scored clearly
// better by drawing its actions. Each new actor then draws differently.
func (a *Actor) Noise() float64 { return float64(a.noise) }

// NeedsMask reports whether the policy was trained with a mask, and so refuses to act without one.
func (a *Actor) NeedsMask() bool { return a.masked }

// SetNoise makes the actor vary its actions, repeatably for a seed. With 0 it takes the best
// action, and with 1 it explores as it did in training. For a policy that DQN trained, it is
// the chance of a random legal action.
func (a *Actor) SetNoise(noise float64, seed uint64) error {
	if !(noise >= 0 && noise <= model.MaxNoise) {
		return fmt.Errorf("policy: the noise is %v; it must be from 0 to 100", noise)
	}
	a.noise = float32(noise)
	a.rng = seeds.Seed(seed).Rand()
	return nil
}

// Act takes a raw observation, the fields end to end, and gives an action in the world's own
// units, valid until the next call. A nil mask allows everything, but is an error if [Actor.NeedsMask].
//
// If the policy has memory, stacks frames or repeats actions, Act keeps all that for one agent.
// Call [Actor.Forget] when it is born.
func (a *Actor) Act(obs []float32, legal []bool) ([]float32, error) {
	return a.ActWith(a.memory, obs, legal)
}

// Forget clears the memory that Act keeps.
func (a *Actor) Forget() { clear(a.memory) }

// NewMemory makes the memory of an agent at its birth, which is all zeros. It is empty if the policy has none.
// It may hold the bytes of images, so copy or store it bit for bit.
func (a *Actor) NewMemory() []float32 { return make([]float32, len(a.memory)) }

// ActWith is Act for any of several agents. Unless it fails, it moves that agent's memory on.
func (a *Actor) ActWith(memory, obs []float32, legal []bool) ([]float32, error) {
	s := a.schema
	if len(memory) != len(a.memory) {
		return nil, fmt.Errorf("policy: the memory has %d values; group %s's has %d", len(memory), s.Name, len(a.memory))
	}
	if legal == nil && a.masked {
		return nil, fmt.Errorf("policy: group %s was trained with a mask, and never learned to avoid "+
			"what that forbade; give one of %d entries, where true allows an option", s.Name, s.MaskSize)
	}
	if legal == nil {
		legal = a.allLegal
	}
	if len(obs) != s.Inputs.Size || len(legal) != s.MaskSize {
		return nil, fmt.Errorf("policy: the observation has %d values and the mask %d; group %s has %d and %d",
			len(obs), len(legal), s.Name, s.Inputs.Size, s.MaskSize)
	}
	obs = s.Clamp(obs, &a.clamped)
	if i := s.Unusable(obs); i >= 0 {
		if v := float64(obs[i]); math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("policy: observation %s is %v", s.InputName(i), v)
		}
		return nil, fmt.Errorf("policy: observation %s is %v, but %s", s.InputName(i), obs[i], s.Flaw(i))
	}
	if choice := s.EmptyChoice(legal); choice >= 0 {
		return nil, fmt.Errorf("policy: the mask forbids every choice of %s", s.ChoiceName(choice))
	}
	m := a.split(memory)
	if len(m.repeatsLeft) > 0 && m.repeatsLeft[0] >= 1 && s.Forbidden(m.action, legal) == "" {
		m.repeatsLeft[0]--
		a.pipeline.Skip(m.frames, obs, &a.scratch)
		copy(a.action, m.action)
		return a.action, nil
	}
	if err := a.decide(m, obs, legal); err != nil {
		return nil, err
	}
	return a.action, nil
}

// decide runs the network on an observation that has been checked.
func (a *Actor) decide(m agentMemory, obs []float32, legal []bool) error {
	copy(a.frames, m.frames)
	a.pipeline.Push(a.frames, obs, &a.scratch)
	schema.PackMask(a.mask, legal)
	a.actor.Add(a.pipeline.Rest(obs, &a.scratch), a.pipeline.Pixels(a.frames), a.mask, m.recurrent, a.rng)
	if err := a.actor.Run(a.noise); err != nil {
		return err
	}
	action, _, finite := a.actor.Result(0)
	if !finite {
		return fmt.Errorf("policy: the observation is so large that group %s's network overflowed", a.schema.Name)
	}
	a.schema.ToWorld(a.action, action)
	copy(m.recurrent, a.actor.Memory(0))
	copy(m.frames, a.frames)
	copy(m.action, a.action)
	if len(m.repeatsLeft) > 0 {
		m.repeatsLeft[0] = float32(a.repeat - 1)
	}
	return nil
}
