package algo

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// Central says what the settings have a critic read besides its agent's observation, or gives nil if that is nothing.
// The agent's group is as the world gives it.
func Central(c *config.Config, spec env.Spec, own env.Group) *model.CentralDesign {
	if !c.Algorithm().Asymmetric {
		return nil
	}
	d := &model.CentralDesign{
		Privileged: c.Critic.Privileged(own), ImageNetwork: imageNetwork(c.Net), SetHeads: c.Net.SetHeads,
	}
	latest := *c // a privileged image is not stacked, so a life needs no frames for it
	latest.Image.Stack, latest.Image.Deflicker = 1, false
	d.Images = Images(&latest, env.Group{Observation: d.Privileged})
	if c.ReadsState() {
		d.State = spec.State
	}
	if c.ReadsMates(spec) {
		d.Mates = matesOf(own, spec.Groups)
	}
	if len(d.Privileged)+len(d.State)+len(d.Mates) == 0 {
		return nil
	}
	return d
}

// matesOf lists an agent's own group, and then those that the world declares from the start.
func matesOf(own env.Group, declared []env.Group) (mates []model.Mates) {
	others := slices.DeleteFunc(slices.Clone(declared), func(g env.Group) bool { return g.Name == own.Name })
	for _, g := range slices.Insert(others, 0, own) {
		if m := model.MatesIn(g); len(m.Fields) > 0 && len(mates) < model.MaxMateGroups {
			mates = append(mates, m)
		}
	}
	return mates
}
