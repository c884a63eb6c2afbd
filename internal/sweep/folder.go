package sweep

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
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
	// ownerFile tells a trial's process that a path still leads to the sweep that started it.
	ownerFile = ".owner"
)

// Sweep is one that this process may write to.
type Sweep struct {
	dir     *rundir.Dir
	state   *state
	journal *journal
	owner   string
	held    []*os.File // the sources
	// made lists the folders that Create made, innermost first, so that Close can remove a sweep that never started
	// a trial. It is nil once one has started.
	made []string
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
	if err := checkFree(path); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	s := &Sweep{dir: dir, state: newState(p), made: made}
	if err := s.store(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Sweep) store() (err error) {
	p := s.state.Plan
	if p.Location, err = filepath.Abs(filepath.Join(s.Path(), PlanFile)); err != nil {
		return err
	}
	if err := s.copySources(); err != nil {
		return err
	}
	files, digests := map[string][]byte{}, event{Trial: noTrial, Wrote: map[string]string{}}
	for name, value := range map[string]any{configsFile: p.configs, PlanFile: p} {
		text, err := json.Marshal(value)
		if err != nil {
			return err
		}
		files[name] = append(text, '\n')
		digests.Wrote[name] = jsonDigest(text)
	}
	for _, name := range []string{configsFile, PlanFile} { // the plan last, since it is what makes the folder a sweep
		if err := s.dir.Replace(name, rundir.Bytes(files[name])); err != nil {
			return err
		}
	}
	s.hold(files)
	return s.record(digests)
}

// hold has the sweep's files written again if they are removed while it runs.
func (s *Sweep) hold(files map[string][]byte) {
	s.dir.Remember(PlanFile, rundir.Bytes(files[PlanFile]))
	s.dir.Remember(configsFile, rundir.Bytes(files[configsFile]))
	s.journal = keepJournal(s.dir, files[JournalFile])
	s.holdSources()
}

// claim marks the folder as this process's, for its trials.
func (s *Sweep) claim() error {
	s.owner = rand.Text()
	return s.dir.Keep(ownerFile, rundir.Bytes([]byte(s.owner)))
}

// record applies an event, even if it cannot be stored.
func (s *Sweep) record(e event) error {
	s.state.apply(e)
	return s.journal.append(e)
}

var (
	unsafeInName      = regexp.MustCompile(`[^\pL\pN_-]+`)
	settingsExtension = regexp.MustCompile(`\.(toml|ya?ml)$`)
)

// makeFolder lists the folders that it made, innermost first.
func makeFolder(path, environment string) (made []string, err error) {
	name := settingsExtension.ReplaceAllString(filepath.Base(environment[strings.LastIndex(environment, ":")+1:]), "")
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
		return finding.Refuse(path+" already holds a sweep, and a sweep is never overwritten",
			"To go on with it: surefoot resume "+shell.Quote(path), another)
	}
	for _, name := range []string{PlanFile, JournalFile, CSVFile, BestFile, trialsDir, sourcesDir, rundir.ConfigFile} {
		if file := filepath.Join(path, name); exists(file) && (name != trialsDir || !holdsOnlyRescued(file)) {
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
	state, files, err := readState(path)
	configs := filepath.Join(path, configsFile)
	if err == nil {
		files[configsFile], err = readJSON(configs, &state.configs)
	}
	if err == nil && len(state.configs) != len(state.Candidates) {
		err = fmt.Errorf("cannot read %s: it is another sweep's", configs)
	}
	if err == nil {
		err = state.checkUnedited(configs, files[configsFile])
	}
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	s := &Sweep{dir: dir, state: state}
	s.hold(files)
	return s, nil
}

// Path is where the sweep's folder is now.
func (s *Sweep) Path() string { return s.dir.Path() }

// Close lets other processes write to the sweep. A new one that was refused, or never run, is removed.
func (s *Sweep) Close() error {
	for _, file := range s.held {
		_ = file.Close()
	}
	path := s.Path()
	made := s.made
	s.held, s.made = nil, nil
	if made == nil {
		s.dir.Remove(ownerFile)
		return s.dir.Close()
	}
	s.dir.Remove(JournalFile, PlanFile, configsFile, sourcesDir, ownerFile)
	if err := s.dir.Close(); err != nil { // first, since Windows cannot remove an open file
		return err
	}
	for _, path := range append([]string{filepath.Join(path, lockFile)}, made...) {
		_ = os.Remove(path)
	}
	return nil
}
