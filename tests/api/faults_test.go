package api_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func expect(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("no %q in: %v", word, err)
		}
	}
}

func TestAFaultSaysWhatAndWhereAndLeavesAGoodCheckpoint(t *testing.T) {
	struck := func(p *puzzle) bool { return p.total == 307 }
	stepping := func(strike func() float64) rules {
		return rules{step: func(p *puzzle, key int) (float64, env.Ending) {
			if struck(p) {
				return strike(), env.Running
			}
			return echo(p, key)
		}}
	}
	for code, c := range map[string]struct {
		rules
		words []string
	}{
		"obs.nonfinite": {rules{step: echo, alter: func(p *puzzle, obs []float32, _ []bool) {
			obs[2] = float32(300 + p.age)
			if struck(p) {
				obs[2] = float32(math.NaN())
			}
		}}, []string{"observation lamp[2] is NaN", "was finite: key=", "lamp[2] on the three steps before: 304, 305, 306"}},
		"mask.empty": {rules{step: echo, alter: func(p *puzzle, _ []float32, legal []bool) {
			if struck(p) {
				clear(legal)
			}
		}}, []string{"all 3 choices of key"}},
		"reward.nonfinite": {stepping(func() float64 { return math.Inf(-1) }), []string{"the reward is -Inf"}},
		"env.error": {
			stepping(func() float64 { panic("lost the map") }),
			[]string{"Step panicked: lost the map", "faults_test.go:"},
		},
	} {
		settings := surefoot.Settings{"worlds": 1, "ppo.batch": 305, "guard.on_fault": "stop"}
		result, err := attempt(t, c.register(code), settings)
		expect(t, err, append(c.words, "fault "+code+": world 0, step 7: ")...)
		fault, _ := errors.AsType[*surefoot.Finding](err)
		if fault == nil || result.Status != "stopped" || result.Steps != 305 || len(result.Findings) != 1 {
			t.Errorf("%s: got %+v", code, result)
		}
		_, err = surefoot.Check(t.Context(), configure(t, code, surefoot.Settings{"worlds": 1}))
		expect(t, err, "fault "+code)

		rules{step: echo}.register(code)
		if result, err = tryResuming(t, result.Run, surefoot.Settings{"steps": 400}); err != nil || len(result.Findings) > 0 {
			t.Errorf("%s: once it is mended, resuming gives %+v, %v", code, result, err)
		}
	}
}

func TestRefusalsComeBeforeAnyWork(t *testing.T) {
	for words, c := range map[string]struct {
		world    string
		settings surefoot.Settings
	}{
		"--algo ppo":                     {"pendulum", surefoot.Settings{"algo": "dqn"}},
		"SAC is for continuous actions":  {"cartpole", surefoot.Settings{"algo": "sac"}},
		"dqn cannot train memory":        {"cartpole", surefoot.Settings{"algo": "dqn", "groups.default.net.memory": 8}},
		"nearest built-in one is bao":    {"boa", nil},
		"surefoot train gym:CartPole-v1": {"CartPole-v1", nil},
		"nearest is env.g":               {"pendulum", surefoot.Settings{"env.gravity": 1}},
		"greedy, search":                 {"bao", surefoot.Settings{"opponent": "gredy"}},
		"only one agent":                 {"cartpole", surefoot.Settings{"opponent": "random"}},
		"is a third":                     {"traffic", surefoot.Settings{"opponent": "random", "worlds": 2}},
		"groups are: default":            {"cartpole", surefoot.Settings{"groups.cars.gamma": 0.5}},
		"every group is frozen":          {"cartpole", surefoot.Settings{"groups.default.frozen": true}},
		"obs was floats of shape [4]": {
			"acrobot", surefoot.Settings{"from": trained(t, "cartpole", surefoot.Settings{"steps": 1}).Run},
		},
	} {
		isRefused(t, c.world, c.settings, words)
	}
}

func isRefused(t *testing.T, world string, settings surefoot.Settings, words string) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "run")
	config, err := surefoot.NewConfig(world, settings)
	if err == nil {
		_, err = surefoot.Train(t.Context(), config, surefoot.Options{Out: out})
	}
	expect(t, err, words)
	_, refused := errors.AsType[*surefoot.Refusal](err)
	if _, err := os.Stat(out); !refused || err == nil {
		t.Errorf("%s: it was no refusal, or a folder was made", words)
	}
}

func TestResumeRefusesWhatTheWeightsDependOn(t *testing.T) {
	run := trained(t, "cartpole", surefoot.Settings{"steps": 1}).Run
	_, err := tryResuming(t, run, surefoot.Settings{"net.hidden": 8})
	expect(t, err, "the run began with [64, 64]")
	_, err = tryResuming(t, run, surefoot.Settings{"environment": "acrobot"})
	expect(t, err, "obs was floats of shape [4], and is now floats of shape [6]", "action was discrete from 0 to 1")
	for _, key := range []string{"groups.default.net.activation", "groups.all.agents", "from"} {
		_, err = tryResuming(t, run, surefoot.Settings{key: "relu"})
		expect(t, err, key+" = ", "cannot change it")
	}
}

