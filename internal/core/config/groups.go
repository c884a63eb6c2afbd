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
			return fmt.Errorf("a group cannot have that setting; the nearest that it can is %s", Nearest(key, groupKeys()))
		}
		trial := *c
		if err := trial.set(key, value); err != nil {
			return err
		}
		settings := Settings{}
		maps.Copy(settings, g.Settings)
		settings[key], g.Settings = s.Value(&trial), settings
	}
	groups := map[string]Group{} // copies of a Config never share a change
	maps.Copy(groups, c.Groups)
	groups[name], c.Groups = g, groups
	return nil
}

func groupKeys() []string {
	keys := []string{"agents", "frozen", "from"}
	for _, s := range All {
		if s.PerGroup {
			keys = append(keys, s.Key)
		}
	}
	return keys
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
func (g Group) Matches(agent string) bool {
	return slices.ContainsFunc(g.Agents, func(pattern string) bool {
		matched, _ := match(pattern, agent)
		return matched
	})
}

// match is a shell's, but a slash is not special in an id.
func match(pattern, id string) (bool, error) {
	return path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(id, "/", "\x00"))
}

func (c *Config) checkGroups() (problems Problems) {
	for _, name := range c.GroupNames() {
		g, trial := c.Groups[name], *c
		for _, pattern := range g.Agents {
			_, err := match(pattern, "")
			problems.add("groups."+name+".agents", pattern, err)
		}
		trial.Groups = nil
		for _, key := range slices.Sorted(maps.Keys(g.Settings)) {
			problems.add("groups."+name+"."+key, g.Settings[key], trial.setGroup(name+"."+key, g.Settings[key]))
		}
		if own := c.ForGroup(name).Noise; own != c.Noise && own.Min > own.Max {
			problems.add("groups."+name+".noise.min", own.Min, fmt.Errorf("it must not be above noise.max, which is %v", own.Max))
		}
	}
	return problems
}

func (c *Config) writeGroups(out *bytes.Buffer) {
	for _, name := range c.GroupNames() {
		g := c.Groups[name]
		fmt.Fprintf(out, "\n[groups.%s]\nagents = %s\nfrozen = %v\nfrom = %s\n", strings.TrimSuffix(pair(name, 0), " = 0"), Format(g.Agents), g.Frozen, Format(g.From))
		for _, key := range slices.Sorted(maps.Keys(g.Settings)) {
			fmt.Fprintf(out, "%s = %s\n", key, Format(g.Settings[key]))
		}
	}
}

// SourceOf is the run that a group's weights start from, if there is one.
func (c *Config) SourceOf(group string) string { return cmp.Or(c.Groups[group].From, c.From) }
