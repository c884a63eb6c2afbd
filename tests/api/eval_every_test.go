package api_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// evalReturns gives a run's evaluations, by step.
func evalReturns(t *testing.T, run string) map[int64]float64 {
	t.Helper()
	returns := map[int64]float64{}
	for _, line := range metricsOf(t, run) {
		for _, metrics := range line.Groups {
			if mean, ok := metrics["eval_return"]; ok {
				returns[line.Steps] = mean
			}
		}
	}
	return returns
}

func TestEvaluatingDuringTrainingChangesNothingAndKeepsTheBest(t *testing.T) {
	testutil.Heavy(t)
	for i, c := range []struct {
		world    string
		settings surefoot.Settings
	}{
		{"cartpole", surefoot.Settings{"ppo.batch": 500}},
		{"pendulum", surefoot.Settings{"algo": "sac", "sac.learn_every": 100}},
		{"traffic", surefoot.Settings{"ppo.batch": 500, "net.memory": 4}},
		{"bao", surefoot.Settings{"ppo.batch": 500, "opponent": "self", "eval.opponent": "random"}},
		{"flight", surefoot.Settings{"ppo.batch": 500, "env.agents": 7, "env.life_steps": 50}},
	} {
		t.Run(fmt.Sprint(c.world, i), func(t *testing.T) {
			t.Parallel()
			maps.Copy(c.settings, surefoot.Settings{"steps": 4500, "worlds": 4, "net.hidden": "16", "threads": 1})
			plain := trained(t, c.world, c.settings)
			maps.Copy(c.settings, surefoot.Settings{"eval.every": 1000, "eval.episodes": 5})
			evaluated := trained(t, c.world, c.settings)
			if !samePolicyFile(t, plain.Run, evaluated.Run) {
				t.Error("evaluating changed the weights")
			}
			returns, e := evalReturns(t, evaluated.Run), evaluated.Evaluations
			best := slices.Max(slices.Collect(maps.Values(returns)))
			if len(returns) != 5 || e.BestReturn != best || returns[e.BestSteps] != best || e.Steps != evaluated.Steps {
				t.Fatalf("the metrics have %v, and the result %+v", returns, e)
			}
			against := surefoot.Settings{}
			if opponent := c.settings["eval.opponent"]; opponent != nil {
				against["opponent"] = opponent
			}
			bestFile := filepath.Join(evaluated.Run, rundir.BestFile)
			for path, want := range map[string]float64{evaluated.Run: e.MeanReturn, bestFile: e.BestReturn} {
				again, err := surefoot.Evaluate(t.Context(), path, surefoot.EvalOptions{Episodes: 5, Settings: against})
				if err != nil || *again.MeanReturn != want {
					t.Errorf("%s scores %v (%v), and in training %v", path, *again.MeanReturn, err, want)
				}
			}
		})
	}
}

func TestPausesChangeNeitherTheEvaluationsNorTheBest(t *testing.T) {
	settings := surefoot.Settings{
		"steps": 6000, "worlds": 4, "ppo.batch": 500, "eval.every": 1000,
		"eval.episodes": 4, "learning_rate": 0.05,
	}
	unbroken := trained(t, "cartpole", settings)
	run := filepath.Join(t.TempDir(), "run")
	c := configure(t, "cartpole", settings)
	_, err := surefoot.Train(train.PauseAt(t.Context(), 1700), c, surefoot.Options{Out: run})
	result, again := surefoot.Resume(train.PauseAt(t.Context(), 4000), run, nil, surefoot.Options{})
	paused := errors.Is(err, train.ErrPaused) && errors.Is(again, context.Canceled)
	if !paused || result.Steps != 4000 || result.Status != "interrupted" {
		t.Fatalf("the pauses gave %v and %v, at step %d", err, again, result.Steps)
	}
	if result, err = tryResuming(t, run, nil); err != nil || *result.Evaluations != *unbroken.Evaluations {
		t.Fatalf("%v: resumed %+v, unbroken %+v", err, result.Evaluations, unbroken.Evaluations)
	}
	sameBest := bytes.Equal(read(t, run, rundir.BestFile), read(t, unbroken.Run, rundir.BestFile))
	if !sameBest || !maps.Equal(evalReturns(t, run), evalReturns(t, unbroken.Run)) {
		t.Error("the evaluations differ")
	}
}

func TestARunFinishesAtItsTargetUntilThatIsLifted(t *testing.T) {
	world := rules{start: anyState, step: echo}.register(t.Name())
	result := trained(t, world, surefoot.Settings{"steps": 20_000, "ppo.batch": 512, "eval.every": 512, "eval.target": 10})
	e := result.Evaluations
	reached := e.Reached && e.MeanReturn == 10 && e.Steps == result.Steps
	if result.Status != "finished" || result.Steps > 10_000 || !reached {
		t.Fatalf("%+v, with %+v", result, e)
	}
	same, err := tryResuming(t, result.Run, nil)
	if err != nil || same.Steps != result.Steps || !same.Evaluations.Reached {
		t.Errorf("a resume went on to step %d: %v", same.Steps, err)
	}
	more, err := tryResuming(t, result.Run, surefoot.Settings{"eval.target": "none"})
	if err != nil || more.Steps < 20_000 || more.Evaluations.BestSteps != result.Steps {
		t.Errorf("with no target it reached step %d, with %+v: %v", more.Steps, more.Evaluations, err)
	}
}

