package session

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// anchorFile reads the paths in a file of settings from that file's folder, where they exist there.
func anchorFile(settings config.Settings, folder string) {
	for key := range settings {
		if key == "python.wrappers" {
			settings[key] = config.MapText(settings[key], func(wrapper string) string { return anchorWrapper(wrapper, folder) })
			continue
		}
		isSource := key == "from" || (strings.HasPrefix(key, "groups.") && strings.HasSuffix(key, ".from"))
		path, rest := settings.Word(key, ""), ""
		if anchor := connector.For(path).Anchor; key == "environment" && anchor != nil {
			settings[key] = anchor(path, folder)
			continue
		}
		if file, name, ok := python.CutFile(path); ok && !strings.HasPrefix(key, "env.") {
			path, rest = file, ":"+name
		} else if !isSource && (key != "opponent" && key != "eval.opponent" || !exists(filepath.Join(folder, path, model.FileName))) {
			continue
		}
		if exists(filepath.Join(folder, path)) && path != "" && !filepath.IsAbs(path) {
			settings[key] = filepath.Join(folder, path) + rest
		}
	}
}

// anchorPaths makes the paths in a config absolute.
func anchorPaths(c *config.Config) {
	for _, reference := range []*string{&c.Environment, &c.Opponent, &c.Eval.Opponent, &c.Python.Mask, &c.Python.LegalActions} {
		if file, name, ok := python.CutFile(*reference); ok {
			*reference = absolute(file) + ":" + name
		}
	}
	c.Python.Wrappers = slices.Clone(c.Python.Wrappers)
	for i, wrapper := range c.Python.Wrappers {
		c.Python.Wrappers[i] = anchorWrapper(wrapper, ".")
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
	if len(c.Python.Path) == 0 && (connector.For(c.Environment).Python || python.IsPython(c.Opponent) || python.IsPython(c.Eval.Opponent)) {
		c.Python.Path = []string{"."}
	}
	for i, folder := range c.Python.Path {
		c.Python.Path[i] = absolute(folder)
	}
}

// anchorWrapper makes the path in file.py:Name(arguments) absolute, if the file is in a folder.
func anchorWrapper(wrapper, folder string) string {
	reference, arguments := python.CutWrapper(wrapper)
	if file, name, ok := python.CutFile(reference); ok && !filepath.IsAbs(file) && exists(filepath.Join(folder, file)) {
		return absolute(filepath.Join(folder, file)) + ":" + name + arguments
	}
	return wrapper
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
