package traffic_test

import (
	"path/filepath"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/envs/traffic"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestTrainedCarsBeatEveryConstantSpeed(t *testing.T) {
	testutil.Heavy(t)
	c, err := surefoot.NewConfig("traffic", surefoot.Settings{"steps": 150_000, "seed": 1, "threads": 1})
	if err != nil {
		t.Fatal(err)
	}
	run := filepath.Join(t.TempDir(), "run")
	trained, err := surefoot.Train(t.Context(), c, surefoot.Options{Out: run})
	if err != nil || len(trained.Findings) > 0 {
		t.Fatalf("training gave %v, and the findings %v", err, trained.Findings)
	}
	scored, err := surefoot.Evaluate(t.Context(), run, surefoot.EvalOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if got, baseline := *scored.MeanReturn, traffic.BestCruise(t); got < baseline+0.15 {
		t.Errorf("trained cars return %.3f, and the best constant speed %.3f", got, baseline)
	}
}
