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
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// resolveFilePaths takes the paths in a file of settings as relative to that file's folder, if they exist there.
func resolveFilePaths(settings config.Settings, folder string) {
	for key := range settings {
		if key == "python.wrappers" {
			resolve := func(wrapper string) string { return resolveWrapper(wrapper, folder) }
			settings[key] = config.MapText(settings[key], resolve)
			continue
		}
		isSource := key == "from" || (strings.HasPrefix(key, "groups.") && strings.HasSuffix(key, ".from"))
		path, rest := settings.Word(key, ""), ""
		if anchor := connector.For(path).Anchor; key == "environment" && anchor != nil {
			settings[key] = anchor(path, folder)
			continue
		}
		isOpponent := key == "opponent" || key == "eval.opponent"
		if file, name, ok := python.CutFile(path); ok && !strings.HasPrefix(key, "env.") {
			path, rest = file, ":"+name
		} else if !isSource && (!isOpponent || !isPolicy(filepath.Join(folder, path))) {
			continue
		}
		if there := filepath.Join(folder, path); (exists(there) || isPolicy(there)) && path != "" && !filepath.IsAbs(path) {
			settings[key] = filepath.Join(folder, path) + rest
		}
	}
}

// resolvePaths makes the paths in a config absolute.
func resolvePaths(c *config.Config) {
	references := []*string{&c.Environment, &c.Opponent, &c.Eval.Opponent, &c.Python.Mask, &c.Python.LegalActions}
	for _, reference := range references {
		if file, name, ok := python.CutFile(*reference); ok {
			*reference = absolute(file) + ":" + name
		}
	}
	c.Python.Wrappers = slices.Clone(c.Python.Wrappers)
	for i, wrapper := range c.Python.Wrappers {
		c.Python.Wrappers[i] = resolveWrapper(wrapper, ".")
	}
	if c.From != "" {
		c.From = policyPath(c.From)
	}
	c.Groups = maps.Clone(c.Groups)
	for name, g := range c.Groups {
		if g.From != "" {
			g.From = policyPath(g.From)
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
	pythonOpponent := python.IsPython(c.Opponent) || python.IsPython(c.Eval.Opponent)
	if len(c.Python.Path) == 0 && (connector.For(c.Environment).Python || pythonOpponent) {
		c.Python.Path = []string{"."}
	}
	for i, folder := range c.Python.Path {
		c.Python.Path[i] = absolute(folder)
	}
}

// resolveWrapper makes the path in file.py:Name(arguments) absolute, if the file is in a folder.
func resolveWrapper(wrapper, folder string) string {
	reference, arguments := python.CutWrapper(wrapper)
	if file, name, ok := python.CutFile(reference); ok && !filepath.IsAbs(file) && exists(filepath.Join(folder, file)) {
		return absolute(filepath.Join(folder, file)) + ":" + name + arguments
	}
	return wrapper
}

// isPolicy reports whether a name is that of a run with a policy, of a policy file, or of an earlier policy.
func isPolicy(name string) bool {
	_, file := rundir.Policy(name)
	return name != "" && exists(file)
}

// policyPath is the absolute path of a run or a policy. RUN@STEPS becomes that of its file, which can be copied.
func policyPath(name string) string {
	if _, file, ok := model.Earlier(name); ok && exists(file) {
		return absolute(file)
	}
	return absolute(name)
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
