package api_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func messages(r surefoot.Result, code string) error {
	var all []error
	for _, f := range r.Findings {
		if f.Code == code {
			all = append(all, &f)
		}
	}
	return errors.Join(all...)
}

// spiked is echo, with one observation that is finite but far too large to learn from.
var spiked = rules{start: anyState, step: echo, alter: func(p *puzzle, obs []float32, _ []bool) {
	if p.total == 1506 {
		obs[1] = 1e30
	}
}}

var unguarded = surefoot.Settings{
	"worlds": 1, "threads": 1, "steps": 12_000, "normalize.observations": false,
	"net.activation": "relu", "net.hidden": []int{16}, "learning_rate": 0.01, "ppo.batch": 200, "dqn.prioritised": true,
	"pqn.batch": 200,
}

func TestABadSampleInARecordingIsNamedByItsEpisode(t *testing.T) {
	world := spiked.register("spiked-and-recorded")
	file, _ := record(t, world, surefoot.Settings{"worlds": 1}, surefoot.RecordOptions{By: "random", Episodes: 160})
	_, err := tryImitating(t, surefoot.Settings{
		"normalize.observations": false, "net.activation": "relu", "net.hidden": []int{16},
		"imitate.held_out": 0, "imitate.epochs": 5, "guard.on_fault": "stop",
	}, file)
	expect(t, err, "fault learner.nonfinite", "The sample: life 151 of the recording, decision 7.")
}

func TestOneBadSampleIsNamedAndCostsOneUpdate(t *testing.T) {
	world := spiked.register("spiked")
	for algo, sample := range map[string]string{
		"ppo": "world 0, decision ",
		"a2c": "world 0, decision 7 of its life",
		"pqn": "world 0, decision ",
		"dqn": "will not be drawn again",
	} {
		// With layer norm, the overflow would be in acting.
		settings := with(unguarded, surefoot.Settings{"algo": algo, "net.layer_norm": false})
		result := trained(t, world, settings)
		expect(t, messages(result, "learner.nonfinite"), "fault", "first passed 1e+09 in the input to layer 1", sample,
			"lamp[1], at 1e+30", "skipped", "normalize.observations=true")
		i := slices.IndexFunc(result.Findings, func(f surefoot.Finding) bool { return f.Code == "learner.nonfinite" })
		maxCount := int64(1)
		if algo == "dqn" { // in its buffer, the observation also ends the n-step transitions before it
			maxCount = 4
		}
		if i < 0 || result.Findings[i].Count > maxCount || meanReturn(t, result.Run) != 10 {
			t.Errorf("%s: got %+v", algo, result)
		}

		result, err := attempt(t, world, with(settings, surefoot.Settings{"guard.on_fault": "stop"}))
		expect(t, err, "fault learner.nonfinite", "the weights as they were")
		if result.Status != "stopped" || result.Steps > 1700 {
			t.Errorf("%s: under stop, got %+v", algo, result)
		}
		policies(t, result.Run)
	}
}

func TestAFailureThatPersistsGoesBackAndThenStopsWithGoodWeights(t *testing.T) {
	testutil.Heavy(t)
	// From some step on, no gradient is finite.
	world := rules{start: anyState, step: echo, alter: func(p *puzzle, obs []float32, _ []bool) {
		if p.total > 9000 {
			obs[p.state] = 1e30
		}
	}}.register("swamped")
	for _, algo := range []string{"ppo", "a2c", "dqn"} {
		result, err := attempt(t, world, with(unguarded, surefoot.Settings{
			"algo": algo, "ppo.batch": 10, "ppo.epochs": 2, "dqn.buffer": 100, "dqn.learn_every": 8,
			"gamma": 0.5, // so small a buffer cannot average out the episodes' ends
		}))
		expect(t, err, "Going back 3 times did not help")
		expect(t, messages(result, "learner.nonfinite"), "was skipped", "3 updates in a row, so training went back")
		if err == nil || strings.Contains(err.Error(), "from step 0.") || meanReturn(t, result.Run) != 10 {
			t.Errorf("%s: it did not keep what it had learned, and scores %v: %v", algo, meanReturn(t, result.Run), err)
		}
	}
}

func TestWeightsThatExplodeAreGivenUpAlikeOnAnyRoute(t *testing.T) {
	testutil.Heavy(t)
	deep := surefoot.Settings{
		"algo": "a2c", "learning_rate": 10, "schedule": "constant", "net.activation": "relu",
		"net.hidden": slices.Repeat([]int{64}, 10), "steps": 1024,
	}
	weights := func(r surefoot.Result) []float32 { return policies(t, r.Run)[0].Params.Data }
	first := weights(trained(t, "cartpole", with(deep, surefoot.Settings{"learning_rate": 0})))
	unbroken := trained(t, "cartpole", with(deep, surefoot.Settings{"steps": 896}))
	broken := trained(t, "cartpole", with(deep, surefoot.Settings{"steps": 384}))
	expect(t, messages(unbroken, "learner.nonfinite"),
		"went back to the last good weights, from step 0", "lower learning_rate from 10")
	if _, err := tryResuming(t, broken.Run, surefoot.Settings{"steps": 896}); err != nil ||
		!samePolicyFile(t, broken.Run, unbroken.Run) {
		t.Errorf("a resumed run has other weights than an unbroken one, or failed with %v", err)
	}

	for _, onFault := range []string{"contain", "stop"} {
		result, err := attempt(t, "cartpole", with(deep, surefoot.Settings{"steps": 10_000, "guard.on_fault": onFault}))
		expect(t, err, "saved with the last good weights")
		if !slices.Equal(weights(result), first) {
			t.Errorf("under %s, the run was saved with weights that had exploded", onFault)
		}
		result, err = tryResuming(t, result.Run, surefoot.Settings{"learning_rate": 1e-4})
		if err != nil || messages(result, "learner.nonfinite") != nil {
			t.Errorf("with a lower rate, resuming gives %+v, %v", result, err)
		}
	}
}

func TestAScaleOfValuesThatOverflowsIsNeverSaved(t *testing.T) {
	testutil.Heavy(t)
	wage := func(*puzzle, int) (float64, env.Ending) { return 1, env.Truncated }
	world := rules{start: anyState, step: wage}.register("treadmill")
	result, _ := attempt(t, world, surefoot.Settings{
		"algo": "a2c", "learning_rate": 10, "schedule": "constant",
		"ppo.batch": 1024, "threads": 1, "steps": 200_000,
	})
	expect(t, messages(result, "learner.nonfinite"), "fed on its own estimates")
	if _, err := tryResuming(t, result.Run, nil); err != nil {
		t.Error(err)
	}
}