func TestScoresOnOtherTermsAreNotCompared(t *testing.T) {
	first := trained(t, "cartpole", surefoot.Settings{"steps": 4000, "eval.every": 2000, "eval.episodes": 3})
	short, err := tryResuming(t, first.Run, surefoot.Settings{"max_episode_steps": 5})
	if err != nil || first.Evaluations.BestReturn <= 5 || short.Evaluations.BestReturn != 5 {
		t.Errorf("the best was %+v, and is %+v: %v", first.Evaluations, short.Evaluations, err)
	}
}

func TestAFaultInAnEvaluationIsToldOnceAndApart(t *testing.T) {
	var made atomic.Int32
	world := register(t.Name(), func() env.Env {
		evaluated := made.Add(1) > 1
		return env.OneAgent(&puzzle{rules: rules{step: echo, alter: func(p *puzzle, obs []float32, _ []bool) {
			if evaluated && p.total == 3 && p.age > 0 {
				obs[0] = float32(math.NaN())
			}
		}}})
	})
	settings := surefoot.Settings{"steps": 600, "worlds": 1, "ppo.batch": 200, "eval.every": 200, "eval.episodes": 3}
	result := trained(t, world, settings)
	if f := result.Findings; len(f) != 1 || f[0].Count != 1 || !strings.Contains(f[0].Message, "in an evaluation") {
		t.Errorf("findings: %+v", f)
	}
	made.Store(0)
	settings["guard.on_fault"] = "stop"
	if result, err := attempt(t, world, settings); err == nil || result.Steps != 200 || !found(result, "obs.nonfinite") {
		t.Errorf("%v at step %d, with %v", err, result.Steps, codes(result))
	}
}

func TestEvaluationsThatCannotBeMadeAreRefused(t *testing.T) {
	for phrase, c := range map[string]struct {
		world    string
		settings surefoot.Settings
	}{
		"it needs evaluations":    {"cartpole", surefoot.Settings{"eval.target": 1}},
		"a number, such as":       {"cartpole", surefoot.Settings{"eval.every": 1, "eval.target": "high"}},
		"no opponent named":       {"bao", surefoot.Settings{"eval.every": 1, "eval.opponent": "nobody"}},
		"has only one agent":      {"cartpole", surefoot.Settings{"eval.every": 1, "eval.opponent": "random"}},
		"needs worlds of its own": {"listen:127.0.0.1:0", surefoot.Settings{"eval.every": 1}},
	} {
		config, err := surefoot.NewConfig(c.world, c.settings)
		if err == nil {
			_, err = surefoot.Train(t.Context(), config, newRun(t))
		}
		if _, refused := errors.AsType[*surefoot.Refusal](err); !refused || !strings.Contains(err.Error(), phrase) {
			t.Errorf("wanted %q, got %v", phrase, err)
		}
	}
}

// The run in testdata has version 1 of status.json and best.safetensors.
// It had a fault, and its best policy is not its last.
func TestAStoredStatusAndBestPolicyStillOpen(t *testing.T) {
	sometimes(0, panics).register("often")
	run := filepath.Join(t.TempDir(), "run")
	if err := os.CopyFS(run, os.DirFS(filepath.Join("testdata", "v1-evaluated"))); err != nil {
		t.Fatal(err)
	}
	s := statusOf(t, run)
	g := s.Groups["default"]
	if s.Status != "finished" || s.Steps != 400 || g.Observations[2].Name != "lamp[2]" || len(g.Actions[0].Shares) != 3 {
		t.Errorf("the status reads as %+v", s)
	}
	if score := evaluate(t, filepath.Join(run, rundir.BestFile), nil).MeanReturn; *score != 10 {
		t.Errorf("the best policy scores %v", *score)
	}
	weights := func() []byte {
		best, err := model.Parse(read(t, run, rundir.BestFile))
		if err != nil {
			t.Fatal(err)
		}
		return best[0].MarshalWeights()
	}
	best := weights()
	r, err := tryResuming(t, run, surefoot.Settings{"steps": 600})
	if err != nil || r.Evaluations.Steps != 600 || r.Evaluations.BestSteps != 200 || !bytes.Equal(weights(), best) {
		t.Errorf("a resume did not keep the best policy: %+v, %v", r.Evaluations, err)
	}
	if f := statusOf(t, run).Findings; len(f) != 1 || f[0].Code != "env.error" || f[0].AtSteps != 167 {
		t.Errorf("a resume did not keep the fault: %+v", f)
	}
}
