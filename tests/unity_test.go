package tests

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

// unityBuild names the tests' own program, which plays the games of unity_games_test.go.
func unityBuild(t *testing.T) string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return "unity:" + self
}

// whole is all that the command printed as JSON.
func (r result) whole() (whole results.Result) {
	r.t.Helper()
	if err := json.Unmarshal(r.rawJSON, &whole); err != nil {
		r.t.Fatal(err)
	}
	return whole
}

func TestUnityCopiesLearnWithLateBehavioursLessonsAndStatistics(t *testing.T) {
	t.Parallel()
	r := train(t, unityBuild(t), "steps=2400", "--set", "groups.Late Visitor.learning_rate=0.03",
		"parameters.level={lessons=[1,2,3],advance_at=0.6}").finished()
	whole := r.whole()
	if level := whole.Parameters["level"]; level.Lesson != 3 || whole.World["Quiz/Level"] != 3 {
		t.Errorf("the run is in lesson %d, and the game in %v", level.Lesson, whole.World["Quiz/Level"])
	}
	if whole.World["Quiz/Pupils"] != 8 || whole.World["Quiz/Bells"] < 2 {
		t.Errorf("the statistics are %v", whole.World)
	}
	if resumed := start(t, "resume", r.Run, "--steps", "4000").wait().finished(); resumed.Steps < 4000 {
		t.Errorf("the resumed run has %d steps", resumed.Steps)
	}
	groups := r.eval("--episodes", "200").Groups
	if groups["Pupil"].MeanReturn < 0.9 || groups["Late Visitor"].MeanReturn < 0.9 {
		t.Errorf("the groups scored %+v", groups)
	}
	start(t, "check", unityBuild(t)).wait().finished()
}

func TestAUnityAgentLearnsFromWhatItsGroupGetsAfterItHasLeft(t *testing.T) {
	t.Parallel()
	r := train(t, unityBuild(t), unityArgs("--game", "dungeon"), "worlds=1", "steps=3000").finished()
	groups := r.eval("--noise", "0").Groups
	if hero := groups["Hero"].MeanReturn; hero < 0.79 || hero > 0.81 || groups["Guard"].MeanReturn != 1 {
		t.Errorf("the groups scored %+v; want 0.8 and 1", groups)
	}
	// Its critics saw the team, with no setting.
	start(t, "resume", r.Run, "--steps", "3200", "critic.team=off").wait().finished("critic.changed", "critic.changed")
}

func TestUnityTeamsPlayThemselvesInManyArenas(t *testing.T) {
	t.Parallel()
	r := train(t, unityBuild(t), unityArgs("--game", "duel"), "worlds=1", "steps=6000", "opponent=self",
		"self_play.latest=0", "self_play.random=0", "self_play.pool=2", "ppo.entropy=0.01").finished()
	if matches := r.whole().SelfPlay.Matches; matches < 500 {
		t.Errorf("%d matches were rated", matches)
	}
	for _, seat := range []string{"first", "second"} {
		games := r.eval("--episodes", "400", "opponent=random", "seat="+seat).whole().Groups["Striker"].Games
		if games == nil || games.Matches < 90 || games.Matches > 110 || games.WinRate < 0.8 {
			t.Errorf("in the %s seat against random players: %+v", seat, games)
		}
	}
	// Only one side's lives are among the six that count.
	alone := r.eval("--episodes", "6", "--noise", "100", "opponent=")
	if games := alone.whole().Groups["Striker"].Games; games != nil {
		t.Errorf("a policy that played both sides has the score %+v", games)
	}
	oneSided := train(t, unityBuild(t), "worlds=1", "steps=1e6", "opponent=self", "ppo.batch=1e4").ended(2)
	mentions(t, oneSided.Error, "two sides", "Team Id")
}

func TestAUnityBuildsFaultsAreContained(t *testing.T) {
	t.Parallel()
	each(t, map[string][]string{
		"crash": {"env.crash", "exited with status 9", "Caught fatal signal"},
		"hang":  {"env.hang", "had not called"},
		"nan":   {"obs.nonfinite", "Pupil_team0_0", "VectorSensor[1]"},
	}, func(t *testing.T, want []string) {
		how := filepath.Base(t.Name())
		settings := []string{unityArgs("--fail", how, "--once", filepath.Join(t.TempDir(), "failed")), "worlds=1"}
		if how == "hang" {
			settings = append(settings, "guard.step_timeout=8s")
		}
		mentions(t, train(t, unityBuild(t), settings...).finished(want[0]).Findings[0].Message, want[1:]...)
	})
}

func TestAFolderOfUnityDemonstrationsIsImitated(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for answer, name := range []string{"Pupil.demo", "Pupil_0.demo", "Pupil_1.demo"} {
		var records []unitygame.Agent
		var actions [][]float32
		for range 40 {
			seen := make([]float32, 3)
			seen[answer] = 1
			asked := unitygame.Agent{Behaviour: pupil, Sensors: unitygame.Vector(seen...)}
			ended := unitygame.Agent{Behaviour: pupil, Sensors: unitygame.Vector(0, 0, 0), Done: true, Reward: 1}
			records = append(records, asked, ended)
			actions = append(actions, []float32{0}, []float32{float32(answer)})
		}
		for file, data := range map[string][]byte{name: unitygame.Demo(records, actions), name + ".meta": nil} {
			if err := os.WriteFile(filepath.Join(folder, file), data, 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	clone := start(t, "imitate", folder, "--out", filepath.Join(t.TempDir(), "run"), "imitate.epochs=100",
		"net.hidden=[16]", "learning_rate=0.02").wait().finished()
	clone.eval("--env", unityBuild(t), "--noise", "0").scoresAtLeast(1)
}
