package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/venv"
)

// These tests use ML-Agents' own Python package: its messages in a game, and its trainer side as the reference.

// stockGame gives the Python that has that package, and a build that runs testdata/unity/game.py.
func stockGame(t *testing.T) (python, build string) {
	t.Helper()
	testutil.Heavy(t)
	if runtime.GOOS == "windows" {
		t.Skip("the build is a shell script")
	}
	folder := filepath.Join(testutil.Root(), "tests", "testdata", "unity")
	python, err := venv.Ensure(filepath.Join(testutil.Root(), ".venv-unity"), filepath.Join(folder, "requirements.txt"),
		"--no-deps", "--ignore-requires-python")
	if err != nil {
		t.Fatal(err)
	}
	build = filepath.Join(t.TempDir(), "Archery")
	game := filepath.Join(folder, "game.py")
	script := fmt.Sprintf("#!/bin/sh\nexec %s %s \"$@\"\n", shell.Quote(python), shell.Quote(game))
	// A file that this process had open for writing could be busy when another test starts a program.
	write := exec.CommandContext(t.Context(), "sh", "-c", `printf %s "$1" >"$0" && chmod +x "$0"`, build, script)
	if err := write.Run(); err != nil {
		t.Fatal(err)
	}
	return python, build
}

func unityArgs(args ...string) string {
	list, _ := json.Marshal(args)
	return "unity.args=" + string(list)
}

// sideChannelRecords lists those in a game's trace, each once.
func sideChannelRecords(t *testing.T, trace string) (records []string) {
	text, err := os.ReadFile(trace)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, []byte(`{"record"`)) {
			records = append(records, string(line))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(records)))
}

// asStock lays out a field's values as the stock trainer has them.
func asStock(f env.Field, obs []float32) (values []float32) {
	switch f.Kind {
	case env.KindImage:
		for channel := range f.Shape[2] {
			for pixel := range slices.Chunk(f.Pixels(obs), f.Shape[2]) {
				values = append(values, float32(pixel[channel])/255)
			}
		}
		return values
	case env.KindSet:
		return obs[1:f.Size()]
	default:
		return obs[:f.Size()]
	}
}

func TestAUnityGameIsToldAndReadAsByTheStockTrainer(t *testing.T) {
	t.Parallel()
	python, build := stockGame(t)
	stockTrace := filepath.Join(t.TempDir(), "trace")
	stock := exec.CommandContext(t.Context(), python, "testdata/unity/stock.py", build, "--trace", stockTrace)
	var problems bytes.Buffer
	stock.Stderr = &problems
	out, err := stock.Output()
	var want []struct {
		Sensors   [][]float32
		Forbidden []bool
	}
	if err != nil || json.Unmarshal(out, &want) != nil {
		t.Fatalf("the stock trainer: %v\n%s%s", err, out, &problems)
	}
	wantRecords := sideChannelRecords(t, stockTrace)

	for version, protocol := range map[string]string{"3.0.0": mlagents.WithSentis, "2.3.0-exp.3": mlagents.WithBarracuda} {
		trace, file := filepath.Join(t.TempDir(), "trace"), filepath.Join(t.TempDir(), "play.sfrec")
		start(t, "record", "unity:"+build, "--by", "random", "--episodes", "1", "--out", file,
			unityArgs("--package", version, "--trace", trace), "unity.areas=3", "unity.width=320", "unity.height=200",
			"unity.quality_level=2", "unity.time_scale=7.5", "unity.target_frame_rate=30", "unity.capture_frame_rate=50",
			"parameters.mass=2.5", "parameters.drawn_wind={uniform=[-1,3]}", "parameters.drawn_size={gaussian=[1,0.25]}",
			"parameters.drawn_gap={uniform=[[0,1],[4,7]]}").wait().finished()
		if got := sideChannelRecords(t, trace); len(got) != 10 || !slices.Equal(got, wantRecords) {
			t.Errorf("package %s was sent\n%s\nand the stock trainer sends\n%s", version, got, wantRecords)
		}
		raw, _ := os.ReadFile(file)
		r, _, err := recording.Parse(raw)
		if err != nil {
			t.Fatal(err)
		}
		s, life := r.Groups[0], r.Lives[0]
		if s.Name != "Archer" || s.Protocol != protocol || len(life.Reward) != len(want) || len(s.Observation) != 7 {
			t.Fatalf("package %s gave %d steps of %+v", version, len(life.Reward), s.Group)
		}
		_ = life.EachObservation(s, func(step int, obs []float32) error {
			for i, f := range s.Observation {
				near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-6 }
				if got := asStock(f, obs); !slices.EqualFunc(got, want[step].Sensors[i], near) {
					t.Errorf("package %s, step %d: %s is %v; want %v", version, step, f.Name, got, want[step].Sensors[i])
				}
				obs = obs[f.Size():]
			}
			legal := life.Legal[step*s.MaskSize:][:s.MaskSize]
			if !slices.EqualFunc(legal, want[step].Forbidden, func(a, b bool) bool { return a != b }) {
				t.Errorf("package %s, step %d: the mask allows %v, and forbids %v", version, step, legal, want[step].Forbidden)
			}
			return nil
		})
	}
}

func TestAUnityExportActsOnTheGamesOwnSensorsAsThePolicyDoes(t *testing.T) {
	t.Parallel()
	_, build := stockGame(t)
	r := train(t, "unity:"+build, "worlds=1", "steps=400", "learning_rate=0.002").finished()
	trace, model := filepath.Join(t.TempDir(), "trace"), filepath.Join(t.TempDir(), "Archer.onnx")
	r.eval("--noise", "0", unityArgs("--trace", trace))
	export := exec.CommandContext(t.Context(), program, "export", r.Run, "--format", "unity", "--out", model)
	if out, err := export.CombinedOutput(); err != nil {
		t.Fatalf("export: %v\n%s", err, out)
	}
	runPython(t, "testdata/unity/replay_model.py", model, trace)
}
