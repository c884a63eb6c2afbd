package tests

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// fewUpdates has DQN take 32 gradient steps.
var fewUpdates = []string{"algo=dqn", "dqn.burn_in=200", "dqn.learn_every=12", "dqn.batch=32"}

func trainGoals(t *testing.T, world string, settings ...string) result {
	t.Helper()
	return train(t, "goals.py:"+world, slices.Concat(fewUpdates, settings)...)
}

func TestHindsightLearnsWhatChanceSeldomFinds(t *testing.T) {
	t.Parallel()
	run := train(t, "goals.py:Bits", "algo=dqn", "steps=24000", "worlds=16", "net.hidden=[128]", "learning_rate=0.005")
	mentions(t, run.finished().output, "Using hindsight replay", `"hindsight":true`)
	run.eval("workers=1").scoresAtLeast(-7) // the best is about -5, and chance gets -12
	start(t, "resume", run.Run, "--steps", "24100", "overlap=true").wait().finished()
}

func TestHindsightGetsTheSameRewardsByEveryRoute(t *testing.T) {
	t.Parallel()
	want := trainGoals(t, "Bits").finished().weights()
	for _, alike := range [][]string{{"Bits", "workers=2", "threads=2"}, {"OneAtATime"}, {"halved"}} {
		if trainGoals(t, alike[0], alike[1:]...).finished().weights() != want {
			t.Errorf("%v trains to other weights", alike)
		}
	}
	if trainGoals(t, "Bits", "hindsight=off").finished().weights() == want {
		t.Error("hindsight=off changes nothing")
	}
	if trainGoals(t, "EffortInStep").finished().weights() != trainGoals(t, "EffortFromInfo").finished().weights() {
		t.Error("a cost of effort counts differently when it comes from info")
	}
}

func TestARunThatCannotHaveHindsightIsTold(t *testing.T) {
	t.Parallel()
	mentions(t, trainGoals(t, "Tenfold").finished("hindsight.unused").output, "Training goes on without it")
	mentions(t, train(t, "cartpole", "algo=dqn", "hindsight=on").ended(2).Error, "not one of Gymnasium's goal worlds")
	mentions(t, train(t, "goals.py:Bits").finished().output, "try --algo dqn")
}

func TestEachObstacleToHindsightIsNamed(t *testing.T) {
	testutil.Slow(t)
	t.Parallel()
	for phrase, line := range map[string][]string{
		"no compute_reward":         {"Mute"},
		"gives the same whether":    {"FromState"},
		"depends on info":           {"ScaledByInfo"},
		"a step paid -10":           {"Tenfold"},
		"wrapper changes the goals": {"inverted"},
		"vector environment":        {"vector"},
		"action_repeat":             {"Bits", "action_repeat=2"},
	} {
		r := trainGoals(t, line[0], append(line[1:], "hindsight=on")...).ended(2)
		mentions(t, r.Error, "hindsight replay cannot be used", phrase)
	}
}

func TestAFailureOfComputeRewardCostsOneBatchItsHindsight(t *testing.T) {
	t.Parallel()
	mentions(t, trainGoals(t, "Ailing", "env.how=nan").ended(0, "reward.nonfinite").output, "Training goes on")
}

func TestComputeRewardMayCrashButNotKeepFailing(t *testing.T) {
	testutil.Slow(t)
	t.Parallel()
	trainGoals(t, "Ailing", "env.how=exit").ended(0, "env.crash")
	stopped := trainGoals(t, "Ailing", "env.how=raise", "env.forever=true").ended(3, "env.error", "env.error")
	mentions(t, stopped.output, "compute_reward raised ValueError: out of order", "10 batches in a row")
}

func TestThePuckIsPushedHome(t *testing.T) {
	testutil.Slow(t)
	example := filepath.Join("..", "..", "examples", "push_puck.py") + ":PushPuck"
	out := filepath.Join(t.TempDir(), "run")
	start(t, "train", example, "--algo", "sac", "--steps", "2e4", "--out", out).wait().finished().eval().scoresAtLeast(-10)
}
