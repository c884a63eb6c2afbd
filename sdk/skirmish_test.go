package sdk_test

import (
	"errors"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func skirmish(t *testing.T, way string) string {
	return `exec:"` + compileC(t, "skirmish") + `" ` + way
}

func TestEveryWayOfPayingATankThatHasDiedTeachesTheSame(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	var first *model.Policy
	for _, way := range []string{"team", "number", "name", "patterns"} {
		settings := surefoot.Settings{"steps": 400, "ppo.batch": 100, "opponent": "self", "seat": "second"}
		if way == "patterns" {
			settings["teams.blue"], settings["teams.red"] = "blue_*", "red_*"
		}
		r := train(t, skirmish(t, way), settings)
		wantFindings(t, r)
		policies, err := model.ReadFile(filepath.Join(r.Run, model.FileName))
		if err != nil {
			t.Fatal(err)
		}
		if first == nil {
			first = policies[0]
		}
		if !slices.Equal(first.Params.Data, policies[0].Params.Data) || r.Counts["states"] == 0 {
			t.Errorf("paying by %s gave other weights than paying the team, or nobody asked for the state", way)
		}
		if fields := policies[0].Schema.World.Observation; len(fields) != 1 || fields[0].Name != "tank" {
			t.Errorf("the policy sees %+v", fields)
		}

		// Red's tanks have five lives between them, and the last of each is paid.
		r = score(t, r.Run, surefoot.Settings{"opponent": "random"})
		if g := r.Groups["default"]; g.Wins != 5 || math.Abs(*g.MeanReturn-0.6) > 1e-9 || r.Counts["states"] > 0 {
			t.Errorf("paid by %s, red won %d of 5 with a return of %v, and %v", way, g.Wins, *g.MeanReturn, r.Counts)
		}
		if way == "team" {
			blue := score(t, r.Run, surefoot.Settings{"opponent": "random", "seat": "first"}).Groups["default"]
			tied := score(t, r.Run, surefoot.Settings{"opponent": "random", "environment": skirmish(t, "tie")})
			if blue.Losses != 5 || tied.Groups["default"].Draws != 5 {
				t.Errorf("blue scored %+v, and a tie %+v", blue.Games, tied.Groups["default"].Games)
			}
		}
	}
}

func score(t *testing.T, run string, settings surefoot.Settings) surefoot.Result {
	t.Helper()
	r, err := surefoot.Evaluate(t.Context(), run, surefoot.EvalOptions{Episodes: 5, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	wantFindings(t, r)
	return r
}

func TestMistakesOfATeamGameAreNamed(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	for way, want := range map[string][]string{
		"stranger":   {"env.protocol", "agent red_1", `team "green"`, "blue, red"},
		"typo":       {"env.protocol", "step 6", `won by team "rde"`},
		"outcome":    {"env.protocol", "agent red_3", "surefoot_win"},
		"nan":        {"reward.nonfinite", "red"},
		"short":      {"obs.shape", "the state has 1 values", "clocks (2)"},
		"stateless":  {"env.protocol", "step 0", "surefoot_state"},
		"undeclared": {"env.protocol", "surefoot_declare_state"},
	} {
		c := configure(t, skirmish(t, way), surefoot.Settings{"guard.on_fault": "stop"})
		_, err := surefoot.Train(t.Context(), c, surefoot.Options{Out: filepath.Join(t.TempDir(), "run")})
		if fault, ok := errors.AsType[*surefoot.Finding](err); !ok || fault.Code != want[0] {
			t.Errorf("%s gave %v; want %s", way, err, want[0])
		} else {
			mentions(t, fault.Message, want[1:]...)
		}
	}
}
