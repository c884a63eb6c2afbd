package surefoot

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/bridge"
	"github.com/surefoot-rl/surefoot/internal/rundir"
)

// anchorFile reads the paths in a file of settings from that file's folder, where they exist there.
func anchorFile(settings Settings, folder string) {
	for key := range settings {
		isSource := key == "from" || (strings.HasPrefix(key, "groups.") && strings.HasSuffix(key, ".from"))
		path, rest := settings.Word(key, ""), ""
		if key == "environment" && isGame(path) {
			settings[key] = anchorGame(path, folder)
			continue
		}
		if file, name, ok := bridge.CutFile(path); ok && !strings.HasPrefix(key, "env.") {
			path, rest = file, ":"+name
		} else if !isSource && (key != "opponent" && key != "eval.opponent" || !exists(filepath.Join(folder, path, rundir.ConfigFile))) {
			continue
		}
		if exists(filepath.Join(folder, path)) && path != "" && !filepath.IsAbs(path) {
			settings[key] = filepath.Join(folder, path) + rest
		}
	}
}

// anchorPaths makes the paths in a config absolute.
func anchorPaths(c *Config) {
	for _, reference := range []*string{&c.Environment, &c.Opponent, &c.Eval.Opponent, &c.Python.Mask, &c.Python.LegalActions} {
		if file, name, ok := bridge.CutFile(*reference); ok {
			*reference = absolute(file) + ":" + name
		}
	}
	if c.From != "" {
		c.From = absolute(c.From)
	}
	c.Groups = maps.Clone(c.Groups)
	for name, g := range c.Groups {
		if g.From != "" {
			g.From = absolute(g.From)
			c.Groups[name] = g
		}
	}
	if info, err := os.Stat(c.Python.Executable); err == nil && info.IsDir() { // as in --python .venv
		if _, err := exec.LookPath(c.Python.Executable); err != nil {
			c.Python.Executable = absolute(c.Python.Executable)
		}
	}
	for _, program := range []*string{&c.Python.Executable, &c.Godot.Engine} {
		if filepath.Base(*program) != *program && *program != "" {
			*program = absolute(*program)
		}
	}
	c.Ray.Carry = slices.Clone(c.Ray.Carry)
	for i, path := range c.Ray.Carry {
		c.Ray.Carry[i] = absolute(path)
	}
	c.Python.Path = slices.Clone(c.Python.Path)
	if len(c.Python.Path) == 0 && (bridge.IsPython(c.Environment) || bridge.IsPython(c.Opponent) || bridge.IsPython(c.Eval.Opponent)) {
		c.Python.Path = []string{"."}
	}
	for i, folder := range c.Python.Path {
		c.Python.Path[i] = absolute(folder)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}
