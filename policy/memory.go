package policy

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// agentMemory is the parts of an agent's memory. Those that its policy does not need are empty.
type agentMemory struct {
	recurrent []float32
	// repeatsLeft is one number: how many more times the action is to be taken.
	repeatsLeft, action []float32
	frames              []byte
}

func (a *Actor) memorySize() int { return a.recurrent + a.repeatSize() + a.framesSize() }

func (a *Actor) repeatSize() int {
	if a.repeat <= 1 {
		return 0
	}
	return 1 + len(a.action)
}

// framesSize is 0 unless an earlier frame is ever needed.
func (a *Actor) framesSize() int {
	if !slices.ContainsFunc(a.pipeline.Sources, func(s preprocess.Source) bool { return s.Stack > 1 || s.Deflicker }) {
		return 0
	}
	return a.pipeline.FrameBytes / 4
}

func (a *Actor) split(memory []float32) (m agentMemory) {
	m.recurrent, memory = memory[:a.recurrent], memory[a.recurrent:]
	if size := a.repeatSize(); size > 0 {
		m.repeatsLeft, m.action, memory = memory[:1], memory[1:size], memory[size:]
	}
	if len(memory) > 0 {
		m.frames = env.Image("frames", len(memory), 1, 4).Pixels(memory)
	}
	return m
}
