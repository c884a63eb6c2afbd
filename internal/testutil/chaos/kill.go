package chaos

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// killedRuns are the runs to kill: an environment, and then its settings.
var killedRuns = [][]string{
	{"cartpole", "ppo.batch=500"},
	{"acrobot", "algo=dqn", "dqn.prioritised=true", "dqn.buffer=3000", "dqn.learn_every=400"},
	{"bao", "opponent=self", "ppo.batch=500"},
	{"traffic", "algo=a2c", "ppo.batch=500"},
}

// A checkpoint after every update makes a kill likely to land in the writing of one.
var killSettings = []string{"checkpoint.every=0s", "threads=1", "worlds=4", "net.hidden=32,32"}

// killsPerRun is about how many kills a run gets.
const killsPerRun = 10

// panicked is the exit status that the Go runtime gives.
const panicked = 2

// killTest is the state of a call of Kill.
type killTest struct {
	*Setup
	rng  *rand.Rand
	left int
	// Kills so far, by what they left: no run yet, a run with no checkpoint, one with a checkpoint.
	noRun, unsaved, saved int
	midWrite              int
}

// Kill kills built-in runs of this many steps at random moments, each time going on with resume.
// Every kill must leave a run that opens, and every run must end with an unbroken one's weights.
func (s *Setup) Kill(kills int, steps int64) error {
	k := &killTest{Setup: s, rng: s.rand(), left: kills}
	runs := 0
	for ; k.left > 0; runs++ {
		run := killedRuns[runs%len(killedRuns)]
		own := []string{fmt.Sprint("steps=", steps), fmt.Sprint("seed=", s.Seed+uint64(runs))}
		if err := k.compare(run[0], slices.Concat(killSettings, run[1:], own)); err != nil {
			return fmt.Errorf("%s, after %d kills: %w", run[0], kills-k.left, err)
		}
	}
	s.printf("%d kills, of which %d came as a file was being written.\n", kills, k.midWrite)
	s.printf("%d came before the run had its settings, and train began it again.\n", k.noRun)
	s.printf("The other %d opened with resume: %d from step 0, and %d from a checkpoint.\n",
		k.unsaved+k.saved, k.unsaved, k.saved)
	s.printf("All %d runs ended with an unbroken run's weights, and no stray file.\n", runs)
	return nil
}

// compare trains once undisturbed and once with kills, and requires the same result.
func (k *killTest) compare(environment string, settings []string) error {
	unbroken, broken := filepath.Join(k.Folder, "unbroken"), filepath.Join(k.Folder, "broken")
	if err := errors.Join(os.RemoveAll(unbroken), os.RemoveAll(broken)); err != nil {
		return err
	}
	began := time.Now()
	want, err := k.command([]string{"train", environment, "--out", unbroken}, settings...).finish()
	if err != nil {
		return err
	}
	training := time.Duration(want.Seconds * float64(time.Second))
	starting := time.Since(began) - training
	for reached := int64(0); ; {
		c := k.command([]string{"resume", broken})
		span := starting + 2*training/killsPerRun
		if !isRun(broken) {
			c = k.command([]string{"train", environment, "--out", broken}, settings...)
			span = 2 * starting
		}
		if err := c.Start(); err != nil {
			return err
		}
		if k.left > 0 {
			time.Sleep(time.Duration(k.rng.Int64N(int64(span))))
			_ = c.Process.Kill()
		}
		_ = c.Wait()
		if c.stdout.Len() > 0 || k.left == 0 { // it has ended by itself
			if _, err := c.result(results.Finished); err != nil {
				return err
			}
			return sameRun(broken, unbroken)
		}
		if c.ProcessState.ExitCode() == panicked {
			return fmt.Errorf("%v panicked", c)
		}
		if reached, err = k.inspect(broken, reached); err != nil {
			return err
		}
	}
}

// inspect requires that a killed run opens, with no less work than it had before. The next resume
// may be killed before it has shown that, so this one is of a copy, which has no steps left to take.
func (k *killTest) inspect(run string, before int64) (steps int64, err error) {
	k.left--
	if len(partials(run)) > 0 {
		k.midWrite++
	}
	if !isRun(run) {
		k.noRun++
		return 0, rundir.CheckFree(run)
	}
	if _, err := model.ReadFile(filepath.Join(run, model.FileName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	spare := filepath.Join(k.Folder, "copy")
	if err := errors.Join(os.RemoveAll(spare), os.CopyFS(spare, os.DirFS(run))); err != nil {
		return 0, err
	}
	saved, _ := filepath.Glob(filepath.Join(run, "checkpoints", "*"))
	total := int64(1)
	if saved != nil {
		if _, err := fmt.Sscanf(filepath.Base(saved[len(saved)-1]), "step-%d", &total); err != nil {
			return 0, err
		}
	}
	r, err := k.command([]string{"resume", spare, "--steps", fmt.Sprint(max(total, 1))}).finish()
	if err != nil {
		return 0, err
	}
	isDamage := func(f finding.Finding) bool { return f.Code == "checkpoint.damaged" }
	if i := slices.IndexFunc(r.Findings, isDamage); i >= 0 {
		return 0, &r.Findings[i]
	}
	if saved == nil {
		k.unsaved++
		return 0, nil
	}
	k.saved++
	if r.Steps < before {
		return 0, fmt.Errorf("the run went back from step %d to step %d", before, r.Steps)
	}
	return r.Steps, nil
}

func (c *command) finish() (results.Result, error) {
	_ = c.Run() // the status is in the result
	return c.result(results.Finished)
}

func isRun(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, rundir.ConfigFile))
	return err == nil
}

func partials(run string) []string {
	found, _ := filepath.Glob(filepath.Join(run, ".partial*"))
	return found
}

func sameRun(broken, unbroken string) error {
	read := func(run, name string) []byte {
		raw, _ := os.ReadFile(filepath.Join(run, name))
		return raw
	}
	lines := func(run string) int { return bytes.Count(read(run, rundir.MetricsFile), []byte("\n")) }
	switch got := read(broken, model.FileName); {
	case got == nil || !bytes.Equal(got, read(unbroken, model.FileName)):
		return errors.New("the weights differ from an unbroken run's")
	case lines(broken) != lines(unbroken):
		return fmt.Errorf("the metrics have %d lines, and an unbroken run's have %d", lines(broken), lines(unbroken))
	case partials(broken) != nil:
		return fmt.Errorf("%v were left behind", partials(broken))
	}
	return nil
}
