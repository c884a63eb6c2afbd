package config

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// ReadsState reports whether training has a use for a world's state.
func (c *Config) ReadsState() bool { return c.Critic.State && c.Algorithm().Asymmetric }

// Alone reports whether a field is for the critic alone, by the world's word or by critic.fields.
func (c Critic) Alone(f env.Field) bool {
	return f.CriticOnly || slices.ContainsFunc(c.Fields, func(pattern string) bool { return NamesField(pattern, f) })
}

// NamesField reports whether one of critic.fields means a field. A name also covers the fields nested in it.
func NamesField(pattern string, f env.Field) bool {
	return matchesAny([]string{pattern, pattern + ".*"}, f.Name)
}
