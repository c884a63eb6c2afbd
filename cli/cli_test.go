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

// run runs a command, and checks its status and that what it prints has the words.
func run(ctx context.Context, t *testing.T, typed, command string, status int, words ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	got := cli.Run(ctx, strings.Fields(command), strings.NewReader(typed), &stdout, &stderr)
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

type rude struct{}

func (rude) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("x")}, []env.Head{env.Binary("fire")}
}
func (rude) Reset(uint64) error        { return nil }
func (rude) Observe([]float32, []bool) {}
func (rude) Step([]float32) (float64, env.Ending, error) {
	return 0, env.Running, errors.New("\x1b[2J gone")
}

func TestAFirstSession(t *testing.T) {
	t.Chdir(t.TempDir())
	surefoot.Register(env.Definition{Name: "rude", New: func(env.Options) (env.Env, error) { return env.OneAgent(rude{}), nil }})
	folder, groups := filepath.Join("runs", "cartpole"), "groups.safetensors"
	if file, err := os.ReadFile(filepath.Join(testutil.Root(), "policy", "testdata", "version1.safetensors")); err != nil || os.WriteFile(groups, file, 0o666) != nil {
		t.Fatal("cannot copy the policy of several groups", err)
	}
	if err := os.WriteFile("short.toml", []byte("env = 'cartpole'\nsteps = 1e3\n[ppo]\nbatch = 7\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		command string
		status  int
		words   []string
	}{
		{"train cartpole --steps 2e3", 0, []string{"Finished 2,000 steps", "saved in " + folder, "eval " + folder}},
		{"train short.toml --json", 0, []string{`"status":"finished"`, `"steps":1008`, "cartpole-2", `"findings":[]`}},
		{"train cartpole --steps 1 --json", 0, []string{`"mean_return":null`}},
		{"train cartpole --out " + folder, 2, []string{"already holds a run", "resume " + folder}},
		{"resume " + folder + " --json", 0, []string{`"steps":2000`}},
		{"resume " + folder + " --steps 4000", 0, []string{"Finished 4,000 steps"}},
		{"eval " + folder + " --episodes 7", 0, []string{"over 7 episodes"}},
		{"eval " + folder + " --episodes 0", 2, []string{"at least 1"}},
		{"eval " + folder + " --env acrobot", 2, []string{"does not fit"}},
		{"eval runs/cartpol", 2, []string{"is not a run", "nearest is " + folder}},
		{"export " + folder + " --format onnx --out ship/pole.onnx", 0, []string{"float32[batch, 4]", "out  action", "may be left out"}},
		{"export " + folder + " --out ship/pole.h --json", 0, []string{`"format":"c"`, `"path":"ship/pole.h"`, `"fingerprint":"`, "pole_act("}},
		{"export " + folder + " --out pole.h --noise -1 --mask some", 2, []string{"--noise must be from", "--mask must be one of"}},
		{"export " + folder + " --out ship --json", 2, []string{"not a plain file", "--format must be", `"status":"stopped"`}},
		{"export " + folder + " --format c --out " + filepath.Join(folder, "policy.safetensors"), 2, []string{"never overwritten"}},
		{"export " + folder + " --out pole.h --group red", 2, []string{`its groups are ["default"]`}},
		{"export runs/cartpol --out pole.h", 2, []string{"is not a run"}},
		{"export " + groups + " --out all.weights", 0, []string{"all-pilot.weights", "all-player.weights"}},
		{"export " + groups + " --out one.onnx --format godot --group player --plugin 2025-05-06", 0, []string{"player to one.onnx", "state_outs"}},
		{"record cartpole --by " + folder + " --episodes 30 --out pole.sfrec", 0, []string{"Recorded 30 episodes", "imitate pole.sfrec"}},
		{"record cartpole --by random", 2, []string{"--out play.sfrec"}},
		{"imitate pole.sfrec --epochs 2 --out clone", 0, []string{"of the recorded choices", "imitate.recordings= --from clone"}},
		{"imitate " + folder, 2, []string{"it is a run", filepath.Base(strings.TrimSuffix(os.Args[0], ".exe")), "record ENV --by"}},
		{"check pendulum", 0, []string{"No fault in"}},
		{"train rude --json", 3, []string{`"status":"stopped"`, `"code":"env.error"`, `"step":1`, `\u001b[2J gone`}},
		{"train cartpole --set gamma --json", 2, []string{"--set gamma=VALUE"}},
		{"train cartpole gamma=1", 2, []string{"--set gamma=1"}},
		{"train cartpole --stps 1 --json", 2, []string{`"error":"unknown flag`}},
		{"train missing.toml", 2, []string{"cannot read the settings"}},
		{"envs", 0, []string{"mountaincar", "env.g=10.0", "Opponents: greedy, search", "gym:ID"}},
		{"help settings", 0, []string{"ppo.minibatch = "}},
		{"train --help", 0, []string{"Examples:"}},
		{"doctor --python absent", 0, []string{"Kernels ", "GB, of which", "there is no Python at absent"}},
		{"doctor --json --python " + testutil.Python(t), 0, []string{`"gymnasium":"1.`, `"kernels_offered":[`, "Packages   cloudpickle"}},
		{"version", 0, []string{"kernels"}},
		{"completion bash", 0, []string{"__surefoot"}},
		{"__complete train cartpole --set net.activation=", 0, []string{"net.activation=relu"}},
	} {
		run(t.Context(), t, "", c.command, c.status, c.words...)
	}
	metrics, _ := os.ReadFile(filepath.Join(folder, "metrics.jsonl"))
	for _, key := range strings.Fields("kl clip_fraction explained_variance entropy gradient_norm environment acting learning mean_return") {
		if !bytes.Contains(metrics, []byte(`"`+key+`":`)) {
			t.Errorf("the metrics have no %s", key)
		}
	}
	ended, end := context.WithCancel(t.Context())
	end()
	run(ended, t, "", "train cartpole --json", 130, `"status":"interrupted"`, "Go on:")
	run(t.Context(), t, "", "train cartpole --steps 1e12 --json --progress-json", 130, `"total":1000000000000`)
}

func TestAPersonPlaysAWholeGame(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t.Context(), t, "", "train bao --steps 100 --out r", 0)
	var everyMove strings.Builder
	world, _ := surefoot.Environments()[1].New(nil)
	for pit := range 24 {
		everyMove.WriteString(world.(env.Playable).MoveName(pit) + "\r\n")
	}
	game := run(t.Context(), t, "nonsense\n"+strings.Repeat(everyMove.String(), 500), "play r --set seed=1", 0, `"nonsense" is not a legal move`)
	if !strings.HasSuffix(game, "win.\n") && !strings.HasSuffix(game, "wins.\n") {
		t.Errorf("it ends with %q", game[len(game)-200:])
	}
	if game = run(t.Context(), t, "q\n", "play r --second", 0, "Your move"); strings.Contains(game, "win") {
		t.Error("quitting decided the game")
	}
	run(t.Context(), t, strings.Repeat(everyMove.String(), 500), "play r --set seed=1 --record mine.sfrec", 0, "Recorded 1 episode")
	run(t.Context(), t, everyMove.String()+everyMove.String()+"q\n", "record bao --by me --set opponent=greedy --out mine.sfrec", 0, "Your move", "Recorded 1 episode")
	run(t.Context(), t, "", "imitate mine.sfrec --epochs 1", 0, "Finished")
}
