package cluster_test

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/cluster"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/train"
)

func endless(more surefoot.Settings) surefoot.Settings {
	more["steps"] = 1e12
	more["env.delay"] = 0.0002
	more["learning_rate"] = 0.001
	return more
}

func TestALostWorkerIsAFindingAndIsReplaced(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	for _, algo := range []string{"ppo", "dqn"} {
		t.Run(algo, func(t *testing.T) {
			t.Parallel()
			r := nodes(2)
			n := begin(t, r, "lamps", endless(surefoot.Settings{"algo": algo}))
			n.goesOn()
			r.Nodes[1].Absent.Store(true)
			r.Nodes[1].Kill()
			n.finds("worker.lost")
			n.has("1 worker on")
			n.goesOn()
			r.Nodes[1].Absent.Store(false)
			n.has("2 workers on 2 Ray nodes")
			n.goesOn()
			if f := n.ended(results.Interrupted, "worker.lost").Findings[0]; f.Node != "node-1" {
				t.Errorf("the finding names node %q", f.Node)
			}
			mentions(t, n.Findings[0].Message, "worker 1, on node node-1, is lost", "Its process said", "went on")
		})
	}
}

func TestAPartitionDoesNotStopTraining(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	r := nodes(2)
	n := begin(t, r, "lamps", endless(surefoot.Settings{}))
	n.goesOn()
	r.Nodes[0].Cut.Store(true)
	n.goesOn()
	n.finds("worker.lost")
	r.Nodes[0].Cut.Store(false)
	n.has("2 workers")
	mentions(t, n.ended(results.Interrupted, "worker.lost").Findings[0].Message, "nothing came from it")
}

func TestANodeThatJoinsIsUsed(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	r := nodes(2)
	r.Nodes[1].Absent.Store(true)
	n := begin(t, r, "lamps", endless(surefoot.Settings{}))
	n.has("1 worker on")
	n.goesOn()
	r.Nodes[1].Absent.Store(false)
	n.has("2 workers")
	mentions(t, n.ended(results.Interrupted, "worker.pending").Findings[0].Message, "room for only 1 of the 2 workers")
}

func TestWithNoWorkerLeftTheRunSaysSoAndStops(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	r := nodes(1)
	n := begin(t, r, "lamps", endless(surefoot.Settings{"ray.patience": "5s"}))
	n.goesOn()
	r.Nodes[0].Absent.Store(true)
	r.Nodes[0].Kill()
	n.until("a wait", func(p *surefoot.Progress) bool { return strings.Contains(p.Waiting, "all are lost") })
	n.ended(results.Stopped, "cluster.lost", "worker.lost").scoresAtLeast(0) // so it has saved
}

func TestALongPauseIsNoTimeWithoutWorkers(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	const timeout = 3 * time.Second
	r := nodes(1)
	c, err := surefoot.NewConfig("lamps", surefoot.Settings{
		"cluster":      "ray",
		"workers":      1,
		"steps":        600,
		"ppo.batch":    200,
		"ray.patience": timeout.String(),
	})
	if err != nil {
		t.Fatal(err)
	}
	pause := func(steps int64, _ results.Progress) {
		if steps < c.Steps {
			r.Nodes[0].Kill()
			time.Sleep(timeout)
		}
	}
	folder := filepath.Join(t.TempDir(), "run")
	launch(t, r, folder, func(ctx context.Context, o surefoot.Options) (surefoot.Result, error) {
		return surefoot.Train(train.WithMilestones(ctx, train.Milestones{Every: 200, Reached: pause}), c, o)
	}).ended(results.Finished, "worker.lost")
}

func TestOnFaultStopStopsAtALoss(t *testing.T) {
	t.Parallel()
	r := nodes(2)
	n := begin(t, r, "lamps", endless(surefoot.Settings{"guard.on_fault": "stop"}))
	n.goesOn()
	r.Nodes[0].Kill()
	n.ended(results.Stopped, "worker.lost")
}

// The slow worker needs two seconds for a tick. If each update waited for it, it would give a tick to each.
func TestASlowWorkerDoesNotHoldUpTheUpdates(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	r := nodes(3)
	r.Nodes[0].Settings = surefoot.Settings{"env.delay": 1.0}
	n := begin(t, r, "lamps", surefoot.Settings{"steps": 20000, "env.delay": 0.0002, "learning_rate": 0.003})
	<-n.done
	if len(n.Findings) > 0 { // if the run lasts for enough of its ticks
		n.ended(results.Finished, "worker.late")
	} else {
		n.ended(results.Finished)
	}
	if updates := float64(n.Steps / 200); n.Seconds > updates {
		t.Errorf("%v updates took %v seconds", updates, n.Seconds)
	}
	n.scoresAtLeast(9.5)
}

