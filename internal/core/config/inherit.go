package config

import (
	"slices"
	"strings"
)

// ownName is a setting's name without the group's name that may come before it.
func ownName(key string) string {
	if rest, inGroup := strings.CutPrefix(key, "groups."); inGroup {
		_, key, _ = strings.Cut(rest, ".")
	}
	return key
}

// pick keeps the settings whose own names are wanted.
func (s Settings) pick(wanted func(name string) bool) Settings {
	picked := Settings{}
	for key, value := range s {
		if wanted(ownName(key)) {
			picked[key] = value
		}
	}
	return picked
}

// Inherited picks, from a run's settings, those that a run which starts from its weights needs.
func (s Settings) Inherited() Settings {
	return s.pick(func(name string) bool {
		setting, _ := lookup(name)
		return setting.Fixed && name != "seed" && name != "from" && !strings.HasPrefix(name, "imitate.") || name == "agents" || name == "noise.initial"
	})
}

func isCasting(name string) bool { return name == "agents" || name == "agent_ids" }

// Casting picks those that say which policy an agent has, and what that is shown.
func (s Settings) Casting() Settings { return s.pick(isCasting) }

// World picks those, and all that describe the environment.
func (s Settings) World() Settings {
	return s.pick(func(name string) bool {
		section, _, _ := strings.Cut(name, ".")
		return isCasting(name) || name != "python.executable" && name != "godot.engine" &&
			slices.Contains([]string{"environment", "env", "python", "godot", "opponent", "max_episode_steps", "endless", "reseed"}, section)
	})
}
