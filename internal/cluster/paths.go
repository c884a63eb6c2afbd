package cluster

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// actingPaths lists the folders and files that a run's worlds need.
func actingPaths(c *config.Config) []string {
	references := []string{c.Environment, c.Opponent, c.Python.Mask, c.Python.LegalActions}
	for _, wrapper := range c.Python.Wrappers {
		reference, _ := python.CutWrapper(wrapper)
		references = append(references, reference)
	}
	return pathsFor(c, references...)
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
		file, _, isFile := python.CutFile(reference)
		// Gymnasium's own worlds need nothing of the user's.
		isRegistered := strings.HasPrefix(reference, "gym:") || strings.HasPrefix(reference, "pettingzoo:")
		imports := isFile || strings.HasPrefix(reference, "py:") || isRegistered && strings.Count(reference, ":") > 1
		switch {
		case isFile && len(c.Ray.Carry) > 0:
			paths = append(paths, file)
			if objects := strings.TrimSuffix(file, ".py") + ".pickle"; exists(objects) { // as the Python package writes them
				paths = append(paths, objects)
			}
		case isFile:
			paths = append(paths, filepath.Dir(file))
		case filepath.IsAbs(reference) && exists(reference): // a run, or a policy
			paths = append(paths, reference)
		}
		if imports && len(c.Ray.Carry) == 0 {
			paths = append(paths, slices.DeleteFunc(slices.Clone(c.Python.Path), isInstalled)...)
		}
	}
	return paths
}

// isInstalled picks out a folder of installed packages. The nodes must have their own.
func isInstalled(folder string) bool {
	return slices.Contains([]string{"site-packages", "dist-packages"}, filepath.Base(folder))
}

// manifest lists what is sent to the nodes, in the learner's paths.
type manifest struct {
	Roots []string
	// Parents are the working folder and those of python.path, where only some of their contents are carried.
	Parents []string
}

func manifestOf(needs func(*config.Config) []string, configs ...config.Config) (m manifest) {
	here, _ := os.Getwd()
	paths, folders := []string{}, []string{here}
	for _, c := range configs {
		paths = append(paths, needs(&c)...)
		folders = append(folders, c.Python.Path...)
	}
	for _, each := range distinct(paths) {
		if !slices.ContainsFunc(m.Roots, func(kept string) bool { return reaches(kept, each) }) {
			m.Roots = append(m.Roots, each)
		}
	}
	for _, folder := range distinct(folders) {
		if slices.ContainsFunc(m.Roots, func(root string) bool { return root != folder && isWithin(folder, root) }) {
			m.Parents = append(m.Parents, folder)
		}
	}
	return m
}

func distinct(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

func isWithin(folder, inner string) bool {
	relative, err := filepath.Rel(folder, inner)
	return err == nil && filepath.IsLocal(relative)
}

// reaches reports whether sending a folder sends a path too.
func reaches(folder, inner string) bool {
	if !isWithin(folder, inner) {
		return false
	}
	for ; len(inner) > len(folder); inner = filepath.Dir(inner) {
		if isExcluded(inner) {
			return false
		}
	}
	return true
}

// isExcluded picks out what is hidden, caches, virtual environments and runs.
func isExcluded(file string) bool {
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

// archivePath is where a file is in the archive. Its whole path is kept, so that relative paths between files still
// work.
func archivePath(file string) string {
	volume := filepath.VolumeName(file)
	return path.Join("files", filepath.ToSlash(strings.Trim(volume, `\:?`)), filepath.ToSlash(file[len(volume):]))
}

// relocate changes the path in a setting to the one on a node, if it is of something that is carried.
func (m manifest) relocate(text string) string {
	if slices.Contains(m.Parents, text) {
		return filesMark + "/" + archivePath(text)
	}
	roots := m.Roots
	best := -1
	at := 0
	for i, root := range roots {
		before, after, found := strings.Cut(text, root)
		whole := (before == "" || strings.ContainsRune(`:" =`, rune(before[len(before)-1]))) &&
			(after == "" || strings.ContainsRune(`/\:" `, rune(after[0])))
		if found && whole && (best < 0 || len(root) > len(roots[best])) {
			best, at = i, len(before)
		}
	}
	if best < 0 {
		return text
	}
	return text[:at] + filesMark + "/" + archivePath(roots[best]) + filepath.ToSlash(text[at+len(roots[best]):])
}

// rewrite changes every text in some settings, however deep.
func rewrite(settings map[string]any, change func(string) string) {
	for key, value := range settings {
		settings[key] = config.MapText(value, change)
	}
}

// revise changes every text in a run's settings, and then overrides some of them.
func revise(toml string, change func(string) string, over config.Settings) (*config.Config, error) {
	settings, err := config.Parse("the settings", []byte(toml))
	if err != nil {
		return nil, err
	}
	rewrite(settings, change)
	maps.Copy(settings, over)
	c, problems := config.FromStored(settings)
	return &c, problems.Err()
}

// nodeSettings gives a run's settings with the paths that they have on a node.
func nodeSettings(c *config.Config, m manifest) (string, error) {
	moved, err := revise(string(c.TOML()), m.relocate, nil)
	if err != nil {
		return "", err
	}
	return string(moved.TOML()), nil
}
