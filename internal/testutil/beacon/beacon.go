// Package beacon is a tiny world with a camera, for tests. Agents are paid for naming the third of the picture that
// is lit. Every frame begins with bytes that are a signalling NaN as a float32, which gob and float64 would change.
package beacon

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot/env"
)

// Steps is the length of an episode. The light moves at every fourth.
const Steps = 12

// LateGroup is the name of a group that has no camera, and that the spec does not declare.
const LateGroup = "late"

// Camera is the first field. Its bytes do not fill its last value.
var Camera = env.Image("camera", 7, 9, 3)

// Definition is the world with its options.
var Definition = env.Definition{
	Name: "beacon",
	Options: env.Options{
		"agents": 1,
		"extras": false, // a number and a set follow the camera, and a mask forbids a wrong choice
		"late":   false, // a few episodes have an agent of LateGroup
		"nan":    false, // a few episodes pay NaN near their end
	},
	New: func(o env.Options) (env.Env, error) {
		return &World{
			Agents: o["agents"].(int), Extras: o["extras"].(bool), Late: o["late"].(bool), NaN: o["nan"].(bool),
		}, nil
	},
}

// World has a member for each of the options.
type World struct {
	Agents            int
	Extras, Late, NaN bool
	// Spy, if set, is shown each action with what it answers.
	Spy func(step int, obs []float32, legal []bool, action []float32) error

	seed uint64
	step int
}

var choice = []env.Head{env.Discrete("third", 3)}

// Spec implements env.Env.
func (w *World) Spec() env.Spec {
	g := env.Group{Name: env.DefaultGroup, Observation: []env.Field{Camera}, Action: choice}
	if w.Extras {
		g.Observation = append(g.Observation, env.Floats("clock"), env.Set("birds", 2, env.Floats("height")))
	}
	return env.Spec{Groups: []env.Group{g}, Alone: w.Agents == 1 && !w.Late}
}

// Reset implements env.Env.
func (w *World) Reset(seed uint64, f *env.Frame) error {
	w.seed, w.step = seed, 0
	for slot := range w.Agents {
		obs, legal := f.Ask(f.Join(fmt.Sprint("keeper_", slot), env.DefaultGroup))
		w.observe(slot, obs, legal)
	}
	if w.Late && seed%20 == 0 {
		f.Declare(env.Group{Name: LateGroup, Observation: []env.Field{env.Floats("nothing")}, Action: choice})
		f.Ask(f.Join("visitor", LateGroup))
	}
	return nil
}

// Step implements env.Env.
func (w *World) Step(f *env.Frame) error {
	for slot := range w.Agents {
		if err := w.show(slot, f.Action(slot)); err != nil {
			return err
		}
		if int(f.Action(slot)[0]) == w.lit(slot) {
			f.Reward(slot, 1)
		}
	}
	if w.Late && w.seed%20 == 0 && w.step == 0 {
		f.Reward(w.Agents, float64(f.Action(w.Agents)[0]))
		f.End(w.Agents, env.Terminated)
	}
	if w.NaN && w.seed%10 == 0 && w.step == Steps-2 {
		f.Reward(0, math.NaN())
	}
	w.step++
	for slot := range w.Agents {
		obs, legal := f.Ask(slot)
		w.observe(slot, obs, legal)
	}
	if w.step == Steps {
		f.Over(env.Truncated)
	}
	return nil
}

func (w *World) show(slot int, action []float32) error {
	if w.Spy == nil {
		return nil
	}
	inputs, options, _ := w.Spec().Groups[0].Sizes()
	obs, legal := make([]float32, inputs), make([]bool, options)
	w.observe(slot, obs, legal)
	return w.Spy(w.step, obs, legal, action)
}

func (w *World) lit(slot int) int {
	return rand.New(rand.NewPCG(w.seed, uint64(w.step/4*8+slot))).IntN(3)
}

func (w *World) observe(slot int, obs []float32, legal []bool) {
	random := rand.New(rand.NewPCG(w.seed+1, uint64(w.step*8+slot)))
	pixels, lit := Camera.Pixels(obs), w.lit(slot)
	for i := range pixels {
		pixels[i] = byte(random.IntN(8))
		if i%27/9 == lit {
			pixels[i] += 200
		}
	}
	binary.LittleEndian.PutUint32(pixels, 0x7f800001+uint32(w.step))
	for i := range legal {
		legal[i] = true
	}
	if w.Extras {
		copy(obs[Camera.Size():], []float32{float32(w.step), 1, random.Float32()})
		legal[(lit+1+random.IntN(2))%3] = false
	}
}

// Answer is the right action for an observation.
func Answer(obs []float32) float32 {
	const lastRow = 6 * 27
	pixels := Camera.Pixels(obs)
	return float32(pixels[lastRow+9]/200 + pixels[lastRow+18]/200*2)
}

// Save implements env.Saver.
func (w *World) Save() ([]byte, error) { return fmt.Append(nil, w.seed, w.step), nil }

// Load implements env.Saver.
func (w *World) Load(state []byte) error {
	_, err := fmt.Sscan(string(state), &w.seed, &w.step)
	return err
}
