package config

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
)

// Fixed gives, as text, the settings that cannot change once a run has begun.
type Fixed map[string]string

// Fixed lists c's fixed settings. A group's are included only if they differ from the run's.
func (c *Config) Fixed() Fixed {
	fixed := Fixed{}
	for _, s := range All {
		if s.Fixed {
			fixed[s.Key] = Format(s.Value(c))
		}
	}
	for name, g := range c.Groups {
		prefix := "groups." + name + "."
		own := c.ForGroup(name)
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

// value looks up a setting. For a group that has no value of its own, it gives the run's.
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
		was, known := began.value(key)
		if known && stillKnown && now != was {
			const advice = "start a new run, with --from if the networks are the same"
			problems.add(key, Text(now), fmt.Errorf("the run began with %s, and cannot change it; %s", was, advice))
		}
	}
	return problems
}

// WorldDigest is a hash of the settings that decide how episodes are played. It does not change if the project moves.
func (c *Config) WorldDigest() string {
	options := Format(MapText(c.Env, withoutFolders))
	text := fmt.Sprintln(withoutFolders(c.Environment), options, withoutFolders(c.Opponent), c.Seat, c.MaxEpisodeSteps)
	if len(c.Parameters) > 0 {
		text += fmt.Sprintln(Format(MapText(c.Parameters, withoutFolders)))
	}
	for _, wrapper := range c.Python.Wrappers {
		text += fmt.Sprintln(withoutFolders(wrapper))
	}
	for _, name := range c.GroupNames() {
		text += fmt.Sprintln(name, c.Groups[name].Agents, c.Groups[name].Frozen)
	}
	for _, name := range c.TeamNames() {
		text += fmt.Sprintln("team", name, c.Teams[name])
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) // too short to give a secret away
}

// withoutFolders takes the folders out of a setting's absolute path.
func withoutFolders(text string) string {
	r, isAbsolute := parseReference(text)
	if isAbsolute {
		r.path = r.fileName()
	}
	return r.String()
}
