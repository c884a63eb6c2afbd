package model

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// criticKey follows a group's prefix in a file.
const criticKey = "critic"

// Critic is what a policy expects to earn. Acting does not need it, but it is stored with the policy,
// so that the two are always of the same update.
type Critic struct {
	Units
	// Params are those that AddCritics adds to a layout.
	Params []float32
}

// Units turn a critic's output into the world's: Shift + Scale*output, and then the Offset of each step to come.
type Units struct {
	Scale float64 `json:"scale"`
	Shift float64 `json:"shift,omitempty"`
	// Offset was taken from every reward before the critic learned from it, with a discount of Gamma.
	Offset float64 `json:"offset,omitempty"`
	Gamma  float64 `json:"gamma,omitempty"`
	// Lifetime, with an Offset, is the age at which lives terminate, or 0 if none has.
	Lifetime int64 `json:"lifetime,omitempty"`
}

// AddCritics adds the critics' parameters to a layout, and gives the body that they read. A network of Values is its
// own critic. A Squashed one has two, which also read the action, and which have a body of their own.
func (p *Policy) AddCritics(l *nn.Layout) (nn.Encoder, []nn.MLP) {
	d := p.Design
	switch d.Kind {
	case Values:
		return p.Encoder, nil
	case Squashed:
		body := nn.NewEncoder(l, "critic", p.Schema.Inputs, d.SetHeads, 0, d.Activation)
		reads := body.OutputSize()
		reads.Floats += p.Schema.Heads.Continuous
		first := nn.NewMLP(l, "critic1", reads, d.Hidden, 1, d.Activation)
		second := nn.NewMLP(l, "critic2", reads, d.Hidden, 1, d.Activation)
		return body, []nn.MLP{first, second}
	}
	return p.Encoder, []nn.MLP{nn.NewMLP(l, "critic", p.Encoder.OutputSize(), d.Hidden, 1, d.Activation)}
}

func (p *Policy) criticLayout() *nn.Layout {
	layout := &nn.Layout{}
	p.AddCritics(layout)
	return layout
}

// SetCritic gives the policy a critic with these units, and returns its parameters for the caller to fill.
func (p *Policy) SetCritic(units Units) []float32 {
	if p.Critic == nil {
		p.Critic = &Critic{Params: make([]float32, p.criticLayout().Size)}
	}
	p.Critic.Units = units
	return p.Critic.Params
}

func (c *Critic) clone() *Critic {
	if c == nil {
		return nil
	}
	return &Critic{c.Units, slices.Clone(c.Params)}
}

func (p *Policy) exportCritic(file *safetensors.File, prefix string) {
	if p.Critic != nil && file.Encode(prefix+criticKey, p.Critic.Units) == nil { // units that are not finite say nothing
		p.criticLayout().Export(file, prefix, p.Critic.Params)
	}
}

func (p *Policy) importCritic(file *safetensors.File, prefix string) error {
	p.Critic = nil
	if !file.Has(prefix + criticKey) {
		return nil
	}
	var units Units
	if err := file.Decode(prefix+criticKey, &units); err != nil {
		return err
	}
	if units.Scale < 0 || units.Gamma < 0 || units.Gamma > 1 || units.Lifetime < 0 {
		return fmt.Errorf("group %q has a critic whose units are %+v", p.Design.Name, units)
	}
	return p.criticLayout().Import(file, prefix, p.SetCritic(units))
}
