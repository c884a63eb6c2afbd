package rundir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/rogpeppe/go-internal/robustio"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/sysmem"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// NewCheckpoint makes an empty checkpoint.
func NewCheckpoint() *safetensors.File {
	return safetensors.New(model.CheckpointKind, model.CheckpointVersion)
}

// SaveCheckpoint writes a checkpoint, and only then removes all but the newest few.
func (d *Dir) SaveCheckpoint(file *safetensors.File, steps int64, keep int) error {
	name := filepath.Join(checkpointsDir, model.StepFile(steps))
	if err := d.Replace(name, file.Write); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.damaged = slices.DeleteFunc(d.damaged, func(other string) bool { return other == name })
	names, err := checkpoints(d.folder.FS())
	for _, other := range names {
		// Any that seem newer than this one are damaged, or the run would have gone on from them.
		if other > name || slices.Contains(d.damaged, other) || keep == 0 {
			_ = d.folder.Remove(other) // a reader may have it open; the next save tries again
		} else {
			keep--
		}
	}
	return err
}

// checkpoints lists a run's checkpoints, newest first.
func checkpoints(run fs.FS) ([]string, error) {
	entries, err := fs.ReadDir(run, checkpointsDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range slices.Backward(entries) {
		if _, ok := model.StepOf(entry.Name()); ok {
			names = append(names, filepath.Join(checkpointsDir, entry.Name()))
		}
	}
	return names, err
}

// stepOf is the step in a checkpoint's name.
func stepOf(path string) string {
	step, _ := model.StepOf(path)
	return humanize.Comma(step)
}

// NewestCheckpoint reads the newest whole checkpoint of a run that another process may be writing to.
func NewestCheckpoint(run string) (*safetensors.File, []finding.Finding, error) {
	for tries := 1; ; tries++ {
		file, skipped, _, err := newestCheckpoint(run)
		if !errors.Is(err, fs.ErrNotExist) || tries == 10 { // otherwise a newer one has just replaced it
			return file, skipped, err
		}
	}
}

// NewestCheckpoint reads the newest of the run's checkpoints that is whole, with a warning for
// each that it skipped. It gives nil if the run has none yet.
func (d *Dir) NewestCheckpoint() (file *safetensors.File, skipped []finding.Finding, err error) {
	file, skipped, d.damaged, err = newestCheckpoint(d.Path())
	return file, skipped, err
}

func newestCheckpoint(run string) (file *safetensors.File, skipped []finding.Finding, damaged []string, err error) {
	names, err := checkpoints(os.DirFS(run))
	if err != nil {
		return nil, nil, nil, err
	}
	var damage []string
	for i, name := range names {
		path := filepath.Join(run, name)
		file, err = readCheckpoint(path)
		switch {
		case errors.Is(err, safetensors.ErrDamaged):
			damage = append(damage, fmt.Sprintf("%s: %v", path, err))
			continue
		case err != nil:
			return nil, nil, nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
		for _, headline := range damage {
			skipped = append(skipped, *finding.New(finding.Warning, "checkpoint.damaged", headline,
				"Going on from the one before it that is whole, of step "+stepOf(path)+"."))
		}
		return file, skipped, names[:i], nil
	}
	if damage != nil {
		return nil, nil, nil, fmt.Errorf("%w\n  %s", ErrNoneWhole, strings.Join(damage, "\n  "))
	}
	return nil, nil, nil, nil
}

// ErrNoneWhole is in the error for a run whose checkpoints are all damaged.
var ErrNoneWhole = errors.New("no checkpoint is whole")

// HasSaved reports whether a run has ever saved any training, though its checkpoints may be gone.
func HasSaved(run string) bool {
	_, err := os.Lstat(filepath.Join(run, model.FileName))
	status, _ := ReadStatus(run)
	return err == nil || status.Status == results.Finished
}

func readCheckpoint(path string) (*safetensors.File, error) {
	if err := sysmem.CheckFile(path); err != nil {
		return nil, err
	}
	raw, err := robustio.ReadFile(path)
	if isUnreadable(err) {
		return nil, fmt.Errorf("%w: %w", safetensors.ErrDamaged, bare(err))
	}
	if err != nil {
		return nil, bare(err)
	}
	return safetensors.Parse(raw, model.CheckpointKind, model.CheckpointVersion)
}
