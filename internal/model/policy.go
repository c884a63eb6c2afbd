// Package model is a group's policy: its schema, normaliser and weights, and how it acts.
// The trainer and the public policy package act through the same code.
package model

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/nn"
	"github.com/surefoot-rl/surefoot/internal/schema"
)

// Design is all of a policy but its numbers.
type Design struct {
	env.Group
	// Kind is Values for DQN's network. Otherwise the outputs describe a distribution.
	Kind string `json:"kind,omitempty"`
	// Duelling adds a last output, the state's value, which acting does not need.
	Duelling   bool               `json:"duelling,omitempty"`
	Hidden     []int              `json:"hidden"`
	Activation compute.Activation `json:"activation"`
	// InputLimit bounds each real input after it has been centred and scaled.
	InputLimit float32 `json:"input_limit"`
	// Interval is the seconds of game time between the decisions that it was last trained on, or 0 if unknown.
	Interval float64 `json:"interval,omitempty"`
}

// Values is the kind of network whose outputs are the values of the options.
const Values = "values"

// The limits on a network's size.
const (
	MaxWeights = 1 << 30
	maxLayers  = 64
)

// Weights counts the weights of the policy's network, without making it.
func (d Design) Weights() (weights float64) {
	below := 0.0
	for _, f := range d.Observation {
		for i := range f.Size() {
			if below++; f.Kind == env.KindCategories {
				low, high := f.Bounds(i)
				below += float64(high - low)
			}
		}
	}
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

	Layout nn.Layout
	Net    nn.MLP
	LogStd compute.Matrix

	Params      *cpu.Buffer[float32]
	Mean, Scale *cpu.Buffer[float32] // of the real inputs, padded
}

// New makes a policy whose weights are all zero, and whose inputs have their declared scale.
func New(d Design) *Policy {
	p := &Policy{Design: d, Schema: schema.New(d.Group)}
	p.Design.Group = p.Schema.Group
	inputs, heads := p.Schema.Inputs, p.Schema.Heads
	outputs := heads.Logits() + heads.Reals
	if d.Duelling {
		outputs++
	}
	p.Net = nn.NewMLP(&p.Layout, "actor", inputs, d.Hidden, outputs, d.Activation)
	p.LogStd = p.Layout.Vector("log_std", heads.Reals)
	buffer := func(n int) *cpu.Buffer[float32] { return &cpu.Buffer[float32]{Data: kernel.Aligned(kernel.Pad(n))} }
	p.Params, p.Mean, p.Scale = buffer(p.Layout.Size), buffer(len(inputs.Floats)), buffer(len(inputs.Floats))
	scales := p.Scale.Data[:0]
	for _, f := range d.Observation {
		if scale := float32(1); f.Kind == env.KindFloats {
			if f.Scale > 0 {
				scale = min(1/f.Scale, math.MaxFloat32)
			}
			scales = append(scales, slices.Repeat([]float32{scale}, f.Size())...)
		}
	}
	return p
}

// Encode records the reading of raw observations, under a normaliser that may be on any device.
func (p *Policy) Encode(program *compute.Program, obs, mean, scale compute.Floats) nn.Input {
	inputs := p.Schema.Inputs
	in := nn.Input{Floats: program.NewTensor(len(inputs.Floats)), Codes: program.NewTensor(len(inputs.Categories))}
	program.Rows = append(program.Rows, compute.Encode{
		From: obs, Inputs: inputs, Mean: mean, Scale: scale, Limit: p.Design.InputLimit, Floats: in.Floats, Codes: in.Codes,
	})
	return in
}

// Distribution is the actions that the network's output stands for.
func (p *Policy) Distribution(out compute.Tensor, mask compute.Words, params compute.Floats) compute.Distribution {
	return compute.Distribution{Heads: p.Schema.Heads, Out: out, Mask: mask, Params: params, LogStd: p.LogStd}
}

// CopyFrom takes the numbers of a policy of the same design.
func (p *Policy) CopyFrom(other *Policy) {
	copy(p.Params.Data, other.Params.Data)
	copy(p.Mean.Data, other.Mean.Data)
	copy(p.Scale.Data, other.Scale.Data)
}
