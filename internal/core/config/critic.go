package config

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// ReadsState reports whether training has a use for a world's state.
func (c *Config) ReadsState() bool { return c.Critic.State && c.Algorithm().Asymmetric }

// ReadsMates reports whether critics see their agents' team-mates, in a world.
func (c *Config) ReadsMates(spec env.Spec) bool {
	if !c.Algorithm().Asymmetric || spec.Alone || c.Critic.Team == "off" {
		return false
	}
	hasState := c.ReadsState() && len(spec.State) > 0
	return c.Critic.Team == "on" || c.hasTeams(spec) && c.ActTogether(spec) && !hasState
}

// HasTeamwork reports whether a world's agents seem to work together: it declares teams, or else a state.
func (c *Config) HasTeamwork(spec env.Spec) bool {
	return (c.hasTeams(spec) || len(spec.State) > 0) && c.ActTogether(spec)
}

func (c *Config) hasTeams(spec env.Spec) bool { return c.teamCount(spec) > 0 || spec.LateTeams }

func (c *Config) teamCount(spec env.Spec) int { return max(len(spec.Teams), len(c.Teams)) }

// ActTogether reports whether mates may act on the same step, unlike the players of a board game or a duel.
func (c *Config) ActTogether(spec env.Spec) bool {
	return !spec.Alone && (spec.MaxAgents == 0 || spec.MaxAgents > max(c.teamCount(spec), 1))
}

// Alone reports whether a field is for the critic alone, by the world's word or by critic.fields.
func (c Critic) Alone(f env.Field) bool {
	return f.CriticOnly || slices.ContainsFunc(c.Fields, func(pattern string) bool { return NamesField(pattern, f) })
}

// Privileged lists those of a group's fields.
func (c Critic) Privileged(g env.Group) []env.Field {
	return slices.DeleteFunc(slices.Clone(g.Observation), func(f env.Field) bool { return !c.Alone(f) })
}

// NamesField reports whether one of critic.fields means a field. A name also covers the fields nested in it.
func NamesField(pattern string, f env.Field) bool {
	return matchesAny([]string{pattern, pattern + ".*"}, f.Name)
}
