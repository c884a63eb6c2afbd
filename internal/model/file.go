package model

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
)

// FileName is the policy's name in a run's folder.
const FileName = "policy.safetensors"

const (
	fileKind    = "policy"
	fileVersion = 2
	designsKey  = "groups"
)

// NewFile makes a policy file.
func NewFile(policies []*Policy) (*safetensors.File, error) {
	file := safetensors.New(fileKind, fileVersion)
	return file, Export(file, policies)
}

// ReadFile reads a policy file.
func ReadFile(path string) ([]*Policy, error) {
	raw, err := ReadBytes(path)
	if err != nil {
		return nil, err
	}
	policies, err := Parse(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return policies, nil
}

// Parse reads the bytes of a policy file.
func Parse(raw []byte) ([]*Policy, error) {
	file, err := safetensors.Parse(raw, fileKind, fileVersion)
	if err != nil {
		return nil, err
	}
	return Import(file)
}

// ReadNote decodes a document that was added to a policy file.
func ReadNote(raw []byte, key string, into any) error {
	file, err := safetensors.Parse(raw, fileKind, fileVersion)
	if err != nil {
		return err
	}
	return file.Decode(key, into)
}

// Export adds policies to a file, each under its group's name.
func Export(file *safetensors.File, policies []*Policy) error {
	designs := []Design{}
	for _, p := range policies {
		designs = append(designs, p.Design)
		p.Export(file, p.Design.Name+"/")
	}
	return file.Encode(designsKey, designs)
}

// Import reads what Export added.
func Import(file *safetensors.File) ([]*Policy, error) {
	var designs []Design
	if err := file.Decode(designsKey, &designs); err != nil {
		return nil, err
	}
	var policies []*Policy
	room := float64(file.Bytes() / 4)
	allowance := inputAllowance(room)
	for _, d := range designs {
		if err := d.Validate(); err != nil {
			return nil, err
		}
		weights := d.Cost().Weights
		room -= weights
		if room < 0 { // so that a small file cannot ask for much memory
			return nil, fmt.Errorf("group %q has a network of %.0f weights, and the file does not hold so many", d.Name, weights)
		}
		allowance -= d.inputCost()
		if allowance < 0 {
			return nil, d.largeInputError()
		}
		p := New(d)
		if err := p.Import(file, d.Name+"/"); err != nil {
			return nil, err
		}
		policies = append(policies, p)
	}
	return policies, nil
}

// normaliser gives the means and scales, without padding, by their names in a file.
func (p *Policy) normaliser() map[string][]float32 {
	parts := map[string][]float32{}
	add := func(prefix string, at, floats int) {
		parts[prefix+"mean"], parts[prefix+"scale"] = p.Mean.Data[at:][:floats], p.Scale.Data[at:][:floats]
	}
	add("input.", 0, len(p.Schema.Inputs.Floats))
	for i, set := range p.Schema.Inputs.Sets {
		add(fmt.Sprintf("input.set.%d.", i), set.StatsAt, len(set.Element.Floats))
	}
	for i, image := range p.Schema.Inputs.Images {
		prefix, at := fmt.Sprintf("input.image.%d.", i), p.Schema.Inputs.ImageStats(image)
		parts[prefix+"mean"], parts[prefix+"scale"] = p.Mean.Data[at:][:image.Size()], p.Scale.Data[at:][:1]
	}
	return parts
}

// Export adds the policy's numbers to a file.
func (p *Policy) Export(file *safetensors.File, prefix string) {
	p.Layout.Export(file, prefix, p.Params.Data)
	for name, values := range p.normaliser() {
		safetensors.Put(file, prefix+name, slices.Clone(values))
	}
	p.exportCritic(file, prefix)
}

// Import reads the numbers of a policy of the same design.
func (p *Policy) Import(file *safetensors.File, prefix string) error {
	for name, values := range p.normaliser() {
		stored, err := safetensors.Get[float32](file, prefix+name, len(values))
		if err != nil {
			return err
		}
		copy(values, stored)
	}
	if err := p.Layout.Import(file, prefix, p.Params.Data); err != nil {
		return err
	}
	return p.importCritic(file, prefix)
}

// RestoreClamps marks the fields that a run's python.categories folded, which a file of version 1 does not record.
// It is for a policy that has just been read.
func (p *Policy) RestoreClamps(categories int) {
	if fields, recorded := clamped(p.Design.Observation, categories); !recorded {
		p.Design.Observation = fields
		p.layOutInputs()
	}
}

// clamped marks the fields whose values all have so many classes, and says whether any was marked already.
func clamped(fields []env.Field, classes int) (marked []env.Field, recorded bool) {
	for _, f := range fields {
		inner, innerRecorded := clamped(f.Element, classes)
		recorded = recorded || innerRecorded || f.Clamp
		f.Element, f.Clamp = inner, f.Kind == env.KindCategories
		for i := 0; f.Clamp && i < f.Size(); i++ {
			low, high := f.Bounds(i)
			f.Clamp = int(high-low)+1 == classes
		}
		marked = append(marked, f)
	}
	return marked, recorded
}
