package tests

import (
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/chaos"
)

func chaosSetup(t *testing.T) *chaos.Setup {
	return &chaos.Setup{Program: program, Folder: t.TempDir(), Seed: 1, Log: t.Output()}
}

func TestKilledRunsResumeToAnUnbrokenRunsWeights(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	if err := chaosSetup(t).Kill(30, 6000); err != nil {
		t.Error(err)
	}
}

func TestASoakedRunKeepsLearningAndLeaksNothing(t *testing.T) {
	t.Parallel()
	err := chaosSetup(t).Soak(chaos.Soak{
		Python: testutil.Python(t), Eras: 3, EraSteps: 15_000, Timeout: time.Second,
		LivesPerFault: chaos.InjectedFaults{NaN: 500, Error: 2000, Hang: 2000, Kill: 2000},
	})
	if err != nil {
		t.Error(err)
	}
}
