// Package unityyaml translates a file of Unity ML-Agents' settings into Surefoot's. Each key is honoured, or mapped to
// its nearest with a note, or refused by name. docs/unity-settings.md lists what becomes of each.
package unityyaml

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/config"
)

// Is reports whether a name is that of a YAML file.
func Is(name string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
}

// Load reads a file. The overrides are settings that will win over it. The error is for a file that cannot be read
// at all, and all else that is wrong is among the translation's problems.
func Load(path string, overrides config.Settings) (config.Translation, error) {
	text, err := config.ReadText(path)
	if err != nil {
		return config.Translation{}, err
	}
	return Parse(path, text, overrides)
}

// Parse is [Load], given the file's text.
func Parse(path string, text []byte, overrides config.Settings) (config.Translation, error) {
	root, err := parse(path, text)
	if err != nil {
		return config.Translation{}, err
	}
	r := &reader{overrides: overrides, problems: map[string]int{}}
	f := &file{outcome: r.newOutcome(), path: path}
	f.read(root)
	return f.translate(nil), nil
}

// file is a whole file. Its outcome is that of the keys outside the behaviours.
type file struct {
	*outcome
	path string
	// defaults is nil without default_settings.
	defaults   *behaviour
	behaviours []*behaviour
	// base gives the run's own settings, from which the other behaviours' may differ.
	base *behaviour
	out  string
}

func (f *file) read(root *node) {
	t := f.open(root)
	f.readBehaviours(t.get("behaviors"), t.get("default_settings"))
	f.readParameters(t.get("environment_parameters"))
	f.readEnvironment(t.get("env_settings"))
	f.readEngine(t.get("engine_settings"))
	f.readCheckpoints(t.get("checkpoint_settings"))
	f.readTorch(t.get("torch_settings"))
	if debug := t.get("debug"); f.flag(debug, false) {
		f.note(debug, "Not used. What the game prints is always kept in the run's folder.")
	}
	for _, child := range t.children {
		if slices.ContainsFunc(child.children, func(n *node) bool { return n.key == "trainer" }) {
			t.get(child.key)
			f.refuse(child, "that is the format of ML-Agents before Release 3; "+
				"to convert the file: python -m mlagents.trainers.upgrade_config OLD.yaml NEW.yaml")
		}
	}
	t.close()
}

func (f *file) readBehaviours(behaviours, defaults *node) {
	if defaults != nil {
		f.defaults = f.readBehaviour(defaults)
	}
	entries := f.entries(behaviours)
	if len(entries) > maxBehaviours {
		f.refuse(behaviours, "there are %d, and the limit is %d", len(entries), maxBehaviours)
		entries = nil
	}
	for _, entry := range entries {
		if entry.null {
			entry.kind, entry.null = mapping, false
		}
		f.behaviours = append(f.behaviours, f.readBehaviour(entry.over(defaults)))
	}
	switch {
	case f.defaults != nil:
		f.base = f.defaults
	case len(f.behaviours) > 0:
		f.base = f.behaviours[0]
	default:
		f.base = f.readBehaviour(&node{kind: mapping})
	}
	for _, b := range f.behaviours {
		if first := f.behaviours[0]; (b.trainer == sac) != (first.trainer == sac) && !f.isOverridden("algo") {
			f.refuse(b.entry, "it has %s, and %.100s has %s; a run has one algorithm, so give them the same, or give --algo",
				b.trainer, first.entry.key, first.trainer)
		}
		if strings.Contains(b.entry.key, ".") || b.entry.key == "" {
			if len(f.ownSettings(b)) > 0 {
				f.refuse(b.entry, "a behaviour with settings of its own needs a name that has no dot")
			}
		}
	}
}

// find gives nil for a behaviour that is not listed.
func (f *file) find(name string) *behaviour {
	if i := slices.IndexFunc(f.behaviours, func(b *behaviour) bool { return b.entry.key == name }); i >= 0 {
		return f.behaviours[i]
	}
	return nil
}

func (f *file) behaviourNames() (names []string) {
	for _, b := range f.behaviours {
		names = append(names, b.entry.key)
	}
	return names
}

func (f *file) nearestBehaviour(name string) string { return config.Nearest(name, f.behaviourNames()) }
