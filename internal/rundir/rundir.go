// Package rundir is a run's folder. Files are replaced atomically, one process writes to a
// run at a time, and a run that exists is never overwritten.
package rundir

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"

	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/shell"
)

// The files in a run's folder.
const (
	ConfigFile     = "config.toml"
	MetricsFile    = "metrics.jsonl"
	OutputFile     = "env.log"
	checkpointsDir = "checkpoints"
	lockFile       = ".lock"
	partialSuffix  = ".partial"
)

// Dir is a run that this process may write to.
type Dir struct {
	Path string
	lock *flock.Flock
}

// CheckFree refuses a folder in which a new run would overwrite something.
func CheckFree(path string) error {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return finding.Refuse(path+" is a file, and a run needs a folder", "Choose another with --out.")
	}
	for _, name := range []string{ConfigFile, model.FileName, MetricsFile, OutputFile, checkpointsDir} {
		if _, err := os.Lstat(filepath.Join(path, name)); err == nil {
			return finding.Refuse(fmt.Sprintf("%s already holds a run (it has %s), and a run is never overwritten", path, name),
				"To go on with it: surefoot resume "+shell.Quote(path),
				"To start another: add --out "+shell.Quote(unused(filepath.Clean(path))))
		}
	}
	return nil
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// Create makes a new run. With no path, it finds a new folder under runs.
func Create(path string, c *config.Config) (*Dir, error) {
	for path == "" {
		name := c.Environment[strings.LastIndex(c.Environment, ":")+1:]
		path = unused(filepath.Join("runs", strings.ToLower(unsafeInName.ReplaceAllString(name, "-"))))
		if os.MkdirAll("runs", 0o777) == nil && errors.Is(os.Mkdir(path, 0o777), fs.ErrExist) {
			path = "" // another process took it first
		}
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, finding.Refuse("cannot make the run's folder: "+err.Error(), "Choose another with --out.")
	}
	d, err := lock(path)
	if err != nil {
		return nil, err
	}
	if err := CheckFree(path); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	if err := d.WriteConfig(c); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func unused(path string) string {
	for n, candidate := 2, path; ; n++ {
		if _, err := os.Lstat(candidate); err != nil {
			return candidate
		}
		candidate = fmt.Sprintf("%s-%d", path, n)
	}
}

// Open takes over a run that exists.
func Open(path string) (*Dir, error) { return lock(path) }

func lock(path string) (*Dir, error) {
	d := &Dir{Path: path, lock: flock.New(filepath.Join(path, lockFile))}
	switch held, err := d.lock.TryLock(); {
	case err != nil:
		return nil, finding.Refuse("cannot write to the run's folder: " + err.Error())
	case !held:
		return nil, finding.Refuse("another process is training "+path, "Stop it first. You can evaluate the run meanwhile: surefoot eval "+shell.Quote(path))
	}
	return d, nil
}

// Close lets other processes write to the run.
func (d *Dir) Close() error { return d.lock.Unlock() }

// Discard removes a new run that did no work. The folder stays if anything else is in it.
func (d *Dir) Discard() {
	for _, name := range []string{ConfigFile, MetricsFile, OutputFile, lockFile, ""} {
		_ = os.Remove(filepath.Join(d.Path, name))
	}
}

// ReadSettings reads the settings of the run at path.
func ReadSettings(path string) (config.Settings, error) {
	file := filepath.Join(path, ConfigFile)
	if _, err := os.Stat(file); err != nil {
		advice := "A run is the folder that surefoot train made."
		if runs, _ := filepath.Glob(filepath.Join("runs", "*", ConfigFile)); len(runs) > 0 {
			for i := range runs {
				runs[i] = filepath.Dir(runs[i])
			}
			advice += " The nearest is " + shell.Quote(config.Nearest(path, runs))
		}
		return nil, finding.Refuse(fmt.Sprintf("%s is not a run: it has no %s", path, ConfigFile), advice)
	}
	return config.ReadFile(file)
}

// WriteConfig records the run's settings.
func (d *Dir) WriteConfig(c *config.Config) error {
	return d.Replace(ConfigFile, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "# Every setting of this run. To repeat it: surefoot train %s\n\n%s", ConfigFile, c.TOML())
		return err
	})
}

// Replace writes a file of the run whole or not at all, even across a power cut.
func (d *Dir) Replace(name string, write func(io.Writer) error) (err error) {
	path := filepath.Join(d.Path, name)
	partial := filepath.Join(d.Path, partialSuffix) // one name, so that kills leave one file at most
	defer func() {
		if err != nil {
			_ = os.Remove(partial)
			err = fmt.Errorf("cannot save %s: %w", path, err)
		}
	}()
	file, err := os.Create(partial)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err := cmp.Or(write(buffered), buffered.Flush(), file.Sync(), file.Close(), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
