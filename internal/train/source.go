package train

import (
	"errors"
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
)

// Source is another run that a group starts from.
type Source struct {
	Policies []*model.Policy
	// Checkpoint is nil if only the policies are to be had. Saved is the settings that it records.
	Checkpoint *safetensors.File
	Saved      SavedSettings
	// Cloned means that the run learned by imitation.
	Cloned bool
}

// adopt starts a group from another run's weights.
func (s *groupSet) adopt(g *group, source *Source, run string) error {
	own := g.learner.Policy().Design
	p, err := policymap.Choose(source.Policies, own.Group, run)
	if err != nil {
		return err
	}
	if !own.SameNetwork(p.Design) {
		return finding.Refuse(
			fmt.Sprintf("group %s cannot start from %s, whose network is of another kind", own.Name, run),
			"Give it that run's algo, net, image, normalize and dqn.duelling settings.")
	}
	s.inherit(g, p.Design)
	// Whether a policy needs a mask is up to the world that it is about to learn in.
	g.learner.Policy().Design.Masked = p.Design.Masked && s.config.Groups[own.Name].Frozen
	kind, total := g.config.Schedule, g.config.Steps
	if source.Checkpoint == nil {
		g.learner.Adopt(p)
		g.health.AssumeImproved()
		*g.schedule = g.schedule.Successor(kind, total, total)
		return nil
	}
	prefix := learnerPrefix(p.Design.Name)
	before, err := readSchedule(source.Checkpoint, prefix, source.Saved.Total)
	if !source.Cloned { // PPO has a gentle start of its own for a clone
		*g.schedule = before.Successor(kind, source.Saved.Steps, total)
	}
	return errors.Join(
		err,
		g.learner.Import(source.Checkpoint, prefix, p, false),
		g.health.Inherit(source.Checkpoint, prefix+healthKey),
	)
}
