package tests

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestPythonTeamsAreToldInManyWays(t *testing.T) {
	t.Parallel()
	const opposed = " opponent=random"
	want := train(t, "teams.py:Raid", "env.told=rosters", "opponent=random").finished()
	want.eval().lives(1, 2)
	trainAlike(t, want,
		"teams.py:Parallel env.told=by_id"+opposed,
		"teams.py:Raid env.told=info env.as_one=true critic.team=on"+opposed,
		"teams.py:Raid env.told=scores teams.a=red_* teams.b=blue_*"+opposed)
}

func TestPythonLateRewardsNeedNoTeams(t *testing.T) {
	t.Parallel()
	train(t, "teams.py:Parallel", "steps=1000").finished().eval().lives(1, 2)
	train(t, "teams.py:Turns", "steps=200").finished().lives(2, 1.5)
}

func TestPythonStateIsFetchedOnlyIfItCanBeUsed(t *testing.T) {
	t.Parallel()
	each(t, map[string]string{
		"a sound one":       "sound",
		"not implemented":   "absent",
		"too large":         "huge",
		"an image":          "picture",
		"turned off":        "nan critic.state=false",
		"read by no critic": "nan algo=dqn",
	}, func(t *testing.T, settings string) {
		train(t, "teams.py:Watched", strings.Fields("steps=100 env.state="+settings)...).finished()
	})
	misfit := train(t, "teams.py:Watched", "steps=100", "env.state=long").finished("state.unusable")
	misfit.eval()
	r := train(t, "teams.py:Watched", "env.state=nan", "guard.on_fault=stop").ended(3, "obs.nonfinite")
	mentions(t, r.Findings[0].Message, "state[1] is NaN", "critic.state=false")
	start(t, "replay", filepath.Join(r.Run, r.Findings[0].Report)).wait().ended(3, "obs.nonfinite")
}
