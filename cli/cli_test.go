package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/cli"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// run runs a command with no input. It checks the exit status, and that the output has each of the words.
func run(t *testing.T, command string, status int, words ...string) {
	t.Helper()
	runWith(t.Context(), t, "", command, status, words...)
}

// runWith is run with a context and typed input. It returns standard output.
func runWith(ctx context.Context, t *testing.T, input, command string, status int, words ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	got := cli.Run(ctx, strings.Fields(command), strings.NewReader(input), &stdout, &stderr)
	text := stdout.String() + stderr.String()
	if got != status || strings.Contains(text, "\x1b") {
		t.Errorf("%s: status %d, want %d, and no escape in a pipe:\n%q", command, got, status, text)
	}
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%s: no %q in:\n%s", command, word, text)
		}
	}
	if strings.Contains(command, "--json") && !json.Valid(stdout.Bytes()) {
		t.Errorf("%s: standard output is not one JSON object: %s", command, &stdout)
	}
	return stdout.String()
}

// failingWorld fails at its first step, with an error that would clear the terminal.
type failingWorld struct{}

func (failingWorld) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("x")}, []env.Head{env.Binary("fire")}
}
func (failingWorld) Reset(uint64) error        { return nil }
func (failingWorld) Observe([]float32, []bool) {}
func (failingWorld) Step([]float32) (float64, env.Ending, error) {
	return 0, env.Running, errors.New("\x1b[2J gone")
}

func TestAFirstSession(t *testing.T) {
	t.Chdir(t.TempDir())
	folder := filepath.Join("runs", "cartpole")
	putFile(t, "short.toml", []byte("env = 'cartpole'\nsteps = 1e3\n[ppo]\nbatch = 7\n"))

	run(t, "train cartpole --steps 2e3", 0, "Finished 2,000 steps", "saved in "+folder, "eval "+folder)
	run(t, "train short.toml --json", 0, `"status":"finished"`, `"steps":1008`, "cartpole-2", `"findings":[]`)
	run(t, "train cartpole --steps 1 --json", 0, `"mean_return":null`)
	run(t, "train cartpole --out "+folder, 2, "already holds a run", "resume "+folder)
	run(t, "resume "+folder+" --json", 0, `"steps":2000`)
	run(t, "resume "+folder+" --steps 4000", 0, "Finished 4,000 steps")
	metrics := fileAt(t, folder, "metrics.jsonl")
	for _, key := range []string{
		"kl", "clip_fraction", "explained_variance", "entropy", "gradient_norm",
		"environment", "acting", "learning", "mean_return",
	} {
		if !bytes.Contains(metrics, []byte(`"`+key+`":`)) {
			t.Errorf("the metrics have no %s", key)
		}
	}

	run(t, "eval "+folder+" --episodes 7", 0, "over 7 episodes")
	run(t, "eval "+folder+" --episodes 0", 2, "at least 1")
	run(t, "eval "+folder+" --env acrobot", 2, "does not fit")
	run(t, "eval runs/cartpol", 2, "is not a run", "nearest is "+folder)

	export := "export " + folder
	run(t, export+" --format onnx --out ship/pole.onnx", 0, "float32[batch, 4]", "out  action", "may be left out")
	run(t, export+" --out ship/pole.h --json", 0,
		`"format":"c"`, `"path":"ship/pole.h"`, `"fingerprint":"`, "pole_act(")
	run(t, export+" --out pole.h --noise -1 --mask some", 2, "--noise must be from", "--mask must be one of")
	run(t, export+" --out ship --json", 2, "not a plain file", "--format must be", `"status":"stopped"`)
	run(t, export+" --format c --out "+filepath.Join(folder, "policy.safetensors"), 2, "never overwritten")
	run(t, export+" --out pole.h --group red", 2, `its groups are ["default"]`)
	run(t, "export runs/cartpol --out pole.h", 2, "is not a run")
	putFile(t, "groups.safetensors", fileAt(t, testutil.Root(), "policy", "testdata", "version1.safetensors"))
	run(t, "export groups.safetensors --out all.weights", 0, "all-pilot.weights", "all-player.weights")
	run(t, "export groups.safetensors --out one.onnx --format godot --group player --plugin 2025-05-06", 0,
		"player to one.onnx", "state_outs")

	run(t, "record cartpole --by "+folder+" --episodes 30 --out pole.sfrec", 0,
		"Recorded 30 episodes", "imitate pole.sfrec")
	run(t, "record cartpole --by random", 2, "--out play.sfrec")
	run(t, "imitate pole.sfrec --epochs 2 --out clone", 0,
		"of the recorded choices", "imitate.recordings= --from clone")
	program := filepath.Base(strings.TrimSuffix(os.Args[0], ".exe"))
	run(t, "imitate "+folder, 2, "it is a run", program, "record ENV --by")
}

