// Package classic holds four classic control tasks. Each follows Gymnasium's step for step and
// has one field, obs, so a policy trained here can be evaluated on the original.
package classic

import (
	"encoding/binary"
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
