package cluster_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/market"
)

func TestOnPolicyLearningHasNoLag(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]surefoot.Settings{
		"ppo": {}, "memory": {"net.memory": 8}, "a2c": {"algo": "a2c"},
		"overlap": {"overlap": true}, // whose own lag is no worker's
	} {
		t.Run(name, func(t *testing.T) {
			r := nodes(3)
			n := begin(t, r, "lamps", settings).ended(results.Finished)
			n.scoresAtLeast(9.5)
			lag := slices.Max(n.metric("max_lag"))
			if lag != 0 || slices.Max(n.metric("workers")) != 3 || slices.Max(n.metric("bytes_in")) == 0 {
				t.Errorf("the lag was %v, with workers %v", lag, n.metric("workers"))
			}
			if r.Running() {
				t.Error("the workers were left running")
			}
		})
	}
}

func TestLessonsReachTheWorkers(t *testing.T) {
	t.Parallel()
	n := begin(t, nodes(2), "lamps", surefoot.Settings{
		"steps": 8000, "parameters.pay.lessons": []int{1, 2, 3}, "parameters.pay.advance_at": []int{8, 16},
	}).ended(results.Finished)
	if history := n.Parameters["pay"].History; len(history) != 3 || history[1].Steps < 500 || *n.MeanReturn < 25 {
		t.Errorf("it ended with a return of %v, after the lessons %+v", *n.MeanReturn, history)
	}
}

func TestTheLearnerNamesWhyWorkersLearnNothing(t *testing.T) {
	t.Parallel()
	begin(t, nodes(2), "lamps", surefoot.Settings{"env.flaw": "stale"}).ended(results.Finished, "obs.stale")
}

func TestWorkersActOnPreparedImagesAndSendEachFrameOnce(t *testing.T) {
	t.Parallel()
	const steps, stackBytes = 2400, 4 * 7 * 9 * 3
	n := begin(t, nodes(2), "beacon", surefoot.Settings{
		"steps": steps, "image.stack": 4, "action_repeat": 2, "learning_rate": 0.002, "ppo.minibatch": 50,
	}).ended(results.Finished)
	n.scoresAtLeast(10)
	received := 0.0
	for _, bytes := range n.metric("bytes_in") {
		received += bytes
	}
	if received > 0.8*steps*stackBytes {
		t.Errorf("a step took %.0f bytes, and a stack has %d", received/steps, stackBytes)
	}
}

func TestOffPolicyLagIsBoundedAndReported(t *testing.T) {
	t.Parallel()
	dqn := surefoot.Settings{"algo": "dqn", "ray.lag": 300, "dqn.burn_in": 200, "learning_rate": 0.003}
	n := begin(t, nodes(2), "lamps", dqn).ended(results.Finished)
	n.scoresAtLeast(9.5)
	if lag := slices.Max(n.metric("max_lag")); lag == 0 || lag > 300 {
		t.Errorf("the greatest lag was %v; want some, and at most 300", lag)
	}
	sac := surefoot.Settings{"algo": "sac", "ray.lag": 100, "steps": 600, "sac.burn_in": 100, "learning_rate": 0.001}
	n = begin(t, nodes(2), "pendulum", sac).ended(results.Finished)
	if lag := slices.Max(n.metric("max_lag")); lag == 0 || lag > 100 {
		t.Errorf("SAC's greatest lag was %v; want some, and at most 100", lag)
	}
}

// A first batch is played by the seed's own weights, so its episodes must be those of one machine.
func TestOneWorkerPlaysTheEpisodesOfOneMachine(t *testing.T) {
	t.Parallel()
	for _, environment := range []string{"cartpole", "traffic"} {
		settings := surefoot.Settings{"worlds": 4, "steps": 4000, "ppo.batch": 4000, "guard.on_fault": "stop"}
		remote := begin(t, nodes(1), environment, settings).ended(results.Finished)
		settings["cluster"] = "none"
		local := begin(t, nodes(1), environment, settings).ended(results.Finished)
		for name, want := range local.Groups {
			if got := remote.Groups[name]; got.Episodes != want.Episodes || remote.Steps != local.Steps || want.Episodes == 0 {
				t.Errorf("%s: the cluster had %d lives in %d steps, and one machine %d in %d",
					environment, got.Episodes, remote.Steps, want.Episodes, local.Steps)
			}
		}
	}
}

