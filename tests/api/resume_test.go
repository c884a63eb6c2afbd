package api_test

import (
	"errors"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func resumed(t *testing.T, run string, changes surefoot.Settings) surefoot.Result {
	t.Helper()
	r, err := tryResuming(t, run, changes)
	must(t, err)
	return r
}

func contents(t *testing.T, folder string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path[len(folder):]] = string(read(t, path))
		}
		return err
	}))
	return files
}

// refusesToResume requires a refusal with some words, which changes nothing in the run.
func refusesToResume(t *testing.T, run string, changes surefoot.Settings, words ...string) {
	t.Helper()
	before := contents(t, run)
	_, err := tryResuming(t, run, changes)
	if _, refused := errors.AsType[*surefoot.Refusal](err); !refused || !maps.Equal(contents(t, run), before) {
		t.Errorf("the resume gave %v, or changed the run", err)
	}
	expect(t, err, words...)
}

func edit(t *testing.T, file, from, to string) {
	t.Helper()
	text := string(read(t, file))
	if !strings.Contains(text, from) {
		t.Fatalf("%s has no %q", file, from)
	}
	must(t, os.WriteFile(file, []byte(strings.Replace(text, from, to, 1)), 0o666))
}

func copyOf(t *testing.T, folder string) string {
	t.Helper()
	copied := filepath.Join(t.TempDir(), filepath.Base(folder))
	must(t, os.CopyFS(copied, os.DirFS(folder)))
	return copied
}

func TestAResumeRefusesWhatWouldSpoilTheRun(t *testing.T) {
	t.Parallel()
	run := trained(t, "cartpole", surefoot.Settings{"steps": 1000, "groups.default.gamma": 0.9}).Run
	more := surefoot.Settings{"steps": 2000}
	for from, to := range map[string]string{
		"'tanh'": "'relu'", "seed = 1": "seed = 2", "observations = true": "observations = false", "'ppo'": "'a2c'",
		"gamma = 0.9\n": "normalize.rewards = false\n", "agents = []": "agents = ['x']",
	} {
		copied := copyOf(t, run)
		edit(t, filepath.Join(copied, rundir.ConfigFile), from, to)
		refusesToResume(t, copied, more, "the run began with", "change them back")
	}
	refusesToResume(t, run, surefoot.Settings{"steps": 500}, "has done 1,008 steps", "the new total", "--steps 1508")
	if r := resumed(t, run, surefoot.Settings{"steps": 1000}); r.Steps != 1008 {
		t.Errorf("with the total that it had, it gives %+v", r)
	}
	edit(t, filepath.Join(run, rundir.ConfigFile), "steps = 1000", "steps = 500")
	refusesToResume(t, run, nil, "the new total")

	old := copyOf(t, filepath.Join("testdata", "v1-ppo"))
	resumed(t, copyOf(t, old), nil)
	edit(t, filepath.Join(old, rundir.ConfigFile), "'tanh'", "'relu'")
	must(t, os.WriteFile(filepath.Join(old, ".lock"), nil, 0o666))
	refusesToResume(t, old, more, "another network")
}

func TestARunWhoseCheckpointsAreGoneIsKeptAndCanBeStartedFrom(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		world    string
		chance   float64 // what a policy scores that has learned nothing
		settings surefoot.Settings
	}{
		{rules{start: anyState, step: echo}.register(t.Name()), 3.3, with(brief, surefoot.Settings{"steps": 4000})},
		{t.Name(), 3.3, surefoot.Settings{
			"algo": "dqn", "steps": 4000, "net.hidden": 16, "learning_rate": 0.01, "gamma": 0.5, "dqn.n_step": 1,
		}},
		{register(t.Name()+"dial", func() env.Env { return env.OneAgent(&dial{}) }), -9000, surefoot.Settings{
			"algo": "sac", "steps": 2000, "net.hidden": 16, "sac.batch": 32,
			"sac.burn_in": 100, "learning_rate": 0.01,
		}},
	} {
		run := trained(t, c.world, c.settings).Run
		score := meanReturn(t, run)
		must(t, os.RemoveAll(filepath.Join(run, "checkpoints")))
		refusesToResume(t, run, nil, "checkpoints are gone", "--from "+run)

		alone := filepath.Join(t.TempDir(), "shipped.safetensors")
		must(t, os.WriteFile(alone, read(t, run, model.FileName), 0o666))
		for environment, source := range map[string]string{filepath.Join(run, rundir.ConfigFile): run, c.world: alone} {
			next := trained(t, environment, surefoot.Settings{"from": source, "steps": 1200, "learning_rate": 1e-4})
			if got := meanReturn(t, next.Run); math.Abs(got-score) > 0.1*math.Abs(score-c.chance) {
				t.Errorf("%v from %s scores %v, and its source %v", c.settings["algo"], source, got, score)
			}
		}
		if got := evaluate(t, alone, surefoot.Settings{"environment": c.world}).MeanReturn; *got != score {
			t.Errorf("the policy alone scores %v, and in its run %v", *got, score)
		}
	}
}

