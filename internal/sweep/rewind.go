package sweep

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/tensorfile"
)

// mostRepeated is the most seconds of a trial's training that are done again for the sake of an exact result.
const mostRepeated = 600

// stageStart, in a trial's run, holds a link to the checkpoint from which its job began.
const stageStart = ".stage"

// rewind readies a run for a job that begins at a step. Worlds that cannot save themselves would
// begin new episodes wherever an earlier attempt happened to be cut off, so such a run is put back
// to where the job began.
func rewind(run string, from int64) error {
	name := fmt.Sprintf("step-%019d.safetensors", from)
	checkpoints, kept := filepath.Join(run, "checkpoints"), filepath.Join(run, stageStart, name)
	first := from > 0 && !exists(kept)
	newest, _, err := rundir.NewestCheckpoint(run)
	if err != nil || newest != nil && newest.Has("worlds") {
		return nil // the run goes on exactly, or says what is wrong with it
	}
	if first { // without links, as on FAT, it goes on with new episodes
		_, _ = os.RemoveAll(filepath.Dir(kept)), os.MkdirAll(filepath.Dir(kept), 0o777)
		_ = os.Link(filepath.Join(checkpoints, name), kept)
		return nil
	}
	lost := secondsAt(newest)
	if raw, err := os.ReadFile(kept); err == nil {
		start, err := tensorfile.Parse(raw, "checkpoint", version)
		if err != nil {
			return nil
		}
		lost -= secondsAt(start)
	}
	if lost > mostRepeated {
		return nil
	}
	if err := os.RemoveAll(checkpoints); err != nil || from == 0 {
		return err
	}
	if err := os.Mkdir(checkpoints, 0o777); err != nil {
		return err
	}
	return os.Link(kept, filepath.Join(checkpoints, name))
}

func secondsAt(checkpoint *tensorfile.File) float64 {
	var state struct {
		Seconds float64 `json:"seconds"`
	}
	if checkpoint != nil {
		_ = checkpoint.Decode("state", &state)
	}
	return state.Seconds
}
