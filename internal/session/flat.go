package session

import (
	"path/filepath"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// suitFlatRuns has a Python world give its pictures and boards as floats, if one of the runs that are to play in it was
// trained on them so. A name that is no run's is passed over.
func suitFlatRuns(c *config.Config, runs ...string) {
	for _, run := range runs {
		if run == "" || !python.IsPython(c.Environment) {
			continue
		}
		if policies, err := model.ReadFile(filepath.Join(run, model.FileName)); err == nil && readFlat(policies) {
			c.Suit(config.Settings{"net.encoder": nn.Flat})
		}
	}
}

// readFlat reports whether the policies read no image, but have a field that a Python world might give as one.
func readFlat(policies []*model.Policy) bool {
	var fields []env.Field
	for _, p := range policies {
		if len(p.Design.Images) > 0 {
			return false
		}
		fields = append(fields, p.Design.Observation...)
	}
	return slices.ContainsFunc(fields, python.MayChangeKind)
}
