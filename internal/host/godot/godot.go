// Package godot trains games that use the Godot RL Agents plugin, as the plugin stands. A game
// is one world: either a build that the trainer starts, or one that a person plays from the editor.
package godot

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

const prefix = "godot:"

// Is reports whether an environment is a Godot game.
func Is(environment string) bool { return strings.HasPrefix(environment, prefix) }

// IsEditor reports whether it is one that calls the trainer by itself.
func IsEditor(environment string) bool { return environment == prefix }

// Anchor makes an environment mean the same from any folder, if its game is found from this one.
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

// Options say which of a run's worlds to make.
type Options struct {
	First, Worlds int
	// Output takes what the games print.
	Output io.Writer
	Log    *finding.Log
}

var errClosed = errors.New("the game has been closed")

// describe gives the spec of a game. Unless its agents reset together, each begins again by
// itself, and the world never ends.
func describe(c *cast, settings config.Godot) env.Spec {
	return env.Spec{Groups: c.groups, Endless: settings.Reset != "together"}
}

func refusalWarning(a arrival) *finding.Finding {
	headline, details, _ := strings.Cut(a.err.Error(), "\n")
	who := "a caller that does not speak Godot RL Agents' protocol"
	if isUnfit(a.err) {
		who = "a Godot game"
	}
	return finding.Apart(finding.New(finding.Warning, "game.refused", fmt.Sprintf("turned away %s, at %s: %s", who, a.from, headline), details), who)
}

func protocolFault(why error) *finding.Finding {
	return finding.New(finding.Fault, "env.protocol", "the game broke Godot RL Agents' protocol: "+why.Error())
}

func refuseGame(why error) error {
	return finding.Refuse("the Godot game cannot be trained", why.Error())
}