func TestWorkersSendWhatACentralCriticSees(t *testing.T) {
	t.Parallel()
	for _, shown := range []string{"state", "field", "mates"} {
		n := begin(t, nodes(2), "market", surefoot.Settings{
			"env.shown": shown, "gamma": 0, "steps": 9000, "learning_rate": 0.01, "net.hidden": "16", "ppo.batch": 250,
			"eval.keep": "last", // returns in this world are nearly all noise
		}).ended(results.Finished)
		calm := surefoot.EvalOptions{Episodes: 20, Settings: surefoot.Settings{"env.swing": 0}}
		if r, err := surefoot.Evaluate(t.Context(), n.folder, calm); err != nil || *r.MeanReturn < 0.97*market.Best {
			t.Errorf("with %s, the evaluation gave %v and %+v", shown, err, r.MeanReturn)
		}
	}
}

func TestAGroupMayFirstAppearOnAWorker(t *testing.T) {
	t.Parallel()
	n := begin(t, nodes(2), "latecomer", nil).ended(results.Finished)
	for _, name := range []string{"early", "late"} {
		if g := n.Groups[name]; g.MeanReturn == nil || *g.MeanReturn < 0.9 {
			t.Errorf("group %s did not learn: %+v", name, g)
		}
	}
}

func TestOpponentsPlayOnTheWorkers(t *testing.T) {
	t.Parallel()
	settings := surefoot.Settings{"opponent": "self", "steps": 4000, "learning_rate": 0.001}
	first := begin(t, nodes(2), "bao", settings).ended(results.Finished)
	if s := first.SelfPlay; s.Matches == 0 || len(s.PastSelves) < 2 {
		t.Errorf("the workers' matches gave %+v", s)
	}
	settings["opponent"] = first.folder + "@0" // which must be carried
	second := begin(t, nodes(2), "bao", settings).ended(results.Finished)
	for _, n := range []*run{first, second} {
		// Were both sides' lives learned from, they would cancel, and the games would be half as many.
		if g := n.Groups["default"]; g.Episodes == 0 || *g.MeanLength*float64(g.Episodes) > float64(n.Steps) {
			t.Errorf("the games went %+v", g)
		}
	}
}

func TestARunMovesBetweenAClusterAndOneMachine(t *testing.T) {
	t.Parallel()
	n := begin(t, nodes(2), "lamps", surefoot.Settings{"steps": 2000}).ended(results.Finished)
	for i, changes := range []surefoot.Settings{{"cluster": "none"}, {"cluster": "ray", "workers": 3}} {
		changes["steps"] = 4000 + 2000*i
		n = launch(t, nodes(3), n.folder, func(ctx context.Context, o surefoot.Options) (surefoot.Result, error) {
			return surefoot.Resume(ctx, n.folder, changes, o)
		}).ended(results.Finished)
	}
	if workers := n.metric("workers"); workers[0] != 2 || !slices.Contains(workers, 0) || workers[len(workers)-1] != 3 {
		t.Errorf("the workers went %v; want 2, then none, then 3", workers)
	}
	n.scoresAtLeast(9.5)
}

const pythonWorld = `
import gymnasium as gym, numpy as np
from rules import prize
import rules

class Coin:
    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        print("made from", __file__, "and", rules.__file__, flush=True) if not hasattr(self, "told") else None
        self.told = True
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), prize(action), True, False, {"side": int(action)}
`

const pythonRules = `
import pathlib
PRIZE = float((pathlib.Path(__file__).parent.parent / "maps/prize").read_text())
def prize(action): return PRIZE * float(action)
`

func TestAPythonWorldIsCarriedWithItsNeighbours(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "my wörld")
	files := fstest.MapFS{
		"coin.py":      {Data: []byte(pythonWorld)},
		"lib/rules.py": {Data: []byte(pythonRules)},
		"maps/prize":   {Data: []byte("1")},
	}
	if err := os.CopyFS(folder, files); err != nil {
		t.Fatal(err)
	}
	in := func(name string) string { return filepath.Join(folder, name) }
	for name, carry := range map[string][]string{"whole": {}, "chosen": {in("lib/rules.py"), in("maps")}} {
		t.Run(name, func(t *testing.T) {
			r := nodes(2)
			r.Python = testutil.Python(t)
			settings := surefoot.Settings{"steps": 3000, "python.path": []string{in("lib")}, "ray.carry": carry}
			n := begin(t, r, in("coin.py:Coin"), settings).ended(results.Finished)
			if *n.MeanReturn < 0.9 || n.World["side"] < 0.5 {
				t.Errorf("the return is %v, and the world's numbers are %v", *n.MeanReturn, n.World)
			}
			logs, _ := filepath.Glob(filepath.Join(n.folder, "*.log"))
			if len(logs) == 0 {
				t.Fatal("nothing that the world printed is in the run")
			}
			printed, _ := os.ReadFile(logs[0])
			mentions(t, string(printed), "[node-0] made from", "[node-1] made from", filepath.Join("my wörld", "coin.py"))
			if strings.Contains(string(printed), " "+folder) {
				t.Errorf("a node used the learner's own files:\n%s", printed)
			}
		})
	}
}
