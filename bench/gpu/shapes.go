package gpu

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// torch_peer.py has the same.
const inputs, actions, minibatches = 128, 8, 4

var screen = env.Field{Name: "screen", Kind: env.KindImage, Shape: []int{4, 84, 84}, ChannelsFirst: true}

// shape is a network of so many like layers, and the rows in its minibatch.
// One of no layers is the Nature network, on the screen.
type shape struct{ Width, Depth, Rows int }

// The first two are held to PyTorch in float32, and the others in half precision.
var shapes = []shape{{128, 2, 4096}, {256, 3, 4096}, {512, 3, 16384}, {0, 0, 256}}

func (s shape) isNature() bool { return s.Depth == 0 }

func (s shape) shrunk(by int) shape {
	s.Rows = max(2, s.Rows/by)
	return s
}

func (s shape) String() string {
	layers := strings.Join(slices.Repeat([]string{fmt.Sprint(s.Width)}, s.Depth), "x")
	if s.isNature() {
		layers = "Nature"
	}
	return fmt.Sprintf("%s, %d rows", layers, s.Rows)
}

func (s shape) settings() surefoot.Settings {
	all := surefoot.Settings{
		"net.hidden":    slices.Repeat([]int{s.Width}, s.Depth),
		"ppo.batch":     minibatches * s.Rows,
		"ppo.minibatch": s.Rows,
		"learning_rate": 1e-5,
		"schedule":      "constant",
	}
	if s.isNature() {
		all["net.encoder"] = "nature"
	}
	return all
}

// The names of the two kinds of noisy world.
const noisyNumbers, noisyScreen = "noisy", "noisy-screen"

func (s shape) world() string {
	if s.isNature() {
		return noisyScreen
	}
	return noisyNumbers
}

func registerWorlds() {
	for _, name := range []string{noisyNumbers, noisyScreen} {
		newWorld := func(env.Options) (env.Env, error) { return env.OneAgent(&noisy{screen: name == noisyScreen}), nil }
		surefoot.Register(env.Definition{Name: name, New: newWorld})
	}
}

// noisy costs next to nothing: it shows noise, and its first value says whether high keys pay or low ones.
type noisy struct {
	rand.PCG
	screen bool // in place of numbers
	first  float32
	age    int
}

func (n *noisy) Spaces() ([]env.Field, []env.Head) {
	field := env.Floats("noise", inputs)
	if n.screen {
		field = screen
	}
	return []env.Field{field}, []env.Head{env.Discrete("key", actions)}
}

func (n *noisy) Reset(seed uint64) error {
	n.Seed(seed, 0)
	n.age = 0
	return nil
}

func (n *noisy) Observe(obs []float32, _ []bool) {
	if n.screen {
		n.paint(screen.Pixels(obs))
		return
	}
	for i := range obs {
		obs[i] = float32(int32(n.Uint64())) / (1 << 31)
	}
	n.first = obs[0]
}

func (n *noisy) paint(pixels []byte) {
	for i := 0; i < len(pixels); i += 8 {
		binary.LittleEndian.PutUint64(pixels[i:], n.Uint64())
	}
	n.first = float32(pixels[0])/128 - 1
}

func (n *noisy) Step(action []float32) (float64, env.Ending, error) {
	reward := float64(n.first * (action[0] - actions/2))
	n.age++
	if n.age == 100 {
		return reward, env.Truncated, nil
	}
	return reward, env.Running, nil
}

// segment is one life of a policy that takes each action equally often.
func (n *noisy) segment(steps int) *trajectory.Segment {
	even := float32(-math.Log(actions))
	s := &trajectory.Segment{Ending: env.Terminated}
	for i := range steps {
		if size := 4 * screen.Size(); n.screen {
			s.Image = append(s.Image, make([]byte, size)...)
			n.paint(s.Image[i*size:])
		} else {
			s.Obs = append(s.Obs, make([]float32, inputs)...)
			n.Observe(s.Obs[i*inputs:], nil)
		}
		s.Action = append(s.Action, float32(i%actions))
		s.Mask = append(s.Mask, 1<<actions-1)
		s.LogProb = append(s.LogProb, even)
		reward, _, _ := n.Step(s.Action[i:])
		s.Reward = append(s.Reward, float32(reward))
	}
	return s
}
