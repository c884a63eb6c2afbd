package config

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Fixed gives, as text, the settings that cannot change once a run has begun.
type Fixed map[string]string

// Fixed lists a group's own only where they differ from the run's.
func (c *Config) Fixed() Fixed {
	fixed := Fixed{}
	for _, s := range All {
		if s.Fixed {
			fixed[s.Key] = Format(s.Value(c))
		}
	}
	for name, g := range c.Groups {
		prefix, own := "groups."+name+".", c.ForGroup(name)
		if len(g.Agents) > 0 {
			fixed[prefix+"agents"] = Format(g.Agents)
		}
		if g.From != "" {
			fixed[prefix+"from"] = Format(g.From)
		}
		for _, s := range All {
			if value := Format(s.Value(own)); s.Fixed && value != fixed[s.Key] {
				fixed[prefix+s.Key] = value
			}
		}
	}
	return fixed
}

// WithoutPaths leaves out the settings that say where a run began from. They change when a project
// is moved, and are not read again once the run has a checkpoint.
func (f Fixed) WithoutPaths() Fixed {
	kept := maps.Clone(f)
	maps.DeleteFunc(kept, func(key, _ string) bool { return ownName(key) == "from" || key == "imitate.recordings" })
	return kept
}

// value gives a group the run's setting, if it has none of its own.
func (f Fixed) value(key string) (value string, known bool) {
	value, known = f[key]
	if known || ownName(key) == key {
		return value, known
	}
	switch ownName(key) {
	case "agents":
		return "[]", true
	case "from":
		return "''", true
	}
	return f.value(ownName(key))
}

// Changes finds the settings that differ from those that a run began with.
func (f Fixed) Changes(began Fixed) (problems Problems) {
	both := maps.Clone(f)
	maps.Copy(both, began)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		now, stillKnown := f.value(key)
		if was, known := began.value(key); known && stillKnown && now != was {
			problems.add(key, Text(now), fmt.Errorf(
				"the run began with %s, and cannot change it; start a new run, with --from if the networks are the same", was))
		}
	}
	return problems
}

// WorldDigest is the same for settings under which episodes are the same, wherever the project is.
func (c *Config) WorldDigest() string {
	text := fmt.Sprintln(lastPart(c.Environment), Format(MapText(c.Env, lastPart)), lastPart(c.Opponent), c.Seat, c.MaxEpisodeSteps)
	for _, wrapper := range c.Python.Wrappers {
		text += fmt.Sprintln(lastPart(wrapper))
	}
	for _, name := range c.GroupNames() {
		text += fmt.Sprintln(name, c.Groups[name].Agents, c.Groups[name].Frozen)
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) // too short to give a secret away
}

// lastPart takes the folders out of a setting's absolute path.
func lastPart(text string) string {
	r, isAbsolute := parseReference(text)
	if isAbsolute {
		r.path = r.path[strings.LastIndexAny(r.path, `/\`)+1:]
	}
	return r.String()
}