func TestARemoteFaultHasAReportThatReplaysHere(t *testing.T) {
	t.Parallel()
	settings := surefoot.Settings{"env.flaw": "nan", "steps": 20000, "learning_rate": 0.003}
	n := begin(t, nodes(2), "lamps", settings).ended(results.Finished, "obs.nonfinite")
	f := n.Findings[0]
	if !strings.HasPrefix(f.Node, "node-") || f.Step == nil || *f.Step != 7 || f.Report == "" {
		t.Fatalf("the finding is %+v", f)
	}
	mentions(t, f.Message, "lamp[2]", "It happened on node "+f.Node)
	replayed, _ := surefoot.Replay(t.Context(), n.folder+"/"+f.Report, surefoot.ReplayOptions{})
	if replayed.Replay == nil || !replayed.Replay.Met {
		t.Errorf("the replay gave %+v", replayed)
	}
}

func TestAStuckWorldCostsOnlyItsWorker(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	r := nodes(2)
	r.Nodes[1].Settings = surefoot.Settings{"env.flaw": "hang"}
	n := begin(t, r, "lamps", endless(surefoot.Settings{"guard.step_timeout": "1s"}))
	n.until("a second hang", func(p *surefoot.Progress) bool { return len(p.Findings) > 0 && p.Findings[0].Count > 1 })
	r.Nodes[1].Absent.Store(true)
	n.goesOn()
	mentions(t, n.ended(results.Interrupted, "env.hang").Findings[0].Message, "node-1", "(*lamps).Step")
}

func TestABadNodeIsNamedBeforeAnyWork(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		node *cluster.FakeNode
		says string
	}{
		"token":   {&cluster.FakeNode{Token: "guess"}, "does not have this run's token"},
		"version": {&cluster.FakeNode{Version: "v0.9"}, "it has Surefoot v0.9, and the learner has v1"},
		"world":   {&cluster.FakeNode{Settings: surefoot.Settings{"env.flaw": "unmade"}}, "there is no lamp oil"},
		"spaces":  {&cluster.FakeNode{Settings: surefoot.Settings{"env.lamps": 4}}, "other spaces"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := nodes(2)
			r.Nodes[1], c.node.Name = c.node, "node-1"
			n := begin(t, r, "lamps", nil)
			<-n.done
			if _, refused := errors.AsType[*surefoot.Refusal](n.err); !refused || n.Run != "" {
				t.Errorf("got %v, and run %q; want a refusal and none", n.err, n.Run)
			}
			mentions(t, n.err, "cannot start on node node-", c.says)
		})
	}
}

func TestABadNodeThatJoinsLaterIsOnlyWarnedOf(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	r := nodes(2)
	r.Nodes[1].Version = "v0.9"
	r.Nodes[1].Absent.Store(true)
	n := begin(t, r, "lamps", endless(surefoot.Settings{"workers": 0, "worlds": 2}))
	n.goesOn()
	r.Nodes[1].Absent.Store(false)
	n.finds("worker.refused")
	n.goesOn()
	n.ended(results.Interrupted, "worker.refused")
}

func TestANodeThatJoinsAndCannotCallIsWarnedOf(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	rude, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = rude.Close() }()
	go func() {
		for conn, err := rude.Accept(); err == nil; conn, err = rude.Accept() {
			_ = conn.Close()
		}
	}()
	r := nodes(2)
	r.Nodes[1].Address = rude.Addr().String()
	r.Nodes[1].Absent.Store(true)
	n := begin(t, r, "lamps", endless(surefoot.Settings{"workers": 0, "worlds": 2}))
	n.goesOn()
	r.Nodes[1].Absent.Store(false)
	n.finds("worker.refused")
	mentions(t, n.ended(results.Interrupted, "worker.refused").Findings[0].Message, "node-1", "cannot talk to the learner")
}

func TestAClusterWithNoRoomIsRefused(t *testing.T) {
	t.Parallel()
	r := nodes(1)
	r.Nodes[0].Absent.Store(true)
	n := begin(t, r, "lamps", surefoot.Settings{"ray.patience": "1s"})
	<-n.done
	mentions(t, n.err, "there has been no worker for 1s", "it is a small one")
}
