package model

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/tensorfile"
)

// FileName is the policy's name in a run's folder.
const FileName = "policy.safetensors"

const (
	fileKind    = "policy"
	fileVersion = 1
	designsKey  = "groups"
)

// NewFile makes a policy file.
func NewFile(policies []*Policy) (*tensorfile.File, error) {
	file := tensorfile.New(fileKind, fileVersion)
	return file, Export(file, policies)
}

// ReadFile reads a policy file.
func ReadFile(path string) ([]*Policy, error) {
	raw, err := os.ReadFile(path)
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
	file, err := tensorfile.Parse(raw, fileKind, fileVersion)
	if err != nil {
		return nil, err
	}
	return Import(file)
}

// Export adds policies to a file, each under its group's name.
func Export(file *tensorfile.File, policies []*Policy) error {
	designs := []Design{}
	for _, p := range policies {
		designs = append(designs, p.Design)
		p.Export(file, p.Design.Name+"/")
	}
	return file.Encode(designsKey, designs)
}

// Import reads what Export added.
func Import(file *tensorfile.File) ([]*Policy, error) {
	var designs []Design
	if err := file.Decode(designsKey, &designs); err != nil {
		return nil, err
	}
	var policies []*Policy
	room := float64(file.Bytes() / 4)
	for _, d := range designs {
		if err := d.validate(); err != nil {
			return nil, err
		}
		if room -= d.Weights(); room < 0 { // so that a small file cannot ask for much memory
			return nil, fmt.Errorf("group %q has a network of %.0f weights, and the file does not hold so many", d.Name, d.Weights())
		}
		p := New(d)
		if err := p.Import(file, d.Name+"/"); err != nil {
			return nil, err
		}
		policies = append(policies, p)
	}
	return policies, nil
}

func (d Design) validate() error {
	if d.Kind != "" && d.Kind != Values {
		return fmt.Errorf("group %q has an unknown kind of network, %q", d.Name, d.Kind)
	}
	if d.Activation != compute.Tanh && d.Activation != compute.ReLU {
		return fmt.Errorf("group %q has an unknown activation, %q", d.Name, d.Activation)
	}
	if len(d.Hidden) > maxLayers {
		return fmt.Errorf("group %q has %d hidden layers; the limit is %d", d.Name, len(d.Hidden), maxLayers)
	}
	if slices.ContainsFunc(d.Hidden, func(width int) bool { return width < 1 }) {
		return fmt.Errorf("group %q has hidden layers of widths %v", d.Name, d.Hidden)
	}
	return env.Spec{Groups: []env.Group{d.Group}}.Validate()
}

// Export adds the policy's numbers to a file.
func (p *Policy) Export(file *tensorfile.File, prefix string) {
	p.Layout.Export(file, prefix, p.Params.Data)
	floats := len(p.Schema.Inputs.Floats)
	tensorfile.Put(file, prefix+"input.mean", slices.Clone(p.Mean.Data[:floats]))
	tensorfile.Put(file, prefix+"input.scale", slices.Clone(p.Scale.Data[:floats]))
}

// Import reads the numbers of a policy of the same design.
func (p *Policy) Import(file *tensorfile.File, prefix string) error {
	floats := len(p.Schema.Inputs.Floats)
	mean, meanErr := tensorfile.Get[float32](file, prefix+"input.mean", floats)
	scale, scaleErr := tensorfile.Get[float32](file, prefix+"input.scale", floats)
	copy(p.Mean.Data, mean)
	copy(p.Scale.Data, scale)
	return errors.Join(meanErr, scaleErr, p.Layout.Import(file, prefix, p.Params.Data))
}
