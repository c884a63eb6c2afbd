package cluster

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/raylab"
)

const (
	// patient is for a busy machine, where Ray under strace can take over a minute to start a worker.
	patient = " ray.patience=4m "
	small   = patient + "worlds=4 threads=1 net.hidden=[16] ppo.batch=200 ppo.minibatch=100 ppo.epochs=4 "
	// endless trains until it is stopped.
	endless  = "train lamps.py:Lamps --out run --steps 1e9 cluster=ray env.delay=0.001 learning_rate=0.0001" + small
	nodeName = "node-2 (10.77.0.2)"
)

func lamps(t *testing.T) string { return home(t, "testdata/lamps.py", "testdata/rules.py") }

func TestAWorldIsCopiedToTheNodeAndItsFaultsComeBack(t *testing.T) {
	folder := lamps(t)
	c := start(t, folder, "train lamps.py:Lamps --out run --steps 12000 cluster=ray workers=2 env.fails=true"+
		small+"learning_rate=0.005").ends(0, "env.error")
	if f := c.Findings[0]; c.MeanReturn < 9 || f.Node != nodeName {
		t.Errorf("the return is %v, and the fault's node %q", c.MeanReturn, f.Node)
	}
	mentions(t, c.Findings[0].Message, "the fuse blew", "lamps.py", "It happened on node node-2")
	replayed := start(t, folder, "replay "+filepath.Join("run", c.Findings[0].Report)).ends(3, "env.error")
	mentions(t, replayed.Findings[0].Message, "the fuse blew")
}

func TestWorkersAreReplacedAndEndWithTheLearner(t *testing.T) {
	folder := lamps(t)
	c := start(t, folder, endless+"workers=2 checkpoint.every=1s")
	c.trainsOn("2 workers on 1 Ray node")
	killed := workers()[0]
	_ = syscall.Kill(killed, syscall.SIGKILL)
	eventually(t, "a new worker", func() bool {
		ids := workers()
		return len(ids) == 2 && !slices.Contains(ids, killed)
	})
	c.trainsOn("2 workers")
	_ = c.Process.Kill()
	eventually(t, "the workers to end", func() bool { return len(workers()) == 0 })
	mentions(t, c.stderr.String(), "worker.lost", "on node node-2", "killed by SIGKILL")

	if err := os.Remove(filepath.Join(folder, "run", "status.json")); err != nil {
		t.Fatal(err)
	}
	c = start(t, folder, "resume run")
	c.trainsOn("2 workers on 1 Ray node")
	_ = c.Process.Signal(os.Interrupt)
	c.ends(130)
	eventually(t, "the workers to end", func() bool { return len(workers()) == 0 })
}

func TestANodeThatJoinsIsUsedAndOneThatDiesIsSurvived(t *testing.T) {
	testutil.Slow(t)
	c := start(t, lamps(t), endless+"workers=3")
	c.trainsOn("2 workers on 1 Ray node")
	third, err := lab.AddNode(1)
	if err != nil {
		t.Fatal(err)
	}
	c.trainsOn("3 workers on 2 Ray nodes")
	third.Kill()
	c.trainsOn("2 workers on 1 Ray node")
	eventually(t, "a finding", func() bool {
		status, _ := os.ReadFile(filepath.Join(c.Dir, "run", "status.json"))
		return bytes.Contains(status, []byte("worker.lost"))
	})
	_ = c.Process.Signal(os.Interrupt)
	mentions(t, c.ends(130, "worker.lost", "worker.pending").Findings[1].Message, "on node "+third.Name)
}

func TestRaysClientAddressServes(t *testing.T) {
	testutil.Slow(t)
	c := start(t, home(t), "train cartpole --out run --steps 2000 workers=1 cluster="+raylab.ClientAddress+patient)
	c.ends(0)
	if c.Steps < 2000 {
		t.Errorf("it took %d steps", c.Steps)
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	folder := lamps(t)
	if err := os.Mkdir(filepath.Join(folder, "bare"), 0o777); err != nil {
		t.Fatal(err)
	}
	bare := filepath.Join(folder, "bare", "python")
	if err := os.WriteFile(bare, []byte("#!/bin/sh\nexec "+*python+" -S \"$@\"\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	for line, says := range map[string][]string{
		"cartpole --python " + bare:              {"needs Ray", "pip install"},
		"cartpole RAY_ADDRESS=10.77.0.1:6380":    {"there is no Ray cluster at 10.77.0.1:6380"},
		"cartpole cluster=ray://10.77.0.1:10999": {"there is no Ray cluster at ray://10.77.0.1:10999"},
		"cartpole RAY_AUTH_TOKEN=guess":          {"cannot join the Ray cluster", "token"},
		"cartpole ray.cpus=3 ray.patience=1s":    {"no worker for 1s", "Each needs 3 CPUs"},
		`lamps.py:Lamps workers=1 ray.carry=["lamps.py"]` + patient: {
			"cannot start on node node-2", "needs rules", "ray.carry",
		},
	} {
		mentions(t, start(t, folder, "train cluster=ray --out run "+line).ends(2).Error, says...)
	}
	if _, err := os.Stat(filepath.Join(folder, "run")); err == nil {
		t.Error("a run was made")
	}
}
