package sweep

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/shell"
)

const (
	version      = 1
	maxFileBytes = 8 * maxConfigBytes
)

// The files in a sweep's folder.
const (
	PlanFile    = rundir.SweepFile
	JournalFile = "outcomes.jsonl"
	CSVFile     = "results.csv"
	BestFile    = "best.toml"
	configsFile = "sweep-settings.json"
	trialsDir   = "trials"
	lockFile    = ".lock" // rundir's
)

// ErrNotSweep is the error for a folder that holds no sweep.
var ErrNotSweep = errors.New("it is not a sweep")

// Sweep is one that this process may write to.
type Sweep struct {
	dir   *rundir.Dir
	state *state
	// made lists the folders that were made for a sweep that has yet to start a trial, innermost first. It is otherwise nil.
	made []string
}

// Is reports whether a folder holds a sweep, even a damaged one. It reads as far as the version, which is written first.
func Is(dir string) bool {
	file, err := os.Open(filepath.Join(dir, PlanFile))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	decoder := json.NewDecoder(io.LimitReader(file, maxFileBytes))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return false
	}
	for decoder.More() {
		if key, _ := decoder.Token(); key == "sweep_version" {
			return true
		} else if decoder.Decode(new(json.RawMessage)) != nil {
			break
		}
	}
	return false
}

// Read ranks a sweep as it stands, finished or not. It changes nothing, and opens no trial's run.
// For any other folder, the error is [ErrNotSweep].
func Read(dir string) (*Result, error) {
	s, err := readState(dir)
	if err != nil {
		return nil, err
	}
	return s.result(dir, isLocked(dir)), nil
}

func readState(dir string) (*state, error) {
	if !Is(dir) {
		return nil, fmt.Errorf("%s: %w", dir, ErrNotSweep)
	}
	p, path := &Plan{}, filepath.Join(dir, PlanFile)
	err := readJSON(path, p)
	switch {
	case p.Version > version:
		return nil, finding.Refuse(fmt.Sprintf("%s is of version %d, and this Surefoot reads up to %d", path, p.Version, version), "Use a newer Surefoot.")
	case err != nil:
		return nil, err
	case p.trials() == 0 || p.trials() > maxTrials || len(p.Seeds) > maxSeeds || len(p.Keys) > maxKeys || len(p.StopAt) > maxStops || p.Keep < 0 || p.Keep > 1:
		return nil, fmt.Errorf("cannot read %s: it is damaged", path)
	}
	s := newState(p)
	return s, readJournal(filepath.Join(dir, JournalFile), s.apply)
}

func readJSON(path string, into any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	decoder := json.NewDecoder(io.LimitReader(file, maxFileBytes))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("cannot read %s: it is damaged (%w)", path, err)
	}
	return nil
}

func isLocked(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func lock(path string) (*rundir.Dir, error) {
	dir, err := rundir.Open(path)
	if err != nil && isLocked(path) {
		return nil, finding.Refuse("another process is running "+path, "Stop it first, or wait for it to finish.")
	}
	return dir, err
}

// Create stores a plan in a new sweep. With no path, it finds a new folder under runs.
func Create(path string, p *Plan) (*Sweep, error) {
	made, err := makeFolder(path, p.Environment)
	if err != nil {
		return nil, err
	}
	if path == "" {
		path = made[0]
	}
	dir, err := lock(path)
	if err != nil {
		return nil, err
	}
	store := func(name string, value any) error {
		return dir.Replace(name, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
	}
	if err = checkFree(path); err == nil {
		err = store(configsFile, p.configs)
	}
	if err == nil {
		err = store(PlanFile, p) // last, since it is what makes the folder a sweep
	}
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return &Sweep{dir: dir, state: newState(p), made: made}, nil
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// makeFolder lists the folders that it made, innermost first.
func makeFolder(path, environment string) (made []string, err error) {
	name := strings.TrimSuffix(filepath.Base(environment[strings.LastIndex(environment, ":")+1:]), ".toml")
	stem := filepath.Join("runs", strings.ToLower(strings.Trim(unsafeInName.ReplaceAllString(name, "-")+"-sweep", "-")))
	if path != "" {
		if err := checkFree(path); err != nil {
			return nil, err
		}
	}
	for n := 2; ; n++ {
		folder := filepath.Clean(cmp.Or(path, stem))
		if path == "" && n > 2 {
			folder = fmt.Sprintf("%s-%d", stem, n-1)
		}
		made = []string{}
		for above := folder; !exists(above) && above != filepath.Dir(above); above = filepath.Dir(above) {
			made = append(made, above)
		}
		if err = os.MkdirAll(filepath.Dir(folder), 0o777); err == nil {
			err = os.Mkdir(folder, 0o777)
			if errors.Is(err, fs.ErrExist) && path == "" {
				continue
			}
		}
		if err != nil && !exists(folder) {
			return nil, finding.Refuse("cannot make the sweep's folder: "+err.Error(), "Choose another with --out.")
		}
		return made, nil
	}
}

func checkFree(path string) error {
	const another = "To start another, choose a new folder with --out."
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return finding.Refuse(path+" is a file, and a sweep needs a folder", "Choose another with --out.")
	} else if Is(path) {
		return finding.Refuse(path+" already holds a sweep, and a sweep is never overwritten", "To go on with it: surefoot resume "+shell.Quote(path), another)
	}
	for _, name := range []string{PlanFile, JournalFile, CSVFile, BestFile, trialsDir, rundir.ConfigFile} {
		if exists(filepath.Join(path, name)) {
			return finding.Refuse(fmt.Sprintf("%s already has %s, and a sweep overwrites nothing", path, name), another)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Open takes over a sweep that exists.
func Open(path string) (*Sweep, error) {
	dir, err := lock(path)
	if err != nil {
		return nil, err
	}
	s, err := readState(path)
	if err == nil {
		err = readJSON(filepath.Join(path, configsFile), &s.configs)
	}
	if err == nil && len(s.configs) != len(s.Candidates) {
		err = fmt.Errorf("cannot read %s: it is another sweep's", filepath.Join(path, configsFile))
	}
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return &Sweep{dir: dir, state: s}, nil
}

// Path is the sweep's folder.
func (s *Sweep) Path() string { return s.dir.Path() }

// Close lets other processes write to the sweep. A new one that was refused, or never run, is removed.
func (s *Sweep) Close() error {
	if err := s.dir.Close(); err != nil || s.made == nil { // first, since Windows cannot remove an open file
		return err
	}
	own := []string{filepath.Join(s.dir.Path(), PlanFile), filepath.Join(s.dir.Path(), configsFile), filepath.Join(s.dir.Path(), lockFile)}
	for _, path := range slices.Concat(own, s.made) {
		_ = os.Remove(path)
	}
	s.made = nil
	return nil
}
