// Package rundir is a run's folder. Files are replaced atomically, one process writes to a
// run at a time, and a run that exists is never overwritten.
package rundir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// The files in a run's folder.
const (
	ConfigFile     = "config.toml"
	MetricsFile    = "metrics.jsonl"
	OutputFile     = "env.log"
	BestFile       = "best.safetensors"
	checkpointsDir = model.CheckpointsDir
	lockFile       = ".lock"
)

// ownFiles are what a new run would overwrite. The settings are written first and removed last,
// so whenever a kill comes, a folder either can be resumed or has none of these.
var ownFiles = []string{
	ConfigFile, model.FileName, BestFile, MetricsFile, StatusFile, OutputFile, checkpointsDir, opponentsDir,
	model.PastSelvesDir,
}

// Dir is a run that this process may write to. It holds the folder itself and not its name, so it
// follows a rename, and never writes to another folder that has taken the name.
type Dir struct {
	mu     sync.Mutex
	folder *folder
	// kept writes, by name, the files that a resume needs besides a checkpoint.
	kept    map[string]func(io.Writer) error
	metrics *Metrics
	log     *finding.Log

	partials atomic.Int64
	damaged  []string // the names of checkpoints that were skipped
}

// SweepFile marks a folder that holds a sweep's runs, and is not one itself.
const SweepFile = "sweep.json"

// CheckFree refuses a folder in which a new run would overwrite something.
func CheckFree(path string) error {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return finding.Refuse(path+" is a file, and a run needs a folder", "Choose another with --out.")
	}
	another := "To start another: add --out " + shell.Quote(unused(filepath.Clean(path)))
	if _, err := os.Lstat(filepath.Join(path, TournamentFile)); err == nil {
		return finding.Refuse(path+" already holds a tournament, and one is never overwritten", another)
	}
	for _, name := range ownFiles {
		switch _, err := os.Lstat(filepath.Join(path, name)); {
		case err != nil:
		case name == ConfigFile:
			return finding.Refuse(
				fmt.Sprintf("%s already holds a run (it has %s), and a run is never overwritten", path, name),
				"To go on with it: surefoot resume "+shell.Quote(path), another)
		default:
			return finding.Refuse(
				fmt.Sprintf("%s already holds part of a run (it has %s), and a run is never overwritten", path, name),
				another)
		}
	}
	return nil
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// Create makes a new run. With no path, it finds a new folder under runs.
func Create(path string, c *config.Config) (*Dir, error) {
	if path == "" {
		path = claimUnderRuns(NameFor(c.Environment))
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, finding.Refuse("cannot make the run's folder: "+err.Error(), "Choose another with --out.")
	}
	d, err := Open(path)
	if err != nil {
		return nil, err
	}
	if err := CheckFree(path); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	if err := d.WriteConfig(c); err != nil {
		return nil, errors.Join(d.Explain(err), d.Close())
	}
	return d, nil
}

// NameFor is the part of an environment's name that tells most about it.
func NameFor(environment string) string {
	name := strings.TrimPrefix(environment[strings.LastIndex(environment, ":")+1:], `"`)
	if filepath.IsAbs(name) || strings.HasPrefix(name, `\`) { // the path of a game's program
		program, _, _ := strings.Cut(name, " -")
		name = strings.TrimSuffix(filepath.Base(program), `"`)
	}
	return name
}

// Beside names an unused folder like that which [Create] gives for a path and an environment, with a suffix.
func Beside(path, environment, suffix string) string {
	if path == "" {
		path = underRuns(NameFor(environment))
	}
	return unused(filepath.Clean(path) + unsafeInName.ReplaceAllString(suffix, "-"))
}

func underRuns(name string) string {
	return filepath.Join("runs", strings.ToLower(unsafeInName.ReplaceAllString(name, "-")))
}

// claimUnderRuns takes a folder under runs that nobody else has.
func claimUnderRuns(name string) string {
	for {
		path := unused(underRuns(name))
		if os.MkdirAll("runs", 0o777) != nil || !errors.Is(os.Mkdir(path, 0o777), fs.ErrExist) {
			return path
		}
	}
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
func Open(path string) (*Dir, error) {
	f, err := lockFolder(path)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, finding.Refuse("another process is training "+path,
			"Stop it first. You can evaluate the run meanwhile: surefoot eval "+shell.Quote(path))
	case isFull(err):
		return nil, fmt.Errorf("%w\n  Once there is room, give the command again", &writeError{path, err})
	case err != nil:
		return nil, finding.Refuse("cannot lock the run's folder: "+err.Error(),
			"A run needs a folder that you may write to, on a file system that has locks.")
	}
	f.removePartials()
	f.renameNewerPolicies()
	return &Dir{folder: f, kept: map[string]func(io.Writer) error{}}, nil
}

