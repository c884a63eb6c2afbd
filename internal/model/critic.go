package model

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
)

// criticKey follows a group's prefix in a file.
const criticKey = "critic"

// Critic is what a policy expects to earn. Acting does not need it, but it is stored with the policy,
// so that the two are always of the same update.
type Critic struct {
	Units
	// Params are the network's, after those that act.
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

// criticOutputs are those that only learning needs. A network of Values has none, since it is its own critic.
var criticOutputs = []string{CriticOutput, Critic1Output, Critic2Output}

// SetCritic gives the policy a critic with these units, and returns its parameters for the caller to fill.
func (p *Policy) SetCritic(units Units) []float32 {
	if p.Critic == nil {
		p.Critic = &Critic{Params: make([]float32, p.criticLayout.Size)}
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
	if p.Critic == nil {
		return
	}
	// JSON refuses units that are not finite. Such a critic is useless, so it is left out.
	if err := file.Encode(prefix+criticKey, p.Critic.Units); err == nil {
		p.criticLayout.Export(file, prefix, p.Critic.Params)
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
	if p.Design.Graph.Cost(p.Design.inputSizes(), criticOutputs...).Weights > float64(file.Bytes()/4) {
		return fmt.Errorf("group %q has a critic with more weights than the file holds", p.Design.Name)
	}
	return p.criticLayout.Import(file, prefix, p.SetCritic(units))
}
