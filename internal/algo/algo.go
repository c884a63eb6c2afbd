// Package algo defines the [Learner] that the training loop drives, and what all learners share: their weights and
// optimiser, statistics, schedules, and rollback after an update that was not finite. Each algorithm is below it.
package algo

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo/explore"
	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// Learner trains one group's policy.
type Learner interface {
	// Policy is what acts for the group. Only Learn, Import and Adopt change it.
	Policy() *model.Policy
	// CentralInputs is what its critic reads besides the observation, or nil.
	CentralInputs() *model.Central
	// Noise is how much the policy should explore, at a step of the run.
	Noise(steps int64) float32
	// Learn may change the batch's rewards. It returns a fault only if that must stop the run.
	Learn(batch []*trajectory.Segment, at Progress) error
	// Diagnostics describes the latest update that was applied.
	Diagnostics() Diagnostics
	// Metrics gives the means of the learner's statistics since the last call.
	Metrics() map[string]float64

	// Export adds to a checkpoint everything but the policy. Learning may go on while that is
	// written. Import restores it; unless sameRun, only what a new run should start from.
	Export(file *safetensors.File, prefix string) error
	Import(file *safetensors.File, prefix string, policy *model.Policy, sameRun bool) error
	// Adopt starts a new run from a policy alone, for which there is no checkpoint.
	Adopt(policy *model.Policy)
}

// Diagnostics are means over an update, from which a run's health is judged.
type Diagnostics struct {
	// Known is false until this process has applied an update.
	Known bool
	// Value is the estimate of the reward to come, in the environment's units.
	Value float64
	// Bonus is the size of what the algorithm adds to each reward, in the same units.
	Bonus float64
	// ChoiceEntropy is that of the discrete and binary actions together, if the policy is a distribution.
	ChoiceEntropy float64
}

// Setup is what a learner is made from.
type Setup struct {
	Config *config.Config
	Group  env.Group
	// Central is what the critic reads besides the group's observation, or nil.
	Central *model.CentralDesign
	Device  compute.Device
	Seed    seeds.Seed
	Log     *finding.Log
	// FirstStep is the run's count when the learner is made.
	FirstStep int64
	// Schedule is shared with the loop, which sets it before the first update.
	Schedule *Schedule
	// Horizon and Explorer are also shared with the loop, which shows them each batch before the learner.
	Horizon  *Horizon
	Explorer *explore.Explorer
	// GoalRewards, if set, has an off-policy learner use hindsight replay.
	GoalRewards replay.GoalRewards
	// ImageCache, if set, has some of each batch's images on the device already.
	ImageCache *model.ImageCache
}

// Gamma is the discount that is in force.
func (s Setup) Gamma() float64 { return s.Horizon.Gamma(s.Config) }

// Ignorance is how random actions should stay, from 0 to 1, for want of any reward to learn from.
// Hindsight replay always has some.
func (s Setup) Ignorance() float64 {
	if s.GoalRewards != nil {
		return 0
	}
	return s.Explorer.Ignorance()
}

// Design is the policy that the settings call for.
func (s Setup) Design() model.Design {
	net := s.Config.Net
	d := model.Design{
		Group: s.Group, Hidden: net.Hidden, Activation: compute.Activation(net.Activation),
		LayerNorm: net.LayerNorm, Memory: net.Memory, InputLimit: math.MaxFloat32,
	}
	d.Images = Images(s.Config, s.Group)
	if len(d.Images) > 0 {
		d.ImageNetwork = imageNetwork(net)
	}
	if s.Config.ActionRepeat > 1 {
		d.Repeat = s.Config.ActionRepeat
	}
	if slices.ContainsFunc(d.Observation, env.Field.HasElements) {
		d.SetHeads = s.Config.Net.SetHeads
	}
	if s.Config.Normalize.Observations {
		d.InputLimit = normalize.InputLimit
	}
	return d
}

func imageNetwork(net config.Net) string {
	if net.Encoder == "auto" {
		return nn.Small
	}
	return net.Encoder
}

// Images says which of a group's fields the settings read as images.
func Images(c *config.Config, g env.Group) []preprocess.Image {
	return preprocess.Choose(g, preprocess.Options{
		Size: c.Image.Size, Grey: c.Image.Grey, Deflicker: c.Image.Deflicker, Stack: c.Image.Stack,
		Grids: c.Net.Encoder != nn.Flat,
	})
}

// Progress is where in the run an update falls.
type Progress struct {
	// Steps is the run's count before this batch, and After its count with it.
	Steps, After int64
	// Fullness is under 1 for a last batch that the step budget cut short.
	Fullness float64
	// Suspect means that the group's values have run away, so its weights must not be kept for a rollback.
	Suspect bool
}

// Rate is the learning rate at a point in the run. A short batch gets a small step.
func (s Setup) Rate(at Progress) float64 {
	return s.Config.LearningRate * at.Fullness * s.Schedule.RateShare(s.Config.Schedule, at.Steps, at.After)
}
