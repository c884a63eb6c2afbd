package godot

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
)

// engines are the names under which Godot is installed.
var engines = []string{"godot", "godot4", "godot3-server", "godot3"}

// commandLine gives the game's program and its arguments, but for the port and the seed.
func commandLine(c *config.Config) ([]string, error) {
	words, err := locate(strings.TrimPrefix(c.Environment, prefix), c.Godot.Engine)
	if err != nil {
		return nil, err
	}
	// With a fixed rate, the engine does not wait for the clock. At the plugin's 60 ticks a second, no frame is idle.
	if words = append(words, "--fixed-fps", "60"); c.Godot.Headless {
		words = append(words, "--headless", "--disable-render-loop")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		value, isText := c.Env[name].(string)
		if !isText {
			value = config.Format(c.Env[name])
		}
		if name == "port" || name == "env_seed" {
			return nil, finding.Refuse("env."+name+" cannot be set", "The trainer gives each game a free port, and a seed that follows from --seed.")
		}
		words = append(words, "--"+name+"="+value)
	}
	return append(words, c.Godot.Args...), nil
}

// locate finds what runs a build, a macOS bundle, or a project's folder.
func locate(path, engine string) ([]string, error) {
	const advice = "Name an exported game, or the folder that has project.godot. With godot: alone, the trainer waits for the editor."
	if filepath.Base(path) == "project.godot" {
		path = filepath.Dir(path)
	}
	if exists(filepath.Join(path, "project.godot")) {
		candidates := engines
		if engine != "" {
			candidates = []string{engine}
		}
		for _, candidate := range candidates {
			if program, err := exec.LookPath(candidate); err == nil {
				return []string{program, "--path", path}, nil
			}
		}
		return nil, finding.Refuse("a project needs the engine, and there is no "+strings.Join(candidates, " or "), "Name it: --set godot.engine=PATH")
	}
	bundle := filepath.Join(path, "Contents", "MacOS")
	if programs, _ := os.ReadDir(bundle); len(programs) == 1 {
		path = filepath.Join(bundle, programs[0].Name())
	}
	program, err := exec.LookPath(path)
	if err == nil {
		return []string{program}, nil
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return nil, finding.Refuse(path+" is not a program that may be run", advice)
	}
	return nil, finding.Refuse("there is no Godot game at "+path, advice)
}
