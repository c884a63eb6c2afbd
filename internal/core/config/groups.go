package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
)

// Group holds the groups.NAME settings of one group.
type Group struct {
	// Agents are patterns, such as "car_*". Agents whose ids match get this group's policy.
	// With none, the settings are for the environment's own group of this name.
	Agents []string
	// Frozen means that the group acts and does not learn.
	Frozen bool
	// From is a run whose policy the group starts from.
	From string
	// Settings replace the run's, for this group.
	Settings Settings
}

func (c *Config) setGroup(rest string, value any) error {
	name, key, _ := strings.Cut(rest, ".")
	if name == "" {
		return errors.New("it needs a group's name")
	}
	g := c.Groups[name]
	members := map[string]any{"": &g.Agents, "agents": &g.Agents, "frozen": &g.Frozen, "from": &g.From}
	if member, ok := members[key]; ok {
		target := reflect.ValueOf(member).Elem()
		v, err := convert(value, target.Type())
		if err != nil {
			return err
		}
		target.Set(v)
	} else {
		s, ok := lookup(key)
		if !ok || !s.PerGroup {
			perGroup := slices.DeleteFunc(slices.Clone(All), func(s Setting) bool { return !s.PerGroup })
			nearest := c.suggest(key, perGroup, "agents", "frozen", "from")
			return fmt.Errorf("a group cannot have that setting; the nearest that it can have is %s", nearest)
		}
		scratch := *c
		if err := scratch.set(key, value); err != nil {
			return err
		}
		g.Settings = withEntry(g.Settings, key, s.Value(&scratch))
	}
	c.Groups = withEntry(c.Groups, name, g)
	return nil
}

// GroupNames lists the groups that have settings, in the order in which their patterns are tried.
func (c *Config) GroupNames() []string { return slices.Sorted(maps.Keys(c.Groups)) }

// ForGroup gives the settings as they are for one group.
func (c *Config) ForGroup(name string) *Config {
	own := *c
	own.Apply(c.Groups[name].Settings)
	return &own
}

// Matches reports whether an agent's id fits one of the group's patterns.
func (g Group) Matches(agent string) bool { return matchesAny(g.Agents, agent) }

func matchesAny(patterns []string, id string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := match(pattern, id)
		return matched
	})
}

func (p *Problems) checkPatterns(key string, patterns []string) {
	for _, pattern := range patterns {
		_, err := match(pattern, "")
		p.add(key, pattern, err)
	}
}

// match is path.Match, except that * and ? also match a slash.
func match(pattern, id string) (bool, error) {
	return path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(id, "/", "\x00"))
}

func (c *Config) checkGroups() (problems Problems) {
	for _, name := range c.GroupNames() {
		g := c.Groups[name]
		problems.checkPatterns("groups."+name+".agents", g.Agents)
		scratch := *c
		scratch.Groups = nil
		for _, key := range slices.Sorted(maps.Keys(g.Settings)) {
			problems.add("groups."+name+"."+key, g.Settings[key], scratch.setGroup(name+"."+key, g.Settings[key]))
		}
		if own := c.ForGroup(name).Noise; own != c.Noise {
			problems.add("groups."+name+".noise.min", own.Min, own.check())
		}
	}
	return problems
}

func (c *Config) writeGroups(out *bytes.Buffer) {
	for _, name := range c.GroupNames() {
		g := c.Groups[name]
		quotedName := strings.TrimSuffix(pair(name, 0), " = 0") // the encoder adds quotes if the name needs them
		fmt.Fprintf(out, "\n[groups.%s]\n", quotedName)
		fmt.Fprintf(out, "agents = %s\nfrozen = %v\nfrom = %s\n", Format(g.Agents), g.Frozen, Format(g.From))
		for _, key := range slices.Sorted(maps.Keys(g.Settings)) {
			fmt.Fprintf(out, "%s = %s\n", key, Format(g.Settings[key]))
		}
	}
}

// SourceOf is the run that a group's weights start from, if there is one.
func (c *Config) SourceOf(group string) string { return cmp.Or(c.Groups[group].From, c.From) }
