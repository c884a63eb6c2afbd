package cluster

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/bridge"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/rundir"
)

// actingPaths lists the folders and files that a run's worlds need.
func actingPaths(c *config.Config) []string {
	return pathsFor(c, c.Environment, c.Opponent, c.Python.Mask, c.Python.LegalActions)
}

// trialPaths lists those that a whole run needs, and its evaluation.
func trialPaths(c *config.Config) []string {
	references := []string{c.From, c.Eval.Opponent}
	for _, g := range c.Groups {
		references = append(references, g.From)
	}
	return append(actingPaths(c), pathsFor(c, references...)...)
}

func pathsFor(c *config.Config, references ...string) []string {
	paths := slices.Clone(c.Ray.Carry)
	for _, reference := range references {
		file, _, isFile := bridge.CutFile(reference)
		// Gymnasium's own worlds need nothing of the user's.
		imports := isFile || strings.HasPrefix(reference, "py:") || strings.HasPrefix(reference, "gym:") && strings.Count(reference, ":") > 1
		switch {
		case isFile && len(c.Ray.Carry) > 0:
			paths = append(paths, file)
		case isFile:
			paths = append(paths, filepath.Dir(file))
		case filepath.IsAbs(reference) && exists(reference): // a run, or a policy
			paths = append(paths, reference)
		}
		if imports && len(c.Ray.Carry) == 0 {
			paths = append(paths, c.Python.Path...)
		}
	}
	return paths
}

// rootsOf leaves out the paths that are carried with another.
func rootsOf(paths []string) (roots []string) {
	for _, each := range slices.Sorted(slices.Values(paths)) {
		if !slices.ContainsFunc(roots, func(kept string) bool { return reaches(kept, each) }) {
			roots = append(roots, each)
		}
	}
	return roots
}

// reaches reports whether carrying a folder carries a path too.
func reaches(folder, inner string) bool {
	relative, err := filepath.Rel(folder, inner)
	if err != nil || !filepath.IsLocal(relative) {
		return false
	}
	for ; len(inner) > len(folder); inner = filepath.Dir(inner) {
		if isLeftBehind(inner) {
			return false
		}
	}
	return true
}

// isLeftBehind picks out what is hidden, caches, virtual environments and runs.
func isLeftBehind(file string) bool {
	name := filepath.Base(file)
	return strings.HasPrefix(name, ".") || name == "__pycache__" || name == "node_modules" ||
		exists(filepath.Join(file, "pyvenv.cfg")) || exists(filepath.Join(file, "conda-meta")) || isRun(file)
}

func isRun(folder string) bool {
	return exists(filepath.Join(folder, rundir.MetricsFile)) && exists(filepath.Join(folder, rundir.ConfigFile))
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// placeOf is where a root is in the archive. It keeps its name, which a Python package needs.
func placeOf(roots []string, i int) string { return path.Join(fmt.Sprint(i), filepath.Base(roots[i])) }

// relocate changes the path in a setting to the one on a node, if it is of something that is carried.
func relocate(text string, roots []string) string {
	best, at := -1, 0
	for i, root := range roots {
		before, after, found := strings.Cut(text, root)
		whole := (before == "" || strings.HasSuffix(before, ":") || strings.HasSuffix(before, `"`) || strings.HasSuffix(before, " ") || strings.HasSuffix(before, "=")) &&
			(after == "" || strings.ContainsRune(`/\:" `, rune(after[0])))
		if found && whole && (best < 0 || len(root) > len(roots[best])) {
			best, at = i, len(before)
		}
	}
	if best < 0 {
		return text
	}
	return text[:at] + carriedMark + "/" + placeOf(roots, best) + filepath.ToSlash(text[at+len(roots[best]):])
}

// rewrite changes every text in some settings, however deep.
func rewrite(settings map[string]any, change func(string) string) {
	var visit func(any) any
	visit = func(value any) any {
		switch v := value.(type) {
		case string:
			return change(v)
		case []any:
			for i := range v {
				v[i] = visit(v[i])
			}
		case map[string]any:
			for key := range v {
				v[key] = visit(v[key])
			}
		}
		return value
	}
	visit(settings)
}

// revise changes every text in a run's settings, and then lays others over them.
func revise(toml string, change func(string) string, over config.Settings) (*config.Config, error) {
	settings, err := config.Parse("the settings", []byte(toml))
	if err != nil {
		return nil, err
	}
	rewrite(settings, change)
	maps.Copy(settings, over)
	c := config.Defaults(settings.Word("algo", "ppo"))
	return &c, c.Apply(settings).Err()
}

// carriedSettings gives a run's settings with the paths that they have on a node.
func carriedSettings(c *config.Config, roots []string) (string, error) {
	moved, err := revise(string(c.TOML()), func(text string) string { return relocate(text, roots) }, nil)
	if err != nil {
		return "", err
	}
	return string(moved.TOML()), nil
}
