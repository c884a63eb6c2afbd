package schema

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// ForPolicy is a world's group without the fields that are for the critic alone.
func ForPolicy(g env.Group, criticOnly func(env.Field) bool) env.Group {
	for _, f := range g.Observation {
		// A shipped game still gives a field that only a setting hid. One with a protocol gives every key that it has.
		if criticOnly(f) && (!f.CriticOnly || g.Protocol != "") {
			g.Ignored = append(slices.Clone(g.Ignored), f.Name)
		}
	}
	g.Observation = slices.DeleteFunc(slices.Clone(g.Observation), criticOnly)
	return g
}
