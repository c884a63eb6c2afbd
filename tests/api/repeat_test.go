package api_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
)

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	raw, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func policies(t *testing.T, run string) []*model.Policy {
	t.Helper()
	all, err := model.Parse(read(t, run, model.FileName))
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// tripwire calls trip on every step of a world that saves.
type tripwire struct {
	env.Env
	env.Saver
	trip func()
}

func (w tripwire) Step(f *env.Frame) error {
	w.trip()
	return w.Env.Step(f)
}

func withTripwire(builtIn, name string, trip func()) string {
	all := surefoot.Environments()
	d := all[slices.IndexFunc(all, func(d env.Definition) bool { return d.Name == builtIn })]
	inner := d.New
	d.Name, d.New = name, func(o env.Options) (env.Env, error) {
		world, err := inner(o)
		return tripwire{world, world.(env.Saver), trip}, err
	}
	surefoot.Register(d)
	return name
}

var curricula = surefoot.Settings{
	"parameters.gravity": lessons([]any{5, 7, map[string]any{"gaussian": []int{9, 1}}}, "advance_at", 20),
	"parameters.pole_length": map[string]any{
		"uniform": []float64{0.5, 2}, "widen_from": 1, "advance_at": 25, "retreat_at": 20, "min_episodes": 4,
	},
}

// interrupted trains a world that trips on each step, and interrupts and resumes the run after every so many.
func interrupted(
	t *testing.T, every int64, settings surefoot.Settings, register func(trip func()) string,
) (result surefoot.Result, resumes int) {
	var calls atomic.Int64
	var interrupt atomic.Pointer[context.CancelFunc]
	name := register(func() {
		if calls.Add(1)%every == 0 {
			(*interrupt.Load())()
			time.Sleep(time.Millisecond)
		}
	})
	run, resumes := filepath.Join(t.TempDir(), "run"), -1
	for err := context.Canceled; err != nil; resumes++ {
		if !errors.Is(err, context.Canceled) || resumes > 100 {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		interrupt.Store(&cancel)
		calls.Store(0) // or the episodes that choose a policy would leave too few calls for a batch
		if resumes < 0 {
			result, err = surefoot.Train(ctx, configure(t, name, settings), surefoot.Options{Out: run})
		} else {
			result, err = surefoot.Resume(ctx, run, surefoot.Settings{"threads": 1 + resumes%3}, surefoot.Options{})
		}
		cancel()
	}
	return result, resumes
}

func TestNeitherThreadsNorInterruptionsChangeABit(t *testing.T) {
	for i, c := range []struct {
		world    string
		calls    int64 // between interruptions
		settings surefoot.Settings
	}{
		{"cartpole", 1100, surefoot.Settings{"ppo.batch": 1000, "ppo.minibatch": 300}},
		{"pendulum", 1100, surefoot.Settings{"algo": "a2c"}},
		{"cartpole", 1100, surefoot.Settings{"ppo.batch": 1000, "net.layer_norm": true}},
		{"cartpole", 1100, surefoot.Settings{"ppo.batch": 1000, "net.hidden": "128,130", "precision": "bfloat16"}},
		{"beacon", 1100, with(prepared, surefoot.Settings{"env.agents": 2, "opponent": "self", "agent_ids": 2})},
		{"beacon", 2300, surefoot.Settings{"ppo.batch": 500, "ppo.epochs": 1, "env.late": true, "action_repeat": 2}},
		{"cartpole", 1100, surefoot.Settings{"overlap": true, "ppo.batch": 1000}},
		{"pendulum", 1100, surefoot.Settings{"overlap": true, "ppo.batch": 500, "net.memory": 3, "ppo.epochs": 2}},
		{"bao", 1100, surefoot.Settings{"overlap": true, "opponent": "self", "ppo.batch": 500, "ppo.epochs": 2}},
		{"acrobot", 1100, surefoot.Settings{"overlap": true, "algo": "dqn", "dqn.learn_every": 50}},
		{"beacon", 1100, surefoot.Settings{"overlap": true, "ppo.batch": 500, "ppo.epochs": 1, "env.late": true}},
		{"cartpole", 1100, with(curricula, surefoot.Settings{"ppo.batch": 300})},
		{"cartpole", 1100, with(curricula, surefoot.Settings{"ppo.batch": 300, "overlap": true})},
		{"flight", 700, surefoot.Settings{
			"env.agents": 1, "env.life_steps": 70, "ppo.batch": 600, "parameters.unused.uniform": []int{0, 1},
		}},
		{"tanks", 600, surefoot.Settings{"ppo.batch": 700, "ppo.epochs": 1, "parameters.gun_range": 2000}},
		{"traffic", 370, surefoot.Settings{"ppo.batch": 700}},
		{"acrobot", 1100, surefoot.Settings{
			"algo": "dqn", "dqn.prioritised": true, "dqn.buffer": 1500, "dqn.tau": 0.1, "dqn.learn_every": 24,
		}},
		// These two hold their draws.
		{"mountaincar", 1100, surefoot.Settings{"algo": "dqn", "dqn.burn_in": 1500, "dqn.batch": 16}},
		{"pendulum", 1100, surefoot.Settings{"algo": "sac", "explore": "on", "sac.batch": 16, "sac.learn_every": 10}},
		{"bao", 1100, surefoot.Settings{"algo": "dqn", "opponent": "random", "dqn.burn_in": 500, "agent_ids": 2}},
		{"bao", 1100, surefoot.Settings{"algo": "pqn", "opponent": "random", "pqn.batch": 500, "net.memory": 4}},
		{"orchard", 1100, surefoot.Settings{
			"algo": "dqn", "env.size": 16, "image.stack": 2, "dqn.buffer": 1500, "dqn.batch": 16, "dqn.learn_every": 100,
			"eval.keep": "last",
		}},
		{"bao", 1100, surefoot.Settings{"opponent": "self", "ppo.batch": 500, "net.memory": 6}},
		{"flight", 200, surefoot.Settings{
			"env.agents": 7, "env.life_steps": 50, "env.obstacles": 60, "ppo.batch": 600,
			"ppo.minibatch": 200, "net.memory": 5, "net.set_heads": 1,
		}},
		{"flight", 200, surefoot.Settings{
			"env.agents": 7, "env.life_steps": 50, "env.obstacles": 60, "algo": "sac",
			"sac.batch": 70, "sac.learn_every": 40, "sac.n_step": 2, "net.set_heads": 1,
		}},
	} {
		t.Run(fmt.Sprint(c.world, i), func(t *testing.T) {
			t.Parallel()
			maps.Copy(c.settings, surefoot.Settings{"steps": 6000, "worlds": 5, "threads": 1})
			if c.settings["net.hidden"] == nil {
				c.settings["net.hidden"] = "24,24"
			}
			unbroken := trained(t, c.world, c.settings)

			c.settings["threads"] = 3
			result, resumes := interrupted(t, c.calls, c.settings, func(trip func()) string {
				return withTripwire(c.world, t.Name(), trip)
			})
			run := result.Run
			if resumes < 1 || !samePolicyFile(t, run, unbroken.Run) {
				t.Errorf("after %d resumes, the weights differ from an unbroken run's", resumes)
			}
			sameCounts := result.Steps == unbroken.Steps && maps.Equal(result.Counts, unbroken.Counts)
			if !sameCounts || *result.MeanReturn != *unbroken.MeanReturn {
				t.Errorf("it ends with %+v, not %+v", result, unbroken)
			}
			last := int64(0)
			for line := range bytes.Lines(read(t, run, "metrics.jsonl")) {
				var record struct{ Steps int64 }
				if err := json.Unmarshal(line, &record); err != nil || record.Steps <= last {
					t.Fatalf("after step %d, the metrics have %s", last, line)
				}
				last = record.Steps
			}
		})
	}
}

func TestADamagedCheckpointIsPassedOver(t *testing.T) {
	run := trained(t, "cartpole", surefoot.Settings{"steps": 5000, "checkpoint.every": "0s"}).Run
	want := read(t, run, model.FileName)
	files, _ := filepath.Glob(filepath.Join(run, "checkpoints", "*"))
	if len(files) != 2 || os.Truncate(files[1], 5000) != nil {
		t.Fatalf("the checkpoints are %v", files)
	}
	result, err := tryResuming(t, run, nil)
	if err != nil || !found(result, "checkpoint.damaged") || !bytes.Equal(read(t, run, model.FileName), want) {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestAStuckStepDoesNotKeepAnInterruptedRunFromSaving(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	calls, release := 0, make(chan struct{})
	defer close(release)
	name := withTripwire("cartpole", "stuck", func() {
		calls++
		if calls == 3000 {
			cancel()
			<-release
		}
	})
	run := filepath.Join(t.TempDir(), "run")
	c := configure(t, name, surefoot.Settings{"threads": 1, "ppo.batch": 1024})
	result, _ := surefoot.Train(ctx, c, surefoot.Options{Out: run})
	saved := result.SavedSteps != nil && *result.SavedSteps == 2048 && len(policies(t, run)) == 1
	if result.Status != "interrupted" || result.Steps <= 2048 || !saved {
		t.Errorf("got %+v", result)
	}
}

func TestOneProcessWritesToARun(t *testing.T) {
	run := filepath.Join(t.TempDir(), "run")
	var second error
	c := configure(t, "cartpole", surefoot.Settings{"steps": 100})
	_, err := surefoot.Train(t.Context(), c, surefoot.Options{Out: run, Progress: func(surefoot.Progress) {
		_, second = tryResuming(t, run, nil)
	}})
	if err != nil || second == nil || !strings.Contains(second.Error(), "another process") {
		t.Errorf("got %v and %v", err, second)
	}
}

// The runs in testdata were stored by each version of the formats, and must open in every later release.
func TestStoredRunsStillOpen(t *testing.T) {
	for _, name := range []string{"v1-ppo", "v1-dqn", "v1-sac", "v1-memory", "v2-ppo"} {
		run := filepath.Join(t.TempDir(), name)
		if err := os.CopyFS(run, os.DirFS(filepath.Join("testdata", name))); err != nil {
			t.Fatal(err)
		}
		want := policies(t, run)[0].MarshalWeights()
		if err := os.Remove(filepath.Join(run, model.FileName)); err != nil {
			t.Fatal(err)
		}
		result, err := tryResuming(t, run, nil)
		if err != nil || result.Steps != 200 || !bytes.Equal(policies(t, run)[0].MarshalWeights(), want) {
			t.Errorf("%s: the checkpoint does not give the stored policy: %+v, %v", name, result, err)
		}
		result, err = tryResuming(t, run, surefoot.Settings{"steps": 400})
		if err != nil || result.Steps != 400 || len(result.Findings) > 0 || evaluate(t, run, nil).MeanReturn == nil {
			t.Errorf("%s: got %+v, %v", name, result, err)
		}
	}
}
