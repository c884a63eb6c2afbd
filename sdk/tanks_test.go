package sdk_test

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestTheTanksExampleIsTheBuiltInGame(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	example := `exec:"` + compile(t, "c++", "tanks", append(slices.Clone(cpp17), "../examples/tanks/train.cpp")...) + `"`

	// With so long a range, even untrained tanks destroy each other.
	settings := surefoot.Settings{
		"worlds": 1, "opponent": "self", "parameters.gun_range": 2000, "parameters.respawn_steps.integers": []int{1, 60},
	}
	inGo := train(t, "tanks", settings)
	c := configure(t, "tanks", settings) // for its tuned settings
	c.Environment, c.Env = example, nil
	inCPP, err := surefoot.Train(t.Context(), c, surefoot.Options{Out: filepath.Join(t.TempDir(), "run")})
	if err != nil {
		t.Fatal(err)
	}
	wantFindings(t, inCPP)
	if inCPP.Counts["destroyed"] < 100 || !maps.Equal(inCPP.Counts, inGo.Counts) || *inCPP.MeanReturn != *inGo.MeanReturn {
		t.Errorf("in C++ the return was %v with %v, and built in %v with %v",
			*inCPP.MeanReturn, inCPP.Counts, *inGo.MeanReturn, inGo.Counts)
	}

	inPairs := func(run string, settings surefoot.Settings) surefoot.GroupResult {
		settings["opponent"], settings["parameters.gun_range"] = "random", 2000
		return score(t, run, settings).Groups["default"]
	}
	here := inPairs(inGo.Run, surefoot.Settings{"environment": example + " 2"})
	there := inPairs(inCPP.Run, surefoot.Settings{"environment": "tanks", "env.team_size": 2})
	if !reflect.DeepEqual(here, there) || here.Wins+here.Draws+here.Losses != 5 {
		t.Errorf("each in the other's game, the policies scored %+v and %+v", here, there)
	}
}
