package tests

import (
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/ordeal"
	"github.com/surefoot-rl/surefoot/internal/testkit"
)

func ordealSetup(t *testing.T) *ordeal.Setup {
	return &ordeal.Setup{Program: program, Folder: t.TempDir(), Seed: 1, Log: t.Output()}
}

func TestKilledRunsResumeToAnUnbrokenRunsWeights(t *testing.T) {
	t.Parallel()
	if err := ordealSetup(t).Kill(30, 6000); err != nil {
		t.Error(err)
	}
}

func TestASoakedRunKeepsLearningAndStaysLevel(t *testing.T) {
	t.Parallel()
	err := ordealSetup(t).Soak(ordeal.Soak{
		Python: testkit.Python(t), Eras: 3, EraSteps: 15_000, Timeout: time.Second,
		LivesPerBlow: ordeal.Blows{NaN: 500, Error: 2000, Hang: 2000, Kill: 2000},
	})
	if err != nil {
		t.Error(err)
	}
}