func TestARefusedResumeLeavesTheRunAsItWas(t *testing.T) {
	run := trained(t, "traffic", surefoot.Settings{"steps": 100}).Run
	before := read(t, run, "config.toml")
	_, err := tryResuming(t, run, surefoot.Settings{"steps": 9000, "opponent": "random"})
	expect(t, err, "is a third")
	if string(read(t, run, "config.toml")) != string(before) {
		t.Error("the settings changed")
	}
}

func TestARunInWhichNobodyLearnsSaysSo(t *testing.T) {
	_, err := attempt(t, "bao", surefoot.Settings{"worlds": 1, "groups.all.agents": "*", "groups.all.frozen": true})
	expect(t, err, "fault group.frozen")
}

func TestANewRunKeepsItsSourcesGroupsAndTakesNewNoise(t *testing.T) {
	source := trained(t, "pendulum", surefoot.Settings{
		"steps": 1, "groups.all.agents": "*", "groups.all.net.hidden": 5, "learning_rate": 0,
	}).Run
	next := trained(t, "pendulum", surefoot.Settings{"steps": 1, "from": source, "noise.initial": 1, "learning_rate": 0})
	p := policies(t, next.Run)[0]
	if logStd := p.Params.Data[p.LogStd.Offset]; p.Design.Name != "all" || p.Design.Hidden[0] != 5 || logStd != 0 {
		t.Errorf("the policy is %+v, with a log spread of %v", p.Design, logStd)
	}
}

func TestEvaluationAlwaysEndsAndDoesNotDependOnWorlds(t *testing.T) {
	testutil.Heavy(t)
	forever := rules{step: func(p *puzzle, _ int) (float64, env.Ending) {
		return p.Float64(), env.Running
	}}.register("forever")
	run := trained(t, forever, surefoot.Settings{"steps": 1}).Run
	var first float64
	for _, worlds := range []int{1, 3} {
		options := surefoot.EvalOptions{Episodes: 4, Noise: 1, Settings: surefoot.Settings{"worlds": worlds}}
		r, err := surefoot.Evaluate(t.Context(), run, options)
		g := r.Groups["default"]
		if err != nil || g.Cut != 4 || *g.MeanLength != 10_000 || (first != 0 && *r.MeanReturn != first) {
			t.Fatalf("got %+v, %v", r, err)
		}
		first = *r.MeanReturn
	}
}

func TestOpponentsOfEveryKind(t *testing.T) {
	settings := surefoot.Settings{"steps": 300, "worlds": 4, "opponent": "random", "python.executable": testutil.Python(t)}
	run, file := trained(t, "bao", settings).Run, filepath.Join("testdata", "opponents.py")
	surefoot.RegisterOpponent("first", func(turn env.Turn) error {
		for !turn.Legal[int(turn.Action[0])] {
			turn.Action[0]++
		}
		return nil
	})
	games := map[string]surefoot.Games{}
	for _, opponent := range []string{"random", "self", "greedy", "first", run, file + ":first"} {
		g := evaluate(t, run, surefoot.Settings{"opponent": opponent}).Groups["default"]
		addsUp := g.Wins+g.Draws+g.Losses == 100 && math.Abs(*g.MeanReturn-float64(g.Wins-g.Losses)/100) <= 1e-9
		low, high := g.WinRateInterval[0], g.WinRateInterval[1]
		if !addsUp || low > g.WinRate || high <= low {
			t.Errorf("against %s: %+v, %+v", opponent, g, g.Games)
		}
		games[opponent] = *g.Games
	}
	if games["first"] != games[file+":first"] || games["greedy"].Wins >= games["random"].Wins {
		t.Errorf("the games went %+v", games)
	}

	surefoot.RegisterOpponent("clumsy", func(env.Turn) error { panic("dropped the seeds") })
	for opponent, words := range map[string][]string{
		"clumsy":            {"fault opponent.error", "opponent clumsy", "dropped the seeds", "faults_test.go"},
		file + ":resigns":   {"fault opponent.error", "ValueError: I resign", "opponents.py"},
		file + ":forgetful": {"fault opponent.error", "it returned None"},
		file + ":cheats":    {"fault opponent.illegal", "which the mask forbids"},
		file + ":absent":    {"has no absent"},
	} {
		settings["opponent"] = opponent
		_, err := attempt(t, "bao", settings)
		expect(t, err, words...)
	}
}
