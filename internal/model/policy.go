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
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// Design is all of a policy but its numbers.
type Design struct {
	env.Group
	// Kind is Values for DQN's network and Squashed for SAC's. Otherwise the outputs are logits and means.
	Kind string `json:"kind,omitempty"`
	// Duelling adds a last output, the state's value, which acting does not need.
	Duelling   bool               `json:"duelling,omitempty"`
	Hidden     []int              `json:"hidden"`
	Activation compute.Activation `json:"activation"`
	// SetHeads is the heads of attention on each set, and Memory the size of the GRU, if there are any.
	SetHeads int `json:"set_heads,omitempty"`
	Memory   int `json:"memory,omitempty"`
	// Spread is the least and the most that a Squashed network's may be.
	Spread [2]float32 `json:"spread,omitzero"`
	// InputLimit bounds each real input after it has been centred and scaled.
	InputLimit float32 `json:"input_limit"`
	// Interval is the seconds of game time between the decisions that it was last trained on, or 0 if unknown.
	Interval float64 `json:"interval,omitempty"`
	// Masked means that a mask forbade some action in training, so the policy must not act without one.
	Masked bool `json:"masked,omitempty"`
	// Noise is how the policy acts unless it is told otherwise: 0 takes the best action, and 1 draws one.
	// With Values, it is the chance of a random action.
	Noise float32 `json:"noise,omitempty"`
}

const (
	// Values is the kind of network whose outputs are the values of the options.
	Values = "values"
	// Squashed is the kind whose outputs are means and the logs of spreads, for a Gaussian that tanh then squashes.
	Squashed = "squashed"
)

// MaxNoise is the most by which a policy's noise may be scaled.
const MaxNoise = 100

// The limits on a network's size.
const (
	MaxWeights          = 1 << 30
	maxLayers, maxWidth = 64, 1 << 14
)

// width counts the plain inputs that fields give a network.
func width(fields []env.Field) (inputs float64) {
	for _, f := range fields {
		for i := 0; i < f.Size() && !f.HasElements(); i++ {
			inputs++
			if f.Kind == env.KindCategories {
				low, high := f.Bounds(i)
				inputs += float64(high - low)
			}
		}
	}
	return inputs
}

// Weights counts nearly all the weights of the policy's network, without making it.
func (d Design) Weights() (weights float64) {
	plain, features, memory := width(d.Observation), float64(d.SetHeads*compute.HeadWidth), float64(d.Memory)
	below := plain
	for _, f := range d.Observation {
		if f.HasElements() {
			weights, below = weights+(plain+width(f.Element))*features, below+features
		}
	}
	below += memory
	weights += 3 * memory * below
	_, outputs, _ := d.Sizes()
	for _, h := range d.Action {
		if h.Kind == env.KindContinuous {
			outputs += h.Size()
		}
	}
	for _, width := range append(slices.Clone(d.Hidden), outputs) {
		weights, below = weights+(below+1)*float64(width), float64(width)
	}
	return weights
}

// Policy is what acts for a group. Its buffers change only while nobody is acting.
type Policy struct {
	Design Design
	Schema *schema.Schema

	Layout  nn.Layout
	Encoder nn.Encoder
	Net     nn.MLP
	LogStd  compute.Matrix

	Params      *cpu.Buffer[float32]
	Mean, Scale *cpu.Buffer[float32] // of the real inputs, padded

	// Critic is nil until a learner has one that is worth keeping.
	Critic *Critic
}

// New makes a policy whose weights are all zero, and whose inputs have their declared scale.
func New(d Design) *Policy {
	p := &Policy{Design: d, Schema: schema.New(d.Group)}
	p.Design.Group = p.Schema.Group
	inputs, heads := p.Schema.Inputs, p.Schema.Heads
	outputs, logStds := heads.Logits()+heads.Continuous, heads.Continuous
	if d.Duelling {
		outputs++
	} else if d.Kind == Squashed {
		outputs, logStds = 2*heads.Continuous, 0
	}
	p.Encoder = nn.NewEncoder(&p.Layout, "body", inputs, d.SetHeads, d.Memory, d.Activation)
	p.Net = nn.NewMLP(&p.Layout, "actor", p.Encoder.OutputSize(), d.Hidden, outputs, d.Activation)
	p.LogStd = p.Layout.Vector("log_std", logStds)
	buffer := func(n int) *cpu.Buffer[float32] { return &cpu.Buffer[float32]{Data: kernel.Aligned(kernel.Pad(n))} }
	p.Params, p.Mean, p.Scale = buffer(p.Layout.Size), buffer(inputs.Stats()), buffer(inputs.Stats())
	declaredScales(p.Scale.Data, d.Observation)
	for i, set := range inputs.Sets {
		declaredScales(p.Scale.Data[set.StatsAt:], p.Schema.Elements[i].Observation)
	}
	return p
}

func declaredScales(scales []float32, fields []env.Field) {
	for _, f := range fields {
		if scale := float32(1); f.Kind == env.KindFloats {
			if f.Scale > 0 {
				scale = min(1/f.Scale, math.MaxFloat32)
			}
			scales = scales[copy(scales, slices.Repeat([]float32{scale}, f.Size())):]
		}
	}
}

// EncodeInput records the reading of raw observations, from buffers that may be on any device.
func (p *Policy) EncodeInput(program *compute.Program, source nn.Source) nn.EncodedInput {
	source.Limit = p.Design.InputLimit
	return source.Encode(program, p.Schema.Inputs)
}

// TanhNormal is the draw from a Squashed network's output.
func (p *Policy) TanhNormal(program *compute.Program, out compute.Tensor, draws compute.Floats) compute.TanhNormal {
	log := func(x float32) float32 { return float32(math.Log(float64(x))) }
	return compute.TanhNormal{
		Out: out, Draws: draws, Low: log(p.Design.Spread[0]), High: log(p.Design.Spread[1]),
		Action: program.NewTensor(p.Schema.Heads.Continuous), LogProb: program.NewTensor(1),
	}
}

// Distribution is the actions that the network's output stands for.
func (p *Policy) Distribution(out compute.Tensor, mask compute.Uint32s, params compute.Floats) compute.Distribution {
	return compute.Distribution{Heads: p.Schema.Heads, Out: out, Mask: mask, Params: params, LogStd: p.LogStd}
}

// CopyFrom takes the numbers of a policy of the same design.
func (p *Policy) CopyFrom(other *Policy) {
	copy(p.Params.Data, other.Params.Data)
	copy(p.Mean.Data, other.Mean.Data)
	copy(p.Scale.Data, other.Scale.Data)
	p.Critic = other.Critic.clone()
}

// MarshalWeights copies all that acting needs of the policy, but its design.
func (p *Policy) MarshalWeights() []byte {
	numbers, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(p.Params.Data, p.Mean.Data, p.Scale.Data))
	return numbers
}

// UnmarshalWeights takes the Numbers of a policy of the same design.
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