func TestEachWayOfEndingHasItsExitStatus(t *testing.T) {
	t.Chdir(t.TempDir())
	surefoot.Register(env.Definition{
		Name: "failing",
		New:  func(env.Options) (env.Env, error) { return env.OneAgent(failingWorld{}), nil },
	})
	run(t, "check pendulum", 0, "No fault in")
	run(t, "train failing --json", 3, `"status":"stopped"`, `"code":"env.error"`, `"step":1`, `\u001b[2J gone`)
	run(t, "train cartpole --set gamma --json", 2, "--set gamma=VALUE")
	run(t, "train cartpole gamma=1", 2, "--set gamma=1")
	run(t, "train cartpole --algo sac --set learning_starts=1", 2, "the nearest is sac.burn_in")
	run(t, "train cartpole --stps 1 --json", 2, `"error":"unknown flag`)
	run(t, "train missing.toml", 2, "cannot read the settings")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	runWith(cancelled, t, "", "train cartpole --json", 130, `"status":"interrupted"`, "Go on:")
	run(t, "train cartpole --steps 1e12 --json --progress-json", 130, `"total":1000000000000`)
}

func TestTheCommandsThatOnlyPrint(t *testing.T) {
	run(t, "envs", 0, "mountaincar", "env.g=10.0", "Opponents: greedy, search", "gym:ID")
	run(t, "help settings", 0, "ppo.minibatch = ", "The discount factor.", "adam or rmsprop", "gae_lambda")
	run(t, "train --help", 0, "Examples:")
	run(t, "doctor --python absent", 0, "Kernels ", "GB, of which", "there is no Python at absent")
	run(t, "version", 0, "kernels")
	run(t, "completion bash", 0, "__surefoot")
	run(t, "__complete train cartpole --set net.activation=", 0, "net.activation=relu")
}

func TestDoctorListsPythonsPackages(t *testing.T) {
	run(t, "doctor --json --python "+testutil.Python(t), 0,
		`"gymnasium":"1.`, `"kernels_offered":[`, "Packages   cloudpickle")
}

func TestAPersonPlaysAWholeGame(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, "train bao --steps 100 --out r", 0)
	everyMove := ""
	bao, _ := surefoot.Environments()[1].New(nil)
	for pit := range 24 {
		everyMove += bao.(env.Playable).MoveName(pit) + "\r\n"
	}
	wholeGame := strings.Repeat(everyMove, 500)

	output := runWith(t.Context(), t, "nonsense\n"+wholeGame, "play r --set seed=1", 0,
		`"nonsense" is not a legal move`)
	if !strings.HasSuffix(output, "win.\n") && !strings.HasSuffix(output, "wins.\n") {
		t.Errorf("it ends with %q", output[len(output)-200:])
	}
	output = runWith(t.Context(), t, "q\n", "play r --second", 0, "Your move")
	if strings.Contains(output, "win") {
		t.Error("quitting decided the game")
	}
	runWith(t.Context(), t, wholeGame, "play r --set seed=1 --record mine.sfrec", 0, "Recorded 1 episode")
	runWith(t.Context(), t, everyMove+everyMove+"q\n", "record bao --by me --set opponent=greedy --out mine.sfrec", 0,
		"Your move", "Recorded 1 episode")
	run(t, "imitate mine.sfrec --epochs 1", 0, "Finished")
	// It is tuned for self-play, so one player takes both sides.
	run(t, "record tanks --by squad --episodes 1 --out squad.sfrec", 0, "Mean return 0 ", "Recorded")
}

func TestAnExportCarriesTheTimeBetweenDecisions(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, "train tanks --steps 100 --set ppo.batch=100 --set worlds=1 --out r", 0)
	for file, want := range map[string]string{"p.h": "#define P_INTERVAL 0.2", "p.onnx": "interval\x12\x030.2"} {
		run(t, "export r --json --out "+file, 0, `"interval":0.2`, "Call it every 0.2 s")
		if data, err := os.ReadFile(file); err != nil || !strings.Contains(string(data), want) {
			t.Errorf("%s lacks %q: %v", file, want, err)
		}
	}
}
