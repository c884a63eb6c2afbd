package tests

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

type metricsLine struct {
	Steps  float64
	World  map[string]float64
	Groups map[string]map[string]float64
}

func (r result) metrics() (lines []metricsLine) {
	r.t.Helper()
	raw, err := os.ReadFile(filepath.Join(r.Run, "metrics.jsonl"))
	for text := range bytes.Lines(raw) {
		lines = append(lines, metricsLine{})
		if err == nil {
			err = json.Unmarshal(text, &lines[len(lines)-1])
		}
	}
	if err != nil {
		r.t.Fatal(err)
	}
	return lines
}

func TestNumbersInInfoReachTheMetrics(t *testing.T) {
	t.Parallel()
	for _, shape := range []string{"One", "Two", "vector"} {
		want := map[string]float64{"age": 2.5, "fuel": 2.5, "safe": 0.25, "engine.heat": 7}
		if shape == "vector" {
			delete(want, "engine.heat")
		}
		got := train(t, "measured.py:"+shape).finished().metrics()[1].World
		if !maps.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 0.05 }) {
			t.Errorf("%s reported %v", shape, got)
		}
	}
}

func TestEvaluationsLeaveAPythonWorldsTrainingAlone(t *testing.T) {
	t.Parallel()
	plain := train(t, "gym:CartPole-v1").finished()
	evaluated := train(t, "gym:CartPole-v1", "eval.every=200").finished()
	one, _ := os.ReadFile(filepath.Join(plain.Run, "policy.safetensors"))
	other, err := os.ReadFile(filepath.Join(evaluated.Run, "policy.safetensors"))
	if err != nil || !bytes.Equal(one, other) {
		t.Errorf("the weights differ: %v", err)
	}
	during := evaluated.metrics()[2].Groups["default"]["eval_return"]
	if after := evaluated.eval().MeanReturn; during != after {
		t.Errorf("the last evaluation gave %v, and eval gives %v", during, after)
	}
}

func TestTensorBoardReadsEachStepOnceAfterAResume(t *testing.T) {
	t.Parallel()
	r := train(t, "measured.py:One", "steps=1000", "checkpoint.every=0", "checkpoint.keep=4").finished()
	saved, _ := filepath.Glob(filepath.Join(r.Run, "checkpoints", "*"))
	for _, newer := range saved[1:] { // as after a kill, the events are ahead of the checkpoint
		if err := os.Remove(newer); err != nil {
			t.Fatal(err)
		}
	}
	r = start(t, "resume", r.Run, "--steps", "1400").wait().finished()

	reader := exec.CommandContext(t.Context(), testutil.Python(t), filepath.Join("testdata", "read_events.py"), r.Run)
	reader.Stderr = t.Output()
	out, err := reader.Output()
	var scalars map[string][][2]float64
	if err != nil || json.Unmarshal(out, &scalars) != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var losses, fuel [][2]float64
	for _, line := range r.metrics() {
		loss := float32(line.Groups["default"]["value_loss"])
		losses = append(losses, [2]float64{line.Steps, float64(loss)})
		fuel = append(fuel, [2]float64{line.Steps, 2.5})
	}
	same := slices.Equal(scalars["default/value_loss"], losses) && slices.Equal(scalars["world/fuel"], fuel)
	if len(losses) != 7 || !same {
		t.Errorf("the metrics have %v, and the events %v", losses, scalars)
	}
}
