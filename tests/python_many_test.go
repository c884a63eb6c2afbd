package tests

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
)

func (r result) hasGroups(names ...string) result {
	r.t.Helper()
	if got := slices.Sorted(maps.Keys(r.Groups)); !slices.Equal(got, names) {
		r.t.Fatalf("the groups are %v; want %v", got, names)
	}
	return r
}

// lives requires the mean return and length of the default group's lives.
func (r result) lives(meanReturn, meanLength float64) {
	r.t.Helper()
	g := r.hasGroups("default").Groups["default"]
	if math.Abs(g.MeanReturn-meanReturn) > 1e-6 || math.Abs(g.MeanLength-meanLength) > 1e-6 {
		r.t.Errorf("the lives are %+v; want a mean return of %v and length of %v", g, meanReturn, meanLength)
	}
}

func TestPythonEveryAPITrainsAlike(t *testing.T) {
	t.Parallel()
	pair := train(t, "crowds.py:Pair").finished().hasGroups("default")
	pair.eval().lives(5, 5)
	trainAlike(t, pair, "crowds.py:Parallel", "crowds.py:OldPair",
		"crowds.py:OldPair env.keyed=both", "crowds.py:OldPair env.keyed=observation")

	boxed := train(t, "crowds.py:ArrayReward").finished("reward.shape")
	if boxed.weights() != pair.weights() || boxed.Findings[0].Agent != "p1" {
		t.Errorf("a reward of shape (1,) should train as a number does, and name its agent: %+v", boxed.Findings)
	}
}

func TestPythonEveryAPITruncatesAlike(t *testing.T) {
	t.Parallel()
	cut := train(t, "crowds.py:Pair", "env.ending=truncated").finished()
	if cut.weights() == train(t, "crowds.py:Pair").finished().weights() {
		t.Error("truncation trains just as termination does")
	}
	trainAlike(t, cut, "crowds.py:Parallel env.ending=truncated", "crowds.py:OldPair env.ending=truncated")
}

func TestPythonMasksByAgent(t *testing.T) {
	t.Parallel()
	trainAlike(t, train(t, "crowds.py:Pair", "env.masks=info").finished(),
		"crowds.py:Parallel env.masks=info",
		"crowds.py:Pair env.masks=hidden python.mask=allowed",
		"crowds.py:Pair env.masks=hidden python.mask=all_allowed")
}

func TestPythonRLlibEdgeCases(t *testing.T) {
	t.Parallel()
	type script struct {
		settings       string
		reward, length float64 // the means over an episode's lives
		warnings       []string
	}
	each(t, map[string]script{
		"a reward while waiting":            {"reward_while_waiting", 4, 1.5, nil},
		"a reward before birth":             {"reward_before_birth", 1, 2, nil},
		"joining on the last step":          {"joins_on_last_step", 1, 1, nil},
		"joining with an end flag":          {"joins_and_ends", 1, 2, nil},
		"terminated with no observation":    {"terminated_unseen", 2, 1.5, nil},
		"truncated with no observation":     {"truncated_unseen", 2, 1.5, nil},
		"no reward key":                     {"no_reward_key", 1, 2, nil},
		"data for one that has ended":       {"ended_still_listed", 2, 2, nil},
		"an id that returns":                {"returns", 2, 5.0 / 3, nil},
		"an empty world":                    {"empty_a_while", 2, 1, nil},
		"every possible agent has ended":    {"all_have_ended", 2, 1.5, nil},
		"__all__ is misspelt":               {"misspelt_all", 1, 1, []string{"done.key"}},
		"a flag for nobody":                 {"stray_flag", 1, 2, []string{"done.key"}},
		"a reward after the end":            {"late_reward", 51, 1.5, nil},
		"rewards for nobody":                {"misspelt_reward", 0, 1, []string{"reward.key"}},
		"gone with no flag":                 {"vanishes", 1, 7, []string{"agent.vanished"}},
		"a missing id waits":                {"goes_missing", 3, 2.5, nil},
		"a missing id has left, if so told": {"goes_missing python.missing=left", 2, 5.0 / 3, nil},
	}, func(t *testing.T, s script) {
		settings := strings.Fields("steps=250 env.script=" + s.settings)
		r := train(t, "scripted.py:Scripted", settings...).finished(s.warnings...)
		start(t, "eval", r.Run, "--episodes", "4").wait().finished(s.warnings...).lives(s.reward, s.length)
	})
}

func TestPythonFaultsNameTheAgent(t *testing.T) {
	t.Parallel()
	for script, code := range map[string]string{"bad_reward": "reward.shape", "nan_reward": "reward.nonfinite"} {
		f := train(t, "scripted.py:Scripted", "guard.on_fault=stop", "env.script="+script).ended(3, code).Findings[0]
		if f.Agent != "b" || f.Step != 2 {
			t.Errorf("want agent b on step 2; got %+v", f)
		}
	}
}

func TestPythonAgentsComeAndGo(t *testing.T) {
	t.Parallel()
	train(t, "crowds.py:Road", "steps=2000").finished().scoresAtLeast(2.5)
}

func TestPythonPossibleAgentsMayBeMissing(t *testing.T) {
	t.Parallel()
	train(t, "crowds.py:Unannounced", "steps=1500", "workers=2").finished().eval().scoresAtLeast(5)
}

func TestPythonGroupAppearsInMidRun(t *testing.T) {
	t.Parallel()
	r := train(t, "crowds.py:Mixed", "workers=2").finished().eval()
	delete(r.Groups, "default")
	drones := slices.Collect(maps.Values(r.Groups))
	if len(drones) != 1 || drones[0].MeanLength != 4 || drones[0].MeanReturn < 12 {
		t.Errorf("want one more group, whose lives earn at least 3 on each of 4 steps; got %+v", r.Groups)
	}
}

func TestPythonConfigTellsWorldsApart(t *testing.T) {
	t.Parallel()
	train(t, "crowds.py:Indexed", "worlds=4", "workers=2", "env.level=7").finished().eval().lives(2.5, 1)
}

func TestPythonTurns(t *testing.T) {
	t.Parallel()
	train(t, "crowds.py:Duel").finished().eval().lives((12-4)/2, 1.5)
	careless := train(t, "crowds.py:Duel", "guard.on_fault=stop", "env.careless=true").ended(3, "env.protocol")
	mentions(t, careless.Findings[0].Message, "agent north", "_was_dead_step")
}

func TestPythonPublishedWorlds(t *testing.T) {
	t.Parallel()
	each(t, map[string][]string{ // the environment, then its groups
		"tic-tac-toe":   {"py:pettingzoo.classic.tictactoe_v3:env", "default"},
		"connect four":  {"py:pettingzoo.classic:connect_four_v3", "default"},
		"simple_spread": {"py:mpe2.simple_spread_v4", "default"},
		"simple_tag":    {"py:mpe2.simple_tag_v4:env", "adversary", "agent"},
	}, func(t *testing.T, c []string) {
		for name, g := range train(t, c[0]).finished().hasGroups(c[1:]...).Groups {
			if g.Episodes == 0 || g.MeanLength < 2.5 { // a forbidden move would end a board game sooner
				t.Errorf("the lives of group %s are %+v", name, g)
			}
		}
	})
}

func TestPythonDuetExample(t *testing.T) {
	t.Parallel()
	r := start(t, "train", "../../examples/rllib_duet.py:Duet",
		"--algo", "a2c", "--steps", "40000", "--out", t.TempDir(), "workers=1", "threads=1")
	r.wait().finished().hasGroups("lead", "second").eval().scoresAtLeast(15)
}
