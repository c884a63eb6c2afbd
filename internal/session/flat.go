package session

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/host/godot"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// followsEncoder reports whether a world gives its pictures as floats under net.encoder=none, and otherwise as bytes.
func followsEncoder(environment string) bool {
	return python.IsPython(environment) || godot.Is(environment)
}

// suitFlatRuns has a world give its pictures and boards as floats, if one of the runs that are to play in it was
// trained on them so. A name that is no run's is passed over.
func suitFlatRuns(c *config.Config, runs ...string) {
	for _, run := range runs {
		if followsEncoder(c.Environment) && readFlat(policiesOf(run)) {
			c.Suit(config.Settings{"net.encoder": nn.Flat})
		}
	}
}

// suitFlatSources is suitFlatRuns for the runs that groups start from, whose networks must stay as they are too.
func suitFlatSources(c *config.Config) {
	hasFlatGrid := func(p *model.Policy) bool {
		return p.Design.Images == nil && preprocess.Choose(p.Design.Group, preprocess.Options{Grids: true}) != nil
	}
	for _, g := range c.Groups {
		suitFlatRuns(c, g.From)
		if slices.ContainsFunc(policiesOf(g.From), hasFlatGrid) {
			c.Suit(config.Settings{"net.encoder": nn.Flat})
		}
	}
}

// policiesOf gives those of a run or a policy file, if the name is one. Whoever needs them reports what is wrong.
func policiesOf(name string) []*model.Policy {
	if name == "" {
		return nil
	}
	_, file := rundir.Policy(name)
	policies, _ := model.ReadFile(file)
	return policies
}

// readFlat reports whether the policies read no image, but have a field that a world might give as one.
func readFlat(policies []*model.Policy) bool {
	var fields []env.Field
	for _, p := range policies {
		if len(p.Design.Images) > 0 {
			return false
		}
		fields = append(fields, p.Design.Observation...)
	}
	return slices.ContainsFunc(fields, func(f env.Field) bool {
		return python.MayChangeKind(f) || f.Kind == env.KindFloats && godotplugin.IsCamera(f.Name, f.Shape)
	})
}
