package sweep

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// maxRepeatedSeconds is the most training that is done again to keep a trial's result exact.
const maxRepeatedSeconds = 600

// stageStart, in a trial's run, holds a link to the checkpoint from which its job began.
const stageStart = ".stage"

const checkpointsDir = "checkpoints" // rundir's

func checkpointName(steps int64) string { return fmt.Sprintf("step-%019d.safetensors", steps) }

// rewind readies a run for a job that takes it from one step to another. Worlds that cannot save themselves would
// begin new episodes wherever an earlier attempt happened to be cut off, so such a run is put back
// to where the job began.
func rewind(run string, from, to int64) error {
	name := checkpointName(from)
	checkpoints := filepath.Join(run, checkpointsDir)
	kept := filepath.Join(run, stageStart, checkpointsDir, name)
	first := from > 0 && !exists(kept)
	newest, _, err := rundir.NewestCheckpoint(run)
	reached := positionOf(newest)
	if err != nil || reached.Steps >= to || newest != nil && newest.Has("worlds") {
		return nil // the run goes on exactly, or says what is wrong with it
	}
	if first { // without links, as on FAT, it goes on with new episodes
		_ = forgetStage(run)
		_ = os.MkdirAll(filepath.Dir(kept), 0o777)
		_ = os.Link(filepath.Join(checkpoints, name), kept)
		return nil
	}
	start, _, err := rundir.NewestCheckpoint(filepath.Join(run, stageStart))
	if err != nil || reached.Seconds-positionOf(start).Seconds > maxRepeatedSeconds {
		return nil
	}
	if from == 0 { // a run that has a policy is not begun again
		_ = os.Remove(filepath.Join(run, model.FileName))
	}
	if err := os.RemoveAll(checkpoints); err != nil || from == 0 {
		return err
	}
	if err := os.Mkdir(checkpoints, 0o777); err != nil {
		return err
	}
	return os.Link(kept, filepath.Join(checkpoints, name))
}

func forgetStage(run string) error { return os.RemoveAll(filepath.Join(run, stageStart)) }

// runPosition is how far a run had come.
type runPosition struct {
	Steps   int64   `json:"steps"`
	Seconds float64 `json:"seconds"`
}

func positionOf(checkpoint *safetensors.File) (m runPosition) {
	if checkpoint != nil {
		_ = checkpoint.Decode("state", &m)
	}
	return m
}
