//go:build unix

package tests

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

func TestPythonCrashNamesItsSignal(t *testing.T) {
	t.Parallel()
	stopsAt(t, "SIGSEGV", fault{"env.crash", 3, []string{"killed by SIGSEGV in step", `faulty.py", line`}})
	stopsAt(t, "SIGKILL", fault{"env.crash", 3, []string{"killed by SIGKILL", "out of memory"}})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("a minute has passed, and it is not so that %s", what)
		}
	}
}

// leavesNoProcess waits for the end of two workers and their four children.
func leavesNoProcess(t *testing.T, folder string) {
	t.Helper()
	pids := notes(folder, "pid")
	if len(pids) != 6 {
		t.Fatalf("the processes are %v; want 6", pids)
	}
	for _, text := range pids {
		pid, _ := strconv.Atoi(text)
		eventually(t, "process "+text+" has ended", func() bool { return syscall.Kill(pid, 0) != nil })
	}
}

func TestPythonFinishedRunLeavesNoProcess(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	train(t, "processes.py:Parent", "workers=2", "env.children=true", "env.folder="+folder).finished()
	leavesNoProcess(t, folder)
}

func TestPythonSignalledRunLeavesNoProcess(t *testing.T) {
	t.Parallel()
	type ending struct {
		signal        syscall.Signal
		stuck         string
		saves, closes bool
	}
	each(t, map[string]ending{
		"Ctrl-C":                       {syscall.SIGINT, "no", true, true},
		"Ctrl-C while worlds are made": {syscall.SIGINT, "making", false, false},
		"SIGTERM":                      {syscall.SIGTERM, "no", true, true},
		"SIGTERM in a stuck step":      {syscall.SIGTERM, "python", true, true},
		"SIGTERM in native code":       {syscall.SIGTERM, "native", true, false},
		"SIGKILL":                      {syscall.SIGKILL, "no", false, true},
		"SIGKILL in a stuck step":      {syscall.SIGKILL, "python", false, true},
		"SIGKILL in native code":       {syscall.SIGKILL, "native", false, false},
	}, func(t *testing.T, e ending) {
		folder := t.TempDir()
		c := startTraining(t, "processes.py:Parent",
			"steps=1e9", "workers=2", "env.children=true", "env.folder="+folder, "env.stuck="+e.stuck)
		eventually(t, "both worlds are ready", func() bool { return len(notes(folder, "ready")) == 2 })
		if err := c.Process.Signal(e.signal); err != nil {
			t.Fatal(err)
		}
		if e.signal == syscall.SIGKILL {
			_ = c.Wait()
		} else if r := c.wait().ended(130); e.saves {
			// A total below the steps that were saved is refused.
			resumed := start(t, "resume", r.Run, "steps=399", "env.folder="+t.TempDir(), "env.children=false").wait()
			mentions(t, resumed.Error, "has done", "cannot be 399")
		}
		leavesNoProcess(t, folder)
		if closed := notes(folder, "closed"); e.closes && len(closed) != 2 {
			t.Errorf("the closed worlds are %v; want both", closed)
		}
	})
}

func TestPythonSlowWorldAndStoppedTrainerRaiseNoAlarm(t *testing.T) {
	t.Parallel()
	out := filepath.Join(t.TempDir(), "run")
	c := startTraining(t, "accidents.py:Accident", "env.kind=slow", "steps=200", "guard.step_timeout=1s", "--out", out)
	eventually(t, "the run has begun", func() bool {
		_, err := os.Stat(filepath.Join(out, "metrics.jsonl"))
		return err == nil
	})
	time.Sleep(500 * time.Millisecond)
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGCONT} {
		if err := c.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * time.Second)
	}
	c.wait().finished()
}

// On macOS, the system's frameworks crash in a child that was forked and never became a new program.
func TestPythonWorkerIsANewProgram(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"sitecustomize.py": "import os\nSTARTED_AS = os.getpid()\n",
		"game.py":          "from sitecustomize import *\nfrom single import Cue\nassert STARTED_AS == os.getpid()\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PYTHONPATH", folder)
	train(t, filepath.Join(folder, "game.py")+":Cue", "steps=200").finished()
}
