package api_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil/beacon"
	"github.com/surefoot-rl/surefoot/internal/train"
)

var overlapped = surefoot.Settings{
	"overlap": true, "worlds": 4, "ppo.batch": 100, "ppo.minibatch": 50, "ppo.epochs": 2, "net.hidden": "8",
	"learning_rate": 0.01, "steps": 600, "eval.keep": "last",
}

// actionsIn trains in one world, and gives the actions that it was sent.
func actionsIn(t *testing.T, settings surefoot.Settings) (actions []float32) {
	w := &beacon.World{Agents: 1}
	w.Spy = func(_ int, _ []float32, _ []bool, action []float32) error {
		actions = append(actions, action[0])
		return nil
	}
	world := register(t.Name(), func() env.Env { return w })
	trained(t, world, with(with(overlapped, surefoot.Settings{"worlds": 1, "steps": 300}), settings))
	return actions
}

func TestOverlapLagsByExactlyOneUpdate(t *testing.T) {
	t.Parallel()
	still := actionsIn(t, surefoot.Settings{"learning_rate": 0})
	lagged, prompt := actionsIn(t, nil), actionsIn(t, surefoot.Settings{"overlap": false})
	same := func(actions []float32, batch int) bool {
		return slices.Equal(actions[100*batch:][:100], still[100*batch:][:100])
	}
	if !same(prompt, 0) || same(prompt, 1) {
		t.Error("without overlap, the first update does not act in the second batch")
	}
	if !same(lagged, 0) || !same(lagged, 1) || same(lagged, 2) {
		t.Error("with overlap, the first update does not wait just until the third batch")
	}
}

// An interrupt in a slow batch does not wait for it. By then the update beside that batch has been made.
func TestOverlapResumesFromTheMiddleOfABatch(t *testing.T) {
	t.Parallel()
	unbroken := trained(t, "cartpole", overlapped)
	var calls atomic.Int64
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	world := withTripwire("cartpole", t.Name(), func() {
		switch calls.Add(1) {
		case 150:
			time.Sleep(250 * time.Millisecond)
		case 210:
			interrupt()
			time.Sleep(500 * time.Millisecond)
		}
	})
	r, err := surefoot.Train(ctx, configure(t, world, with(overlapped, surefoot.Settings{"threads": 1})), newRun(t))
	if !errors.Is(err, context.Canceled) || r.SavedSteps == nil || *r.SavedSteps != 200 {
		t.Fatalf("the interrupted run gives %+v, %v", r, err)
	}
	if resumed(t, r.Run, surefoot.Settings{"threads": 3}); !samePolicyFile(t, r.Run, unbroken.Run) {
		t.Error("the weights differ from an unbroken run's")
	}
}

func TestOverlapDoesNotDependOnTiming(t *testing.T) {
	t.Parallel()
	settings := with(overlapped, surefoot.Settings{"env.late": true, "env.nan": true, "threads": 1})
	settings["eval.every"], settings["eval.episodes"] = 300, 3
	steady := trained(t, "beacon", settings)
	jittery := withTripwire("beacon", t.Name(), func() { time.Sleep(rand.N(300 * time.Microsecond)) })
	r := trained(t, jittery, with(settings, surefoot.Settings{"threads": 3}))
	if !samePolicyFile(t, r.Run, steady.Run) {
		t.Error("the weights differ")
	}
	if len(r.Groups) != 2 || !slices.Contains(codes(r), "reward.nonfinite") {
		t.Errorf("it has %d groups and finds %v", len(r.Groups), codes(r))
	}
}

func TestOverlapMayBeTurnedOffWithABatchWaiting(t *testing.T) {
	t.Parallel()
	steps := func(run string) int { return len(metricValues(t, run, "policy_loss", 0)) }
	r, err := surefoot.Train(train.PauseAt(t.Context(), 100), configure(t, "cartpole", overlapped), newRun(t))
	if !errors.Is(err, train.ErrPaused) || steps(r.Run) != 0 {
		t.Fatalf("the paused run gives %v, after %d updates", err, steps(r.Run))
	}
	resumed(t, r.Run, surefoot.Settings{"overlap": false})
	if prompt := trained(t, "cartpole", with(overlapped, surefoot.Settings{"overlap": false})); !slices.Equal(
		policies(t, r.Run)[0].Params.Data, policies(t, prompt.Run)[0].Params.Data) {
		t.Error("the waiting batch was not learned from before the next was collected")
	}
}

func TestOverlapStopsForAFaultOfTheLearnerOrOfAWorld(t *testing.T) {
	t.Parallel()
	stopping := with(overlapped, surefoot.Settings{"guard.on_fault": "stop", "steps": 3000})
	r, err := attempt(t, "beacon", with(stopping, surefoot.Settings{"env.nan": true}))
	expect(t, err, "reward.nonfinite")
	meetsAgain(t, r)

	r, err = attempt(t, lavish, with(stopping, surefoot.Settings{"normalize.rewards": false}))
	expect(t, err, "learner.nonfinite")
	if r.Steps != 100 || len(policies(t, r.Run)) != 1 {
		t.Errorf("it is saved at step %d", r.Steps)
	}
}

// lavish pays more than the square of a float32 can hold.
var lavish = withLever("lavish", func(float64, *rand.Rand) float64 { return 1e29 })
