// Package classic holds four classic control tasks. Each follows Gymnasium's step for step and
// has one field, obs, so a policy trained here can be evaluated on the original.
package classic

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot/env"
)

// state is all that a task remembers. Chance enters only at the reset.
type state struct {
	X     [4]float64
	Steps int64
}

// start draws the first values, each uniform between its pair of bounds.
func (s *state) start(seed uint64, bounds ...[2]float64) {
	*s = state{}
	var source rand.PCG
	source.Seed(seed, 0)
	for i, b := range bounds {
		s.X[i] = b[0] + (b[1]-b[0])*float64(source.Uint64()>>11)/(1<<53)
	}
}

// finishStep counts a step against the task's time limit.
func (s *state) finishStep(terminated bool, limit int64) env.Ending {
	s.Steps++
	switch {
	case terminated:
		return env.Terminated
	case s.Steps >= limit:
		return env.Truncated
	}
	return env.Running
}

// Save implements env.Saver.
func (s *state) Save() ([]byte, error) { return binary.Append(nil, binary.LittleEndian, s) }

// Load implements env.Saver.
func (s *state) Load(saved []byte) error {
	_, err := binary.Decode(saved, binary.LittleEndian, s)
	return err
}

// saveWith adds to the state what a task has taken from its parameters.
func (s *state) saveWith(physics any) ([]byte, error) {
	saved, err := s.Save()
	if err != nil {
		return nil, err
	}
	return binary.Append(saved, binary.LittleEndian, physics)
}

// loadWith leaves the physics as they are if the state has none, as in a checkpoint of version 1.
func (s *state) loadWith(saved []byte, physics any) error {
	size, err := binary.Decode(saved, binary.LittleEndian, s)
	if err == nil && size < len(saved) {
		_, err = binary.Decode(saved[size:], binary.LittleEndian, physics)
	}
	return err
}

// readPositive changes a value to a parameter's, if that is set.
func readPositive(p *env.Parameters, name string, value *float64) error {
	if *value = p.Float(name, *value); *value <= 0 {
		return fmt.Errorf("parameters.%s is %v; it must be above 0", name, *value)
	}
	return nil
}

func spaces(low, high []float32, action env.Head) ([]env.Field, []env.Head) {
	obs := env.Floats("obs", len(high))
	obs.Low, obs.High = low, high
	return []env.Field{obs}, []env.Head{action}
}

func negated(x []float32) (y []float32) {
	for _, v := range x {
		y = append(y, -v)
	}
	return y
}

func clamp(x, low, high float64) float64 { return min(max(x, low), high) }

// wrapped is the same angle within ±π.
func wrapped(angle float64) float64 { return angle - 2*math.Pi*math.Round(angle/(2*math.Pi)) }
