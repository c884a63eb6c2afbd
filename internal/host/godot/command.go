package godot

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// command is how to start a game, but for its port, its seed and how it is shown.
type command struct {
	program, settings []string
	// source is nil for a build.
	source *project
	// actionRepeat is the physics ticks between its decisions, or 0 if that is unknown.
	actionRepeat int
}

func newCommand(c *config.Config) (game command, err error) {
	path := strings.TrimPrefix(c.Environment, prefix)
	if filepath.Base(path) == "project.godot" {
		path = filepath.Dir(path)
	}
	if exists(filepath.Join(path, "project.godot")) {
		if game.source, err = openProject(path, c.Godot.Engine); err == nil {
			game.program = []string{game.source.engine, "--path", path}
		}
	} else {
		game.program, err = findBuild(path)
	}
	if err != nil {
		return command{}, err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if name == "port" || name == "env_seed" {
			return command{}, finding.Refuse("env."+name+" cannot be set",
				"The trainer gives each game a free port, and a seed that follows from --seed.")
		}
		game.settings = append(game.settings, "--"+name+"="+envText(c.Env[name]))
	}
	game.settings = append(game.settings, c.Godot.Args...)
	game.actionRepeat = game.findActionRepeat()
	return game, nil
}

// words puts the user's own settings last, so that they win.
func (c command) words(shown []string) []string { return slices.Concat(c.program, shown, c.settings) }

func envText(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return config.Format(value)
}

func findBuild(path string) ([]string, error) {
	const advice = "Name an exported game, or the folder that has project.godot. " +
		"With godot: alone, the trainer waits for the editor."
	path = bundled(path)
	info, statErr := os.Stat(path)
	isFile := statErr == nil && !info.IsDir()
	if isFile && filepath.Base(path) == path { // or else only the PATH would be searched
		path = "." + string(filepath.Separator) + path
	}
	program, err := exec.LookPath(path)
	switch {
	case err == nil:
		return []string{program}, nil
	case isFile && runtime.GOOS != "windows":
		return nil, finding.Refuse(path+" is not a program that may be run", advice,
			"If it is the game: chmod +x "+shell.Quote(path))
	case isFile:
		return nil, finding.Refuse(path+" is not a program that may be run", advice)
	}
	return nil, finding.Refuse("there is no Godot game at "+path, advice)
}

// bundled gives the program in a macOS bundle, and any other path as it is.
func bundled(path string) string {
	folder := filepath.Join(path, "Contents", "MacOS")
	if programs, _ := os.ReadDir(folder); len(programs) == 1 {
		return filepath.Join(folder, programs[0].Name())
	}
	return path
}
