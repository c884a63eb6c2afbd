// Package godot trains games that use the unmodified Godot RL Agents plugin. A game is one world: either a build or
// project that the trainer starts, or one that a person plays from the editor.
package godot

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
)

const prefix = "godot:"

// Is reports whether an environment is a Godot game.
func Is(environment string) bool { return strings.HasPrefix(environment, prefix) }

// IsEditor reports whether an environment is a game played from the editor, which connects by itself.
func IsEditor(environment string) bool { return environment == prefix }

// Anchor makes the path in a godot: environment absolute, if its game is found from the given folder.
func Anchor(environment, folder string) string {
	path := strings.TrimPrefix(environment, prefix)
	if !Is(environment) || path == "" || filepath.IsAbs(path) {
		return environment
	}
	whole, err := filepath.Abs(filepath.Join(folder, path))
	if err != nil || !exists(whole) && !exists(whole+".exe") {
		return environment
	}
	return prefix + whole
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// describe gives the spec of a game. Unless it plays matches, or its agents reset together, each begins again by
// itself, and the world never ends.
func (t *translator) describe(l *link) env.Spec {
	spec := env.Spec{
		Groups: l.spaces.groups, Teams: l.format.teams, Endless: t.settings.Reset != "together" && !l.format.matches,
		Interval: t.interval(l),
	}
	if t.wantsState && l.format.state > 0 {
		spec.State = []env.Field{env.Floats("global_state", l.format.state)}
	}
	return spec
}

// differences says why a game cannot join a run that has this spec, or gives nil.
func (t *translator) differences(l *link, spec env.Spec) error {
	switch own := t.describe(l); {
	case own.Endless != spec.Endless:
		return unsupportedError{errors.New("only one of it and the run's first game has match_over in get_info()")}
	case !reflect.DeepEqual(own.State, spec.State):
		return unsupportedError{errors.New("its global_state differs in size from that of the run's first game")}
	}
	return l.spaces.differences(spec.Groups)
}
