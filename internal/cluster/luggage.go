package cluster

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/bridge"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rundir"
)

const (
	// carriedMark stands, in settings, for the folder in which a node has the luggage.
	carriedMark = "<carried>"
	programName = "surefoot-program"
	// With the program, these stay within what every version of Ray will carry.
	maxLuggage, maxFiles = 64 << 20, 20_000
)

// luggage is an archive of this program and the user's files, for Ray to carry to each node.
type luggage struct {
	archive string
	// settings is the run's, with the paths that it has on a node.
	settings string
	// home is the folder, within the archive, in which the worker runs.
	home string
}

func packLuggage(c *config.Config) (_ *luggage, err error) {
	roots := rootsOf(c)
	files, err := listFiles(roots)
	if err != nil {
		return nil, err
	}
	if files[programName], err = os.Executable(); err != nil {
		return nil, err
	}
	settings, err := config.Parse("the settings", c.TOML())
	if err != nil {
		return nil, err
	}
	delete(settings, "ray.carry")
	rewrite(settings, func(text string) string { return relocate(text, roots) })
	moved := config.Defaults(c.Algo)
	if err := moved.Apply(settings).Err(); err != nil {
		return nil, err
	}
	l := &luggage{settings: string(moved.TOML()), home: "."}
	if here, err := os.Getwd(); err == nil && relocate(here, roots) != here {
		l.home = strings.Replace(relocate(here, roots), carriedMark, ".", 1)
	}
	if l.archive, err = writeArchive(files); err != nil {
		l.discard()
		return nil, fmt.Errorf("cannot pack the files for the nodes: %w", err)
	}
	return l, nil
}

func (l *luggage) discard() { _ = os.Remove(l.archive) }

// rootsOf lists the folders and files to carry. None is within another.
func rootsOf(c *config.Config) []string {
	roots := slices.Clone(c.Ray.Carry)
	for _, reference := range []string{c.Environment, c.Opponent, c.Python.Mask, c.Python.LegalActions} {
		file, _, isFile := bridge.CutFile(reference)
		// Gymnasium's own worlds need nothing of the user's.
		imports := isFile || strings.HasPrefix(reference, "py:") || strings.HasPrefix(reference, "gym:") && strings.Count(reference, ":") > 1
		switch {
		case isFile && len(c.Ray.Carry) > 0:
			roots = append(roots, file)
		case isFile:
			roots = append(roots, filepath.Dir(file))
		}
		if imports && len(c.Ray.Carry) == 0 {
			roots = append(roots, c.Python.Path...)
		}
	}
	slices.Sort(roots)
	var outer []string
	for _, root := range roots {
		if !slices.ContainsFunc(outer, func(kept string) bool { return reaches(kept, root) }) {
			outer = append(outer, root)
		}
	}
	if filepath.IsAbs(c.Opponent) && exists(filepath.Join(c.Opponent, model.FileName)) {
		outer = append(outer, c.Opponent)
	}
	return outer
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

// listFiles gives the path of each file to carry, by its name in the archive.
func listFiles(roots []string) (map[string]string, error) {
	files, size := map[string]string{}, int64(0)
	for i, root := range roots {
		if isRun(root) {
			files[path.Join(placeOf(roots, i), model.FileName)] = filepath.Join(root, model.FileName)
			continue
		}
		resolved, err := filepath.EvalSymlinks(root)
		if err != nil {
			return nil, finding.Refuse("cannot send the nodes "+root+": "+err.Error(), "Look at the ray.carry and python.path settings.")
		}
		err = filepath.WalkDir(resolved, func(file string, entry fs.DirEntry, err error) error {
			if err != nil {
				return finding.Refuse("cannot send the nodes a file: "+err.Error(), "Name just the folders and files that the world needs: --set ray.carry=[...]")
			} else if left := file != resolved && isLeftBehind(file); left && entry.IsDir() {
				return fs.SkipDir
			} else if info, err := os.Stat(file); !left && err == nil && info.Mode().IsRegular() {
				files[placeOf(roots, i)+filepath.ToSlash(file[len(resolved):])], size = file, size+info.Size()
			}
			if size > maxLuggage || len(files) > maxFiles {
				return finding.Refuse(fmt.Sprintf("%s holds too much to send to the nodes: it had passed %s or %s files at %s", root, humanize.IBytes(maxLuggage), humanize.Comma(maxFiles), file),
					"Name just the folders and files that the world needs: --set ray.carry=[...]", "What is larger must be at the same path on every node.")
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// writeArchive leaves out the files' times, so that Ray knows the same luggage again.
func writeArchive(files map[string]string) (name string, err error) {
	out, err := os.CreateTemp("", "surefoot-luggage-*.zip")
	if err != nil {
		return "", err
	}
	archive := zip.NewWriter(out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err == nil {
			err = addFile(archive, name, files[name])
		}
	}
	return out.Name(), cmp.Or(err, archive.Close(), out.Close())
}

func addFile(archive *zip.Writer, name, source string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: name, Method: zip.Store}
	header.SetMode(info.Mode())
	out, err := archive.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(out, in)
	}
	return err
}
