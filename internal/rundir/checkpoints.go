package rundir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/tensorfile"
)

const (
	checkpointKind    = "checkpoint"
	checkpointVersion = 1
)

// Names are padded so that they sort by step.
var checkpointName = regexp.MustCompile(`^step-\d{19}\.safetensors$`)

// NewCheckpoint makes an empty checkpoint.
func NewCheckpoint() *tensorfile.File { return tensorfile.New(checkpointKind, checkpointVersion) }

// SaveCheckpoint writes a checkpoint, and only then removes all but the newest few.
func (d *Dir) SaveCheckpoint(file *tensorfile.File, steps int64, keep int) error {
	name := filepath.Join(checkpointsDir, fmt.Sprintf("step-%019d.safetensors", steps))
	if err := d.Replace(name, file.Write); err != nil {
		return err
	}
	paths, err := checkpoints(d.Path)
	// Any that seem newer than this one are damaged, or the run would have gone on from them.
	newest := slices.Index(paths, filepath.Join(d.Path, name))
	for i, path := range paths {
		if i < newest || i >= newest+keep {
			_ = os.Remove(path) // a reader may have it open; the next save tries again
		}
	}
	return err
}

// checkpoints lists a run's checkpoints, newest first.
func checkpoints(run string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(run, checkpointsDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range slices.Backward(entries) {
		if checkpointName.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(run, checkpointsDir, entry.Name()))
		}
	}
	return paths, err
}

// NewestCheckpoint reads the newest of a run's checkpoints that is whole, with a warning for
// each that it passed over. It gives nil if the run has none yet.
func NewestCheckpoint(run string) (file *tensorfile.File, passed []finding.Finding, err error) {
	paths, err := checkpoints(run)
	if err != nil {
		return nil, nil, err
	}
	var damage []error
	for _, path := range paths {
		raw, err := os.ReadFile(path)
		if err != nil {
			return nil, nil, err
		}
		if file, err = tensorfile.Parse(raw, checkpointKind, checkpointVersion); err == nil {
			for _, err := range damage {
				passed = append(passed, *finding.New(finding.Warning, "checkpoint.damaged", err.Error(), "Going on from "+path+" instead."))
			}
			return file, passed, nil
		}
		if err = fmt.Errorf("%s: %w", path, err); !errors.Is(err, tensorfile.ErrDamaged) {
			return nil, nil, err
		}
		damage = append(damage, err)
	}
	if damage != nil {
		return nil, nil, fmt.Errorf("no checkpoint is whole; to start from step 0, move them out of the run\n%w", errors.Join(damage...))
	}
	return nil, nil, nil
}
