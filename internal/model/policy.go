// Package model is a group's policy: its schema, normaliser and weights, and how it acts.
// The trainer and the public policy package act through the same code.
package model

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// Policy is what acts for a group. Its buffers change only while nobody is acting.
type Policy struct {
	Design Design
	// Pipeline turns what the world gives into what the network reads, and Schema is that of the latter.
	Pipeline *preprocess.Pipeline
	Schema   *schema.Schema

	// Network has the critics too. Layout is that of its first parameters, which are those that act.
	Network *nn.Network
	Layout  nn.Layout
	LogStd  compute.Matrix

	Params      *cpu.Buffer[float32]
	Mean, Scale *cpu.Buffer[float32] // of the real inputs, padded

	// Critic is nil until a learner has one that is worth keeping.
	Critic       *Critic
	criticLayout nn.Layout
}

// New makes a policy whose weights are all zero, and whose inputs have their declared scale.
func New(d Design) *Policy {
	d.Graph = d.graph()
	p := &Policy{Design: d}
	p.layOutInputs()
	sizes := d.inputSizes()
	p.Network = nn.NewNetwork(d.Graph, sizes, actingOutputs, criticOutputs)
	acting := nn.NewNetwork(d.Graph, sizes, actingOutputs).Layout.Size
	p.Layout, p.criticLayout = p.Network.Layout.Split(acting)
	p.LogStd = p.Network.Bias(LogStdOutput)

	p.Params = newBuffer(p.Layout.Size)
	p.Mean, p.Scale = newNormalizer(p.Schema)
	return p
}

func newBuffer(n int) *cpu.Buffer[float32] {
	return &cpu.Buffer[float32]{Data: kernel.Aligned(kernel.Pad(n))}
}

// newNormalizer gives each input its declared scale.
func newNormalizer(s *schema.Schema) (mean, scale *cpu.Buffer[float32]) {
	inputs := s.Inputs
	mean, scale = newBuffer(inputs.Stats()), newBuffer(inputs.Stats())
	declaredScales(scale.Data, s.Observation)
	for i, set := range inputs.Sets {
		declaredScales(scale.Data[set.StatsAt:], s.Elements[i].Observation)
	}
	for _, image := range inputs.Images {
		scale.Data[inputs.ImageStats(image)] = 1.0 / 255
	}
	return mean, scale
}

func (p *Policy) layOutInputs() {
	p.Pipeline = preprocess.New(p.Design.Group, p.Design.Images)
	p.Schema = p.Pipeline.Schema
	p.Design.Group = p.Schema.World.Group
}

func declaredScales(scales []float32, fields []env.Field) {
	for _, f := range fields {
		if f.Kind == env.KindFloats {
			scale := float32(1)
			if f.Scale > 0 {
				scale = min(1/f.Scale, math.MaxFloat32)
			}
			scales = scales[copy(scales, slices.Repeat([]float32{scale}, f.Size())):]
		}
	}
}

// Observations describes a buffer of the group's raw observations, and a copy of the normaliser, on any device.
func (p *Policy) Observations(pixels compute.Uint32s, raw, mean, scale compute.Floats) compute.Observations {
	return compute.Observations{
		Inputs: p.Schema.Inputs, Raw: raw, Pixels: pixels, Mean: mean, Scale: scale, Limit: p.Design.InputLimit,
	}
}

// CopyFrom takes the numbers of a policy of the same design.
func (p *Policy) CopyFrom(other *Policy) {
	p.CopyActor(other)
	p.Critic = other.Critic.clone()
}

// CopyActor is CopyFrom for only the numbers that acting needs.
func (p *Policy) CopyActor(other *Policy) {
	copy(p.Params.Data, other.Params.Data)
	copy(p.Mean.Data, other.Mean.Data)
	copy(p.Scale.Data, other.Scale.Data)
}

// MarshalWeights copies all that acting needs of the policy, but its design.
func (p *Policy) MarshalWeights() []byte {
	numbers, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(p.Params.Data, p.Mean.Data, p.Scale.Data))
	return numbers
}

// UnmarshalWeights takes the marshalled weights of a policy of the same design.
func (p *Policy) UnmarshalWeights(numbers []byte) error {
	for _, part := range [][]float32{p.Params.Data, p.Mean.Data, p.Scale.Data} {
		n, err := binary.Decode(numbers, binary.LittleEndian, part)
		if err != nil {
			return err
		}
		numbers = numbers[n:]
	}
	return nil
}
