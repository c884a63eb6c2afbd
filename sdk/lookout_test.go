package sdk_test

import (
	"path/filepath"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestAGamesPlayerIsRecordedAndClonedThroughSets(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	game := `exec:"` + compileC(t, "lookout") + `"`
	folder := t.TempDir()
	o := surefoot.RecordOptions{By: "game", Episodes: 200, Out: filepath.Join(folder, "play.sfrec")}
	neutral, err := surefoot.Record(t.Context(), configure(t, game, nil), o)
	wantFindings(t, neutral)
	if err != nil {
		t.Fatal(err)
	}
	settings := surefoot.Settings{"imitate.epochs": 40, "learning_rate": 5e-3, "threads": 1}
	out := filepath.Join(folder, "clone")
	clone, err := surefoot.Imitate(t.Context(), []string{o.Out}, settings, surefoot.Options{Out: out})
	if err == nil {
		clone, err = surefoot.Evaluate(t.Context(), clone.Run, surefoot.EvalOptions{})
	}
	if err != nil || *clone.MeanReturn < *neutral.MeanReturn/8 {
		t.Fatalf("the clone gives %v, and scores %v; the neutral action scores %v",
			err, *clone.MeanReturn, *neutral.MeanReturn)
	}

	for setting, want := range map[string]string{
		"env.mute":  "did not say which action its player took",
		"env.ships": "ships.count is 5, but the set has room for 4",
	} {
		_, err := surefoot.Record(t.Context(), configure(t, game, surefoot.Settings{setting: 5, "guard.on_fault": "stop"}), o)
		if err == nil {
			t.Fatalf("%s is no fault", setting)
		}
		mentions(t, err.Error(), "agent lookout", want)
	}
}