func TestAnOlderCheckpointDoesNotReplaceANewerPolicy(t *testing.T) {
	t.Parallel()
	run := trained(t, "cartpole", surefoot.Settings{"steps": 2048, "ppo.batch": 1024}).Run
	resumed(t, run, surefoot.Settings{"steps": 8192})
	saved, _ := filepath.Glob(filepath.Join(run, "checkpoints", "*"))
	must(t, os.Remove(saved[1]))
	refusesToResume(t, run, surefoot.Settings{"steps": 3072}, "has done 8,192 steps")
	policy := string(read(t, run, model.FileName))
	_, _ = surefoot.Resume(train.PauseAt(t.Context(), 3000), run, nil, surefoot.Options{})
	if statusOf(t, run).Steps != 3072 || string(read(t, run, model.FileName)) != policy {
		t.Error("a resume that stopped short replaced the policy")
	}
}

func TestARunThatNeverSavedIsResumedFromStepZero(t *testing.T) {
	t.Parallel()
	run, begun := trained(t, "cartpole", surefoot.Settings{"steps": 1000}).Run, t.TempDir()
	for _, name := range []string{rundir.ConfigFile, rundir.MetricsFile} {
		must(t, os.WriteFile(filepath.Join(begun, name), read(t, run, name), 0o666))
	}
	resumed(t, begun, nil)
	if string(read(t, begun, model.FileName)) != string(read(t, run, model.FileName)) {
		t.Error("it did not train as the first did")
	}
}

// metricValues gives one metric of the default group from each line of metrics after a step.
func metricValues(t *testing.T, run, name string, after int64) (all []float64) {
	t.Helper()
	for _, line := range metricsOf(t, run) {
		if value, has := line.Groups["default"][name]; has && line.Steps > after {
			all = append(all, value)
		}
	}
	return all
}

func TestMoreTrainingGoesOnFromWhereEveryScheduleWas(t *testing.T) {
	t.Parallel()
	small := surefoot.Settings{
		"algo": "dqn", "steps": 2000, "net.hidden": 8, "dqn.batch": 8, "dqn.burn_in": 64, "threads": 1,
	}
	first := trained(t, "cartpole", small)
	successor := trained(t, "cartpole", surefoot.Settings{
		"from": first.Run, "steps": 20_000, "dqn.batch": 8, "dqn.burn_in": 64,
	})
	afresh := trained(t, "cartpole", surefoot.Settings{
		"from": first.Run, "steps": 2000, "dqn.burn_in": 64, "dqn.epsilon_start": 1, "dqn.epsilon_share": 0.2,
	})
	if epsilon := metricValues(t, afresh.Run, "epsilon", 0)[0]; epsilon < 0.7 {
		t.Errorf("asked to explore afresh, it begins at %v", epsilon)
	}
	resumed(t, first.Run, surefoot.Settings{"steps": 20_000})
	for run, after := range map[string]int64{first.Run: first.Steps, successor.Run: 0} {
		for _, epsilon := range metricValues(t, run, "epsilon", after) {
			if math.Abs(epsilon-0.02) > 1e-6 {
				t.Fatalf("after step %d, epsilon is %v", after, epsilon)
			}
		}
		before, highest := 0.0, 0.0
		for _, rate := range metricValues(t, run, "learning_rate", after) {
			if rate > before+1e-4 {
				t.Fatalf("after step %d, the learning rate jumps from %v to %v", after, before, rate)
			}
			before, highest = rate, max(highest, rate)
		}
		if highest < 7e-4 || before > 1e-5 {
			t.Errorf("after step %d, the learning rate reaches %v, and ends at %v", after, highest, before)
		}
	}
}