// Close lets other processes write to the run.
func (d *Dir) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.folder.owned() {
		d.folder.renameNewerPolicies()
	}
	return d.folder.close()
}

// Discard removes a new run that did no work, and closes it. The folder stays if anything else is in it.
func (d *Dir) Discard() {
	d.mu.Lock()
	defer d.mu.Unlock()
	f := d.folder
	if !f.owned() {
		_ = f.close()
		return
	}
	for _, name := range slices.Backward(slices.Concat(ownFiles, f.eventFiles())) {
		_ = f.RemoveAll(name)
	}
	path := f.path()
	_ = f.close() // Windows cannot remove an open file
	_ = os.Remove(filepath.Join(path, lockFile))
	_ = os.Remove(path)
}

// ReadSettings gives the settings that LoadSettings does.
func ReadSettings(path string) (config.Settings, error) {
	file, err := LoadSettings(path)
	return file.Settings, err
}

// LoadSettings reads the settings of the run at path.
func LoadSettings(path string) (config.File, error) {
	if err := checkIsRun(path); err != nil {
		return config.File{}, err
	}
	return config.Load(filepath.Join(path, ConfigFile))
}

func checkIsRun(path string) error {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(path, name))
		return err == nil
	}
	switch {
	case has(ConfigFile):
		return nil
	case has(SweepFile):
		return finding.Refuse(path+" is a sweep, not a run",
			"Its runs are in "+shell.Quote(filepath.Join(path, "trials"))+", and its results.csv ranks them.")
	case has(TournamentFile):
		return finding.Refuse(path+" is a tournament, not a run", "To see its table: surefoot board "+shell.Quote(path))
	case has(lockFile) && CheckFree(path) == nil:
		return finding.Refuse(path+" was stopped as it began, before it had saved its settings",
			"It had done no work. Give the train command again, with --out "+shell.Quote(path))
	case has(model.FileName):
		return finding.Refuse(
			fmt.Sprintf("%s has a policy, but its %s is gone, so its world and settings are not known", path, ConfigFile),
			"To train on from the policy: surefoot train ENV --from "+shell.Quote(path),
			"To score it: surefoot eval "+shell.Quote(path)+" --env ENV")
	}
	if err := explainEarlier(path); err != nil {
		return err
	}
	advice := "A run is the folder that surefoot train made."
	if runs, _ := filepath.Glob(filepath.Join("runs", "*", ConfigFile)); len(runs) > 0 {
		for i := range runs {
			runs[i] = filepath.Dir(runs[i])
		}
		advice += " The nearest is " + shell.Quote(config.Nearest(path, runs))
	}
	return finding.Refuse(fmt.Sprintf("%s is not a run: it has no %s", path, ConfigFile), advice)
}

// Policy finds the run and the policy file that a path means: a run's own, a file in a run, or RUN@STEPS.
func Policy(path string) (run, file string) {
	if run, file, ok := model.Earlier(path); ok {
		return run, file
	}
	info, err := os.Stat(path)
	if filepath.Ext(path) == filepath.Ext(model.FileName) && (err != nil || !info.IsDir()) {
		return filepath.Dir(path), path
	}
	return path, filepath.Join(path, model.FileName)
}

// WriteConfig records the run's settings.
func (d *Dir) WriteConfig(c *config.Config) error { return d.WriteConfigFor(d.Path(), c) }

// WriteConfigFor is WriteConfig for a folder that is about to be moved to a path, where the paths in c are right.
func (d *Dir) WriteConfigFor(path string, c *config.Config) error {
	location, err := filepath.Abs(filepath.Join(path, ConfigFile))
	if err != nil {
		return err
	}
	text := fmt.Appendf(nil, "# Every setting of this run. To repeat it: surefoot train %s\n%s\n%s",
		ConfigFile, config.LocationLine(location), c.TOML())
	return d.Keep(ConfigFile, Bytes(text))
}

// TrainOn is the command that starts a new run from this one's weights, in the same world.
func TrainOn(run string, isClone bool) string {
	return TrainAgain(run, isClone) + " --from " + shell.Quote(run)
}

// TrainAgain is the command that trains a new run with this one's settings.
func TrainAgain(run string, isClone bool) string {
	command := "train " + shell.Quote(filepath.Join(run, ConfigFile))
	if isClone {
		command += " --set imitate.recordings="
	}
	return command
}
