package config

import (
	"maps"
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

// absent gives the value that each of these settings has in a stored run which does not mention it.
var absent = Settings{
	"ppo.kl_target":       0,
	"net.encoder":         "none",
	"explore":             "off",
	"critic.state":        false,
	"critic.team":         "off",
	"ppo.recompute_every": 0,
	"hindsight":           "off",
	"dqn.loss":            "huber",
	"self_play.priority":  0,
	"act_on_gpu":          "off",
}

// completed fills in what a stored run's settings leave out. Those without a network are not a whole run's.
func (s Settings) completed() Settings {
	if s["net.hidden"] == nil {
		return s
	}
	all := maps.Clone(absent)
	maps.Copy(all, s)
	return all
}

// Inherited picks, from a run's settings, those that a run which starts from its weights needs.
func (s Settings) Inherited() Settings {
	recordings, _ := s["imitate.recordings"].([]any)
	return s.completed().pick(func(name string) bool {
		if name == "normalize.reward_sign" && len(recordings) > 0 { // a clone has met no reward
			return false
		}
		if name == "seed" || name == "from" || strings.HasPrefix(name, "imitate.") {
			return false
		}
		setting, _ := lookup(name)
		return setting.Fixed || name == "agents" || name == "noise.initial"
	})
}

func isPolicyMapping(name string) bool {
	return name == "agents" || name == "agent_ids" || name == "critic.fields"
}

// PolicyMapping picks the settings that say which policy each agent uses, and what that observes.
func (s Settings) PolicyMapping() Settings { return s.pick(isPolicyMapping) }

// Perception picks action_repeat and the image settings, where the run's are not the defaults.
func (s Settings) Perception() Settings {
	defaults := Defaults(DefaultAlgo)
	picked := Settings{}
	for _, setting := range All {
		value, known := s[setting.Key]
		isPerception := setting.Key == "action_repeat" || strings.HasPrefix(setting.Key, "image.")
		if known && isPerception && Format(value) != Format(setting.Value(&defaults)) {
			picked[setting.Key] = value
		}
	}
	return picked
}

var worldSections = []string{
	"environment", "env", "parameters", "python", "godot", "unity", "teams", "opponent", "max_episode_steps", "endless",
	"reseed",
}

// World picks the settings that describe the environment, and those of [Settings.PolicyMapping].
func (s Settings) World() Settings {
	return s.pick(func(name string) bool {
		if name == "python.executable" || name == "godot.engine" { // these describe the machine
			return false
		}
		section, _, _ := strings.Cut(name, ".")
		return isPolicyMapping(name) || slices.Contains(worldSections, section)
	})
}
