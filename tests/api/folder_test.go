//go:build unix

package api_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

func TestATrainerWritesOnlyToTheFolderThatItLocked(t *testing.T) {
	t.Parallel()
	settings := surefoot.Settings{"steps": 4000, "ppo.batch": 500, "threads": 1}
	unbroken := trained(t, "cartpole", settings)
	empty := func(run string, keep ...string) error {
		entries, err := os.ReadDir(run)
		for _, entry := range entries {
			if !slices.Contains(keep, entry.Name()) {
				_ = os.RemoveAll(filepath.Join(run, entry.Name()))
			}
		}
		return err
	}
	for name, c := range map[string]struct {
		slip   func(run string) error
		ending string // of the folder in which the run ends up
	}{
		"renamed":          {func(run string) error { return os.Rename(run, run+"-old") }, "-old"},
		"removed":          {os.RemoveAll, "-rescued"},
		"with its parent":  {func(run string) error { return os.RemoveAll(filepath.Dir(run)) }, "-rescued"},
		"emptied":          {func(run string) error { return empty(run) }, "-rescued"},
		"all but its lock": {func(run string) error { return empty(run, ".lock") }, ""},
	} {
		parent, _ := filepath.EvalSymlinks(t.TempDir())
		run, calls := filepath.Join(parent, "runs", "a"), 0
		var other map[string]string
		world := withTripwire("cartpole", t.Name()+name, func() {
			calls++
			if calls != 2200 {
				return
			}
			for range 10 { // the status may be written meanwhile
				if c.slip(run) == nil {
					break
				}
			}
			if c.ending != "" {
				config := configure(t, "acrobot", surefoot.Settings{"steps": 100})
				if _, err := surefoot.Train(t.Context(), config, surefoot.Options{Out: run}); err != nil {
					t.Error(name, err)
				}
				other = contents(t, run)
			}
		})
		r, err := surefoot.Train(t.Context(), configure(t, world, settings), surefoot.Options{Out: run})
		if err != nil || r.Run != run+c.ending || slices.Contains(codes(r), "run.rescued") != (c.ending == "-rescued") {
			t.Fatalf("%s: got %+v, %v", name, r, err)
		}
		if other != nil && !maps.Equal(contents(t, run), other) {
			t.Errorf("%s: the new run under the old name was changed", name)
		}
		if !samePolicyFile(t, r.Run, unbroken.Run) || len(metricsOf(t, r.Run)) != len(metricsOf(t, unbroken.Run)) {
			t.Errorf("%s: the policy or the metrics differ from an undisturbed run's", name)
		}
		if more := resumed(t, r.Run, surefoot.Settings{"steps": 4500}); more.Steps < 4500 {
			t.Errorf("%s: a resume gives %+v", name, more)
		}
	}
}

func TestALinkInARunLeadsNoWriteOutOfIt(t *testing.T) {
	t.Parallel()
	run := trained(t, "cartpole", surefoot.Settings{"steps": 500}).Run
	for _, name := range []string{rundir.MetricsFile, rundir.StatusFile, model.FileName, ".lock", ".partial-1"} {
		copied, outside := copyOf(t, run), t.TempDir()
		precious := filepath.Join(outside, "precious")
		must(t, os.WriteFile(precious, []byte("mine"), 0o666))
		_ = os.Remove(filepath.Join(copied, name))
		must(t, os.Symlink(precious, filepath.Join(copied, name)))
		_, _ = tryResuming(t, copied, surefoot.Settings{"steps": 1000})
		if got := contents(t, outside); len(got) != 1 || got["/precious"] != "mine" {
			t.Errorf("through %s, the files outside became %q", name, got)
		}
	}
}

func TestARunWhoseCheckpointsAreLinkedAwayIsRefusedBeforeItTrains(t *testing.T) {
	t.Parallel()
	run := trained(t, "cartpole", surefoot.Settings{"steps": 500}).Run
	must(t, os.Rename(filepath.Join(run, "checkpoints"), run+"-elsewhere"))
	must(t, os.Symlink(run+"-elsewhere", filepath.Join(run, "checkpoints")))
	refusesToResume(t, run, surefoot.Settings{"steps": 1000}, "leads out of the run")
}

func TestARunKeepsTheOpponentThatItTrainedAgainst(t *testing.T) {
	t.Parallel()
	small := surefoot.Settings{"steps": 1000, "algo": "ppo", "net.hidden": 16, "ppo.batch": 500}
	rival := trained(t, "bao", with(small, surefoot.Settings{"opponent": "random"})).Run
	run := trained(t, "bao", with(small, surefoot.Settings{
		"opponent": rival, "eval.opponent": rival, "eval.every": 500, "eval.episodes": 2,
	})).Run
	score := meanReturn(t, run)
	resumed(t, rival, surefoot.Settings{"steps": 3000, "learning_rate": 0.1})
	if *evaluate(t, run, surefoot.Settings{"opponent": rival}).MeanReturn == score {
		t.Fatal("the opponent did not change as it trained on")
	}
	played, _ := record(t, "bao", surefoot.Settings{"opponent": rival}, surefoot.RecordOptions{By: "random", Episodes: 2})
	moved := run + "-moved"
	must(t, os.Rename(run, moved))
	must(t, os.RemoveAll(rival))
	if now := meanReturn(t, moved); now != score {
		t.Errorf("the score went from %v to %v", score, now)
	}
	imitated(t, surefoot.Settings{"imitate.epochs": 1}, played)
	resumed(t, moved, surefoot.Settings{"steps": 1500})
	if kept, _ := filepath.Glob(filepath.Join(moved, rundir.OpponentFiles)); len(kept) != 1 {
		t.Errorf("the run keeps %q", kept)
	}
}

func TestAKilledRunCountsEachFaultOnce(t *testing.T) {
	t.Parallel()
	settings := surefoot.Settings{
		"steps": 30_000, "threads": 1, "worlds": 1, "net.hidden": 8, "ppo.epochs": 1,
		"ppo.batch": 1000, "checkpoint.every": "0s", "checkpoint.keep": 30,
	}
	r := trained(t, sometimes(0.004, panics).register(t.Name()), settings)
	saved, _ := filepath.Glob(filepath.Join(r.Run, "checkpoints", "*"))
	for _, later := range saved[len(saved)/2:] { // the status is then ahead of the checkpoint, as after a kill
		must(t, os.Remove(later))
	}
	must(t, os.Remove(filepath.Join(r.Run, model.FileName)))
	again, status := resumed(t, r.Run, nil), statusOf(t, r.Run)
	if len(again.Findings) != 1 || len(status.Findings) != 1 || status.Findings[0].Count != again.Findings[0].Count {
		t.Fatalf("the command gives %+v, and the status %+v", again.Findings, status.Findings)
	}
	got, want := again.Findings[0].Count, r.Findings[0].Count
	if got < want-1 || got > want+1 || want < 6 { // an episode was begun anew
		t.Errorf("it counts %d, and an unbroken run %d", got, want)
	}
}
