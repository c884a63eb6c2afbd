package cluster

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

const search = "sweep lamps.py:Lamps --grid learning_rate=0.000001,0.005 --seeds 2 --steps 6000 --stop-at 50% " +
	"--episodes 20 workers=1 env.fails=true" + small

func TestASweepOnTheClusterGivesTheTableAndTheRunsOfOneMachine(t *testing.T) {
	folder := lamps(t)
	remote := start(t, folder, search+"--out remote cluster=ray").ends(0, "env.error")
	local := start(t, folder, search+"--out local").ends(0, "env.error")
	for i, want := range local.Trials {
		if got := remote.Trials[i]; got.Status != want.Status || got.MeanReturn != want.MeanReturn {
			t.Errorf("trial %d is %s with %v; on one machine it is %s with %v",
				i, got.Status, got.MeanReturn, want.Status, want.MeanReturn)
		}
	}
	best := remote.Trials[3]
	run := filepath.Join("remote", best.Run)
	if best.Status != "finished" || remote.Trials[0].Status != "pruned" || best.Findings[0].Node != nodeName {
		t.Fatalf("the trials are %+v", remote.Trials)
	}
	settings, _ := os.ReadFile(filepath.Join(folder, run, "config.toml"))
	mentions(t, string(settings), filepath.Join(folder, "lamps.py"))
	mentions(t, best.Findings[0].Message, "replay "+filepath.Join(run, "faults"))
	start(t, folder, "replay "+filepath.Join(run, "faults", "0001")).ends(3, "env.error")
	start(t, folder, "eval --episodes 5 env.fails=false "+run).ends(0)
}

func TestATrialOutlivesItsWorkerAndAnInterruption(t *testing.T) {
	testutil.Slow(t)
	folder := lamps(t)
	c := start(t, folder, "sweep lamps.py:Lamps --grid learning_rate=0.005 --steps 4000 --episodes 5 --out sweep "+
		"cluster=ray workers=1 env.delay=0.001"+small)
	training := func() bool {
		found, _ := filepath.Glob("/proc/[0-9]*/root" + lab.Private() + "/surefoot-trial-*/run/metrics.jsonl")
		return len(found) > 0
	}
	eventually(t, "a trial", training)
	_ = c.Process.Signal(os.Interrupt)
	run := filepath.Join(folder, "sweep", c.ends(130).Trials[0].Run)
	if _, err := os.Stat(filepath.Join(run, "policy.safetensors")); err != nil {
		t.Fatalf("the interrupted trial did not come back: %v", err)
	}
	eventually(t, "the node's copy to be removed", func() bool { return !training() })

	c = start(t, folder, "resume sweep")
	eventually(t, "the trial to go on", training)
	for _, id := range workers() {
		_ = syscall.Kill(id, syscall.SIGKILL)
	}
	if trial := c.ends(0, "worker.lost").Trials[0]; trial.Status != "finished" || trial.MeanReturn < 9 {
		t.Errorf("the trial is %+v", trial)
	}
}
