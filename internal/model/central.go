package model

import (
	"errors"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// centralKey follows a learner's prefix in a checkpoint.
const centralKey = "central"

// Central lays out the inputs of a central critic. It belongs to a learner, and is no part of a policy.
// Its methods take nil for a critic that has no such inputs.
type Central struct {
	Design *CentralDesign
	// The rest are as in a [Policy].
	Pipeline    *preprocess.Pipeline
	Schema      *schema.Schema
	Mean, Scale *cpu.Buffer[float32]
}

// NewCentral gives nil for a design that is nil.
func NewCentral(d *CentralDesign) *Central {
	if d == nil {
		return nil
	}
	c := &Central{Design: d, Pipeline: preprocess.New(d.Group(), d.Images)}
	c.Schema = c.Pipeline.Schema
	c.Mean, c.Scale = newNormalizer(c.Schema)
	return c
}

// Widen adds the critic's columns to the shape of a policy's experience.
func (c *Central) Widen(shape trajectory.Shape) trajectory.Shape {
	if c != nil {
		shape.Central, shape.CentralImage = c.Schema.Inputs.Size, c.Schema.Inputs.PixelBytes()
	}
	return shape
}

// Export adds the inputs' fields and their normaliser to a checkpoint.
func (c *Central) Export(file *safetensors.File, prefix string) error {
	if c == nil {
		return nil
	}
	safetensors.Put(file, prefix+centralKey+".mean", slices.Clone(c.Mean.Data))
	safetensors.Put(file, prefix+centralKey+".scale", slices.Clone(c.Scale.Data))
	return file.Encode(prefix+centralKey, c.Schema.World.Observation)
}

// Matches reports whether the critic in a checkpoint had these inputs.
func (c *Central) Matches(file *safetensors.File, prefix string) bool {
	if c == nil {
		return !file.Has(prefix + centralKey)
	}
	var stored env.Group
	return file.Decode(prefix+centralKey, &stored.Observation) == nil && c.Schema.Differences(stored) == nil
}

// Import reads the normaliser from a checkpoint that matches.
func (c *Central) Import(file *safetensors.File, prefix string) error {
	if c == nil {
		return nil
	}
	mean, meanErr := safetensors.Get[float32](file, prefix+centralKey+".mean", len(c.Mean.Data))
	scale, scaleErr := safetensors.Get[float32](file, prefix+centralKey+".scale", len(c.Scale.Data))
	copy(c.Mean.Data, mean)
	copy(c.Scale.Data, scale)
	return errors.Join(meanErr, scaleErr)
}
