package cluster

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// tuneReport is a line of a trial's result.json.
type tuneReport struct {
	Milestone    int64
	Iteration    int `json:"training_iteration"`
	SinceRestore int `json:"iterations_since_restore"`
}

func TestTheTuneExampleReportsPrunesAndRestores(t *testing.T) {
	testutil.Slow(t)
	const steps = 160_000
	storage := filepath.Join(lab.Shared(), "tune")
	var output bytes.Buffer
	search := exec.CommandContext(t.Context(), *python, "../../examples/tune_search.py", storage, "160000")
	search.Stdout, search.Stderr = &output, &output
	if err := search.Start(); err != nil {
		t.Fatal(err)
	}
	// The first trial to save is killed, before any can have been stopped for being weak.
	eventually(t, "a checkpoint", func() bool {
		saved, _ := filepath.Glob(storage + "/*/*/checkpoint_000000/policy.safetensors")
		return saved != nil
	})
	for _, id := range processes("surefoot\x00train\x00") {
		_ = syscall.Kill(id, syscall.SIGKILL)
	}
	if err := search.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &output)
	}

	var ends []int64
	restored := false
	files, _ := filepath.Glob(storage + "/*/*/result.json")
	for _, file := range files {
		text, _ := os.ReadFile(file)
		var r tuneReport
		for line := range bytes.Lines(text) {
			if err := json.Unmarshal(line, &r); err != nil {
				t.Fatal(err)
			}
			if r.Milestone != int64(r.Iteration)*steps/8 {
				t.Errorf("report %d is of step %d, so the trial did not go on from its checkpoint", r.Iteration, r.Milestone)
			}
			restored = restored || r.SinceRestore < r.Iteration
		}
		ends = append(ends, r.Milestone)
	}
	if len(ends) != 4 || slices.Max(ends) != steps || slices.Min(ends) == steps || !restored {
		t.Fatalf("the trials ended at %v, and that one was restored is %v\n%s", ends, restored, &output)
	}
	best := regexp.MustCompile(`Its run is (.*)`).FindStringSubmatch(output.String())
	start(t, home(t), "eval --episodes 5 "+best[1]).ends(0)
}
