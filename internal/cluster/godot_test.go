package cluster_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestAKeyThatAGodotGameShowsOnAWorkerReachesThePolicy(t *testing.T) {
	t.Parallel()
	n := begin(t, nodes(2), "godot:"+testutil.GodotArena(t), surefoot.Settings{
		"godot.engine": testutil.Godot(t), "env.spare": "debug", "worlds": 2, "steps": 2000,
	})
	policies, err := model.ReadFile(filepath.Join(n.ended(results.Finished, "obs.shape").folder, model.FileName))
	if err != nil {
		t.Fatal(err)
	}
	if ignored := policies[0].Design.Ignored; !slices.Equal(ignored, []string{"debug"}) {
		t.Errorf("the policy ignores %q", ignored)
	}
}
