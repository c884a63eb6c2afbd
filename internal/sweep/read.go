package sweep

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// ErrNotSweep is the error for a folder that holds no sweep.
var ErrNotSweep = errors.New("it is not a sweep")

// Is reports whether a folder holds a sweep, even a damaged one.
// It reads as far as the version, which is written first.
func Is(dir string) bool {
	if exists(filepath.Join(dir, configsFile)) && exists(filepath.Join(dir, JournalFile)) {
		return true
	}
	file, err := openPlain(filepath.Join(dir, PlanFile))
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
	s, _, err := readState(dir)
	if err != nil {
		return nil, err
	}
	return s.result(dir, isLocked(dir)), nil
}

// readState also gives the files that it read, by name.
func readState(dir string) (s *state, files map[string][]byte, err error) {
	if !Is(dir) {
		return nil, nil, fmt.Errorf("%s: %w", dir, ErrNotSweep)
	}
	p := &Plan{}
	path := filepath.Join(dir, PlanFile)
	plan, err := readJSON(path, p)
	switch {
	case p.Version > version:
		return nil, nil, finding.Refuse(
			fmt.Sprintf("%s is of version %d, and this Surefoot reads up to %d", path, p.Version, version),
			"Use a newer Surefoot.")
	case err != nil:
		return nil, nil, err
	case !p.isValid():
		return nil, nil, fmt.Errorf("cannot read %s: it is damaged", path)
	}
	journal, err := readPlain(filepath.Join(dir, JournalFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	s = newState(p)
	replay(journal, s.apply)
	return s, map[string][]byte{PlanFile: plan, JournalFile: journal}, s.checkUnedited(path, plan)
}

// checkUnedited refuses a file of the plan that has been edited since the sweep began.
func (s *state) checkUnedited(path string, text []byte) error {
	if name := filepath.Base(path); s.wrote[name] != nil && !s.wrote[name][jsonDigest(text)] {
		return finding.Refuse(path+" is not what the sweep began with, so the scores so far would not match it",
			"Change it back. To try other settings, begin a new sweep.")
	}
	return nil
}

// jsonDigest ignores spaces and line endings, which version control may change.
func jsonDigest(text []byte) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, text) // it has been decoded
	return digestOf(compact.Bytes())
}

func readJSON(path string, into any) ([]byte, error) {
	text, err := readPlain(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf(
			"%s is gone, and the sweep needs it\n  Put it back. Each folder in %s is a run by itself",
			path, filepath.Join(filepath.Dir(path), trialsDir))
	} else if err != nil {
		return nil, err
	}
	if err := decode(text, into); err != nil {
		return nil, fmt.Errorf("cannot read %s: it is damaged (%w)", path, err)
	}
	return text, nil
}

// openPlain refuses a symbolic link, which in an untrusted sweep might lead anywhere, and a pipe, which would never
// end.
func openPlain(path string) (*os.File, error) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot read %s: it is not a plain file", path)
	}
	return os.Open(path)
}

func readPlain(path string) ([]byte, error) {
	file, err := openPlain(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, maxFileBytes))
}

func isLocked(dir string) bool {
	path := filepath.Join(dir, lockFile)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return err == nil && !free
}
