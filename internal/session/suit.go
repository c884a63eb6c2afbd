package session

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// suitImages gives a new run the defaults for what its groups see.
func suitImages(c *config.Config, spec env.Spec) {
	var pictures, grids bool
	others := !spec.Alone // a group with no image may yet appear
	for _, g := range spec.Groups {
		g = schema.ForPolicy(g, c.Critic.Alone)
		own := c.ForGroup(g.Name)
		images := algo.Images(own, g)
		for _, im := range images {
			isPicture := preprocess.IsPicture(g.Observation[im.Field], im)
			pictures, grids = pictures || isPicture, grids || !isPicture
		}
		others = others || len(images) < len(g.Observation) || own.AgentIDs > 0 || own.Net.Encoder == nn.Flat
	}
	switch {
	case pictures:
		c.Suit(c.Algorithm().ForPictures)
	case grids:
		c.Suit(c.Algorithm().ForGrids)
	default:
		return
	}
	c.Suit(config.Settings{"net.activation": "relu"})
	if !others && !c.Algorithm().ValuesActions { // an image's own network ends with a hidden layer
		c.Suit(config.Settings{"net.hidden": []int{}})
	}
}

// suitTeams gives a new run the defaults for agents that work together. A short run needs more updates than those
// would leave it, and images and opponents have defaults of their own.
func suitTeams(c *config.Config, spec env.Spec) {
	const longRun = 1_000_000
	hasImages := func(g env.Group) bool { return len(algo.Images(c.ForGroup(g.Name), g)) > 0 }
	// The agents of a Python episode share it. A vector's or an engine's are often copies that never meet.
	shared := connector.For(c.Environment).Python && !spec.Endless && c.ActTogether(spec)
	together := c.HasTeamwork(spec) || shared
	if c.Steps >= longRun && c.Opponent == "" && together && !slices.ContainsFunc(spec.Groups, hasImages) {
		c.Suit(c.Algorithm().ForTeams)
	}
}
