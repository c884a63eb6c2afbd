package train

import (
	"errors"
	"fmt"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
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
	p, err := policymap.Named(source.Policies, own.Name, run)
	if err != nil {
		return err
	}
	fits := p.Schema.Differences(own.Group) == nil
	if fits && !own.SameNetwork(p.Design) || !fits && !own.SameLayers(p.Design) {
		return finding.Refuse(
			fmt.Sprintf("group %s cannot start from %s, whose network is of another kind", own.Name, run),
			"Give it that run's algo, net, image, normalize and dqn.duelling settings.")
	}
	s.inherit(g, p.Design)
	// Whether a policy needs a mask is up to the world that it is about to learn in.
	g.learner.Policy().Design.Masked = p.Design.Masked && s.config.Groups[own.Name].Frozen
	kind, total := g.config.Schedule, g.config.Steps
	if !fits {
		if p, err = s.transfer(g, p, run); err != nil {
			return err
		}
	}
	if source.Checkpoint == nil || !fits {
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

// transfer fits a trained policy to a group whose fields or heads have changed, and says what it kept.
func (s *groupSet) transfer(g *group, trained *model.Policy, run string) (*model.Policy, error) {
	own := g.learner.Policy()
	name := own.Design.Name
	p, fields, heads := model.Transfer(own, trained, seeds.Seed(g.config.Seed).Named("transfer "+name).Rand())
	allGrown := len(fields.Grown)+len(heads.Grown) == len(fields.Kept)+len(heads.Kept)
	if len(fields.Kept) == 0 || len(heads.Kept) == 0 || allGrown { // then it is likely another world altogether
		return nil, policymap.Misfit(run, name, append(trained.Schema.Differences(own.Design.Group),
			"To start from it, at least one field and one action must keep their names, and one of them its size.")...)
	}
	const mostNames = 20
	var lines []string
	for _, change := range []struct {
		names []string
		what  string
	}{
		{fields.New, "New inputs, which have no effect at first"},
		{fields.Grown, "Inputs that have grown, whose new values are taken to come last"},
		{fields.Dropped, "Inputs whose weights are dropped"},
		{heads.New, "New actions, which begin untrained"},
		{heads.Grown, "Actions that have grown, whose new values are taken to come last"},
		{heads.Dropped, "Actions whose weights are dropped"},
	} {
		if len(change.names) > 0 {
			lines = append(lines, change.what+": "+strings.Join(firstOf(change.names, mostNames), ", "))
		}
	}
	if lines != nil { // otherwise only their order, or the room in a set, has changed
		headline := fmt.Sprintf("group %s has other fields or actions than in %s, and keeps the weights that fit", name, run)
		s.log.Add(finding.New(finding.Warning, "from.changed", headline, lines...).In(name))
	}
	return p, nil
}
