package config

import (
	"maps"
	"slices"
)

// NoteGiven says that these are a new run's settings, and which of them somebody has chosen.
func (c *Config) NoteGiven(chosen ...Settings) {
	c.given = []string{}
	for _, settings := range chosen {
		c.given = slices.AppendSeq(c.given, maps.Keys(settings))
	}
}

// Given lists the settings that [Config.Suit] leaves as they are, whatever their values.
func (c *Config) Given() []string { return slices.Compact(slices.Sorted(slices.Values(c.given))) }

// Suit changes a new run's defaults to those that suit what its world has turned out to be. It leaves any setting
// that somebody has chosen, or that is no longer at its default. The first suggestion for a setting is the one taken.
func (c *Config) Suit(suggested Settings) {
	if c.given == nil {
		return
	}
	defaults, taken := Defaults(c.Algo), Settings{}
	for key, value := range suggested {
		s, _ := lookup(key)
		if !slices.Contains(c.given, key) && Format(s.Value(c)) == Format(s.Value(&defaults)) {
			taken[key] = value
		}
	}
	c.Apply(taken)
	for _, key := range slices.Sorted(maps.Keys(taken)) {
		if s, _ := lookup(key); Format(s.Value(c)) != Format(s.Value(&defaults)) {
			c.suited = append(slices.Clip(c.suited), key+"="+Format(s.Value(c)))
		}
	}
	c.given = slices.AppendSeq(slices.Clone(c.given), maps.Keys(taken))
}

// Suited lists the defaults that Suit has changed, each as KEY=VALUE.
func (c *Config) Suited() []string { return c.suited }
