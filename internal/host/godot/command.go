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

// commandLine gives the game's program and its arguments, but for the port and the seed.
// The project is nil for a build.
func commandLine(c *config.Config) (words []string, source *project, err error) {
	path := strings.TrimPrefix(c.Environment, prefix)
	if filepath.Base(path) == "project.godot" {
		path = filepath.Dir(path)
	}
	if exists(filepath.Join(path, "project.godot")) {
		if source, err = openProject(path, c.Godot.Engine); err == nil {
			words = []string{source.engine, "--path", path}
		}
	} else {
		words, err = findBuild(path)
	}
	if err != nil {
		return nil, nil, err
	}
	// With a fixed rate, the engine does not wait for the clock. At the plugin's 60 ticks a second, no frame is idle.
	words = append(words, "--fixed-fps", "60")
	if c.Godot.Headless {
		words = append(words, "--headless", "--disable-render-loop")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		value, isText := c.Env[name].(string)
		if !isText {
			value = config.Format(c.Env[name])
		}
		if name == "port" || name == "env_seed" {
			return nil, nil, finding.Refuse("env."+name+" cannot be set",
				"The trainer gives each game a free port, and a seed that follows from --seed.")
		}
		words = append(words, "--"+name+"="+value)
	}
	return append(words, c.Godot.Args...), source, nil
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
