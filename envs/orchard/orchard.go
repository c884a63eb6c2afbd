// Package orchard is a world that is seen only through a camera. A cart drives among apples and rocks.
package orchard

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot/env"
)

// Definition is the orchard. An apple is worth 1 and a rock -1.
var Definition = env.Definition{
	Name:    "orchard",
	Summary: "Steer to apples and round rocks, seen through a camera. A good return is 15.",
	Options: env.Options{
		"size":     48,    // the camera's height and width
		"scripted": false, // the scripted picker steers, whatever the actions are
	},
	Controllers: map[string]env.Opponent{"picker": picker},
	New:         newOrchard,
	Tuned: map[string]string{
		"ppo": `steps = 100_000
			gamma = 0.95`,
	},
}

const (
	minSize, maxSize = 16, 512

	// The ground is a square whose opposite edges are joined, so there are no walls.
	width          = 16.0
	apples, things = 8, 16 // the rest are rocks
	radius         = 0.4
	reach          = 0.7
	// Nothing appears nearer than this to the cart.
	clearance = 2.5

	speed, turnAngle = 0.35, 0.25 // in a step
	episodeSteps     = 200
)

// The choices of the action.
const (
	left = iota
	straight
	right
)

type point struct{ X, Y float64 }

// state is all that an episode remembers.
type state struct {
	Seed    uint64
	Planted uint64 // things that have been placed
	Steps   int64
	Cart    point
	Heading float64
	Things  [things]point // the apples come first
}

type orchard struct {
	state
	camera   camera
	scripted bool
}

func newOrchard(o env.Options) (env.Env, error) {
	size := o["size"].(int)
	if size < minSize || size > maxSize {
		return nil, fmt.Errorf("env.size is %d; it must be from %d to %d", size, minSize, maxSize)
	}
	return env.OneAgent(&orchard{camera: newCamera(size), scripted: o["scripted"].(bool)}), nil
}

func (o *orchard) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{o.camera.field}, []env.Head{env.Discrete("steer", 3)}
}

func (o *orchard) Reset(seed uint64) error {
	o.state = state{Seed: seed}
	for i := range o.Things {
		o.plant(i)
	}
	return nil
}

// plant moves a thing to a random place. Each planting has its own stream, so no generator needs saving.
func (s *state) plant(thing int) {
	var source rand.PCG
	source.Seed(s.Seed, s.Planted)
	s.Planted++
	coordinate := func() float64 { return width * (float64(source.Uint64()>>11)/(1<<53) - 0.5) }
	for {
		s.Things[thing] = point{coordinate(), coordinate()}
		if s.offset(thing).length() >= clearance {
			return
		}
	}
}

func (o *orchard) Step(action []float32) (reward float64, end env.Ending, err error) {
	steer := int(action[0])
	if o.scripted {
		steer = pick(o.camera.snapshot(&o.state), o.camera.size)
	}
	o.Heading += turnAngle * float64(straight-steer)
	sin, cos := math.Sincos(o.Heading)
	o.Cart = point{wrap(o.Cart.X + speed*cos), wrap(o.Cart.Y + speed*sin)}
	for i := range o.Things {
		if o.offset(i).length() > reach {
			continue
		}
		if i < apples {
			reward++
		} else {
			reward--
		}
		o.plant(i)
	}
	o.Steps++
	if o.Steps >= episodeSteps {
		return reward, env.Truncated, nil
	}
	return reward, env.Running, nil
}

func (o *orchard) Observe(obs []float32, _ []bool) {
	o.camera.render(o.camera.field.Pixels(obs), &o.state)
}

// Save implements env.Saver.
func (s *state) Save() ([]byte, error) { return binary.Append(nil, binary.LittleEndian, s) }

// Load implements env.Saver.
func (s *state) Load(saved []byte) error {
	_, err := binary.Decode(saved, binary.LittleEndian, s)
	return err
}

// offset is the shortest way from the cart to a thing.
func (s *state) offset(thing int) point {
	return point{wrap(s.Things[thing].X - s.Cart.X), wrap(s.Things[thing].Y - s.Cart.Y)}
}

func (p point) length() float64 { return math.Sqrt(p.X*p.X + p.Y*p.Y) }

// wrap is the same coordinate within half the width of 0.
func wrap(x float64) float64 { return x - width*math.Round(x/width) }
