// Package godot trains games that use the unmodified Godot RL Agents plugin. A game is one world: either a build or
// project that the trainer starts, or one that a person plays from the editor.
package godot

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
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

// describe gives the spec of a game. Unless its agents reset together, each begins again by
// itself, and the world never ends.
func describe(c *spaces, settings config.Godot) env.Spec {
	return env.Spec{Groups: c.groups, Endless: settings.Reset != "together"}
}
