package sweep

import (
	"maps"
	"path/filepath"
	"reflect"

	"github.com/surefoot-rl/surefoot/internal/core/config"
)

// follow updates the paths in stored settings if the sweep has moved, so that a copy of a project uses its own world.
func (s *Sweep) follow(settings config.Settings) {
	settings.Follow(s.state.Location, filepath.Join(s.Path(), PlanFile))
}

// configOf gives a candidate's settings, in TOML.
func (s *Sweep) configOf(candidate int) string {
	text := s.state.configs[candidate]
	complete := func(settings config.Settings) { s.complete(candidate, settings) }
	if followed, err := revise(text, complete); err == nil {
		return followed
	}
	return text // whatever reads it says what is wrong
}

func (s *Sweep) evalChanges() map[string]string {
	settings := config.Settings{}
	for key, text := range s.state.EvalChanges {
		settings[key] = text
	}
	s.follow(settings)
	return texts(settings)
}

func texts(settings config.Settings) map[string]string {
	all := map[string]string{}
	for key := range settings {
		all[key] = settings.Word(key, "")
	}
	return all
}

// movedWorld is the first candidate's environment, if a move has changed that.
func (s *Sweep) movedWorld() string {
	settings, err := config.Parse(configsFile, []byte(s.state.configs[0]))
	if err != nil {
		return ""
	}
	before := settings.Word("environment", "")
	s.follow(settings)
	if now := settings.Word("environment", ""); now != before {
		return now
	}
	return ""
}

// revise changes some of a candidate's settings. If none is changed, the text stays as it is.
func revise(text string, change func(config.Settings)) (string, error) {
	settings, err := config.Parse(configsFile, []byte(text))
	if err != nil {
		return "", err
	}
	before := maps.Clone(settings)
	change(settings)
	if reflect.DeepEqual(before, settings) {
		return text, nil
	}
	c := config.Defaults(settings.Word("algo", config.DefaultAlgo))
	err = c.Apply(settings).Err()
	return string(c.TOML()), err
}
