package godot_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// These tests run testdata/arena in the real engine, Godot 4.

var small = surefoot.Settings{
	"steps": 640, "threads": 1, "net.hidden": []int{16}, "gamma": 0.5,
	"ppo.batch": 320, "ppo.minibatch": 80, "ppo.epochs": 4, "learning_rate": 0.01,
}

func configure(t *testing.T, environment string, settings ...surefoot.Settings) surefoot.Config {
	t.Helper()
	all := maps.Clone(small)
	for _, more := range settings {
		maps.Copy(all, more)
	}
	c, err := surefoot.NewConfig(environment, all)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func trainArena(t *testing.T, settings surefoot.Settings) (surefoot.Result, error) {
	t.Helper()
	c := configure(t, "godot:"+testutil.GodotArena(t), surefoot.Settings{"godot.engine": testutil.Godot(t)}, settings)
	return surefoot.Train(t.Context(), c, surefoot.Options{Out: filepath.Join(t.TempDir(), "run")})
}

// finished requires a run that went to its end, with findings of just these codes.
func finished(t *testing.T, r surefoot.Result, err error, codes ...string) {
	t.Helper()
	var got []string
	for _, f := range r.Findings {
		got = append(got, f.Code)
	}
	if err != nil || r.Status != "finished" || !slices.Equal(got, codes) {
		t.Fatalf("got %v, status %s and findings %+v; want %v", err, r.Status, r.Findings, codes)
	}
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func TestLearnsInTheEngine(t *testing.T) {
	testutil.Heavy(t)
	for name, c := range map[string]struct {
		settings surefoot.Settings
		groups   []string
	}{
		"old messages": {surefoot.Settings{"env.form": "old"}, []string{"default"}},
		"two policies": {surefoot.Settings{"env.scribes": 6, "worlds": 2}, []string{"archer", "scribe"}},
		"together":     {surefoot.Settings{"godot.reset": "together"}, []string{"archer"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.settings["steps"] = 10_000
			r, err := trainArena(t, c.settings)
			finished(t, r, err)
			printed, _ := os.ReadFile(filepath.Join(r.Run, "env.log"))
			seeds := regexp.MustCompile(`has seed \d+`).FindAllString(string(printed), -1)
			if closed := strings.Count(string(printed), "was closed"); closed == 0 || len(slices.Compact(seeds)) != closed {
				t.Errorf("each game must have its own seed, and be told to close:\n%s", printed)
			}
			r, err = surefoot.Evaluate(t.Context(), r.Run, surefoot.EvalOptions{Episodes: 64})
			finished(t, r, err)
			for _, name := range c.groups { // acting at random scores under 1.4
				if g := r.Groups[name]; g.MeanReturn == nil || *g.MeanReturn < 3.3 || *g.MeanLength != 4 {
					t.Errorf("group %s has a return of %v over %v steps; want over 3.3 in 4", name, *g.MeanReturn, *g.MeanLength)
				}
			}
		})
	}
}

func TestSurvivesAGamesFaults(t *testing.T) {
	testutil.Heavy(t)
	for trouble, want := range map[string][]string{
		"nan":   {"obs.nonfinite", "agent 9, step 6: observation mark[1] is NaN", "Ended this agent's life"},
		"crash": {"env.crash", "step 6: the game was killed by SIGKILL in step", "the arena is in trouble"},
		"error": {"env.error", "step 6: a script of the game had an error in step", "index '16'",
			"res://agent.gd:"},
		"stall": {"env.error", "step 6: a script of the game had an error in step", "res://agent.gd:"},
		"hang":  {"env.hang", "step 6", "had not answered", "the arena is in trouble"},
	} {
		t.Run(trouble, func(t *testing.T) {
			t.Parallel()
			settings := surefoot.Settings{"env.trouble": trouble, "env.once": filepath.Join(t.TempDir(), "once")}
			if trouble == "hang" {
				settings["guard.step_timeout"] = "5s"
			}
			r, err := trainArena(t, settings)
			finished(t, r, err, want[0])
			mentions(t, r.Findings[0].Message, want[1:]...)
		})
	}
}

func TestAResetIsNotALife(t *testing.T) {
	testutil.Heavy(t)
	for name, c := range map[string]struct {
		settings surefoot.Settings
		length   float64
	}{
		"each":              {surefoot.Settings{"env.life": 10}, 10},
		"together":          {surefoot.Settings{"env.life": 10, "godot.reset": "together"}, 10},
		"cut short":         {surefoot.Settings{"env.life": 10, "max_episode_steps": 5}, 5},
		"one step":          {surefoot.Settings{"env.life": 1}, 1},
		"one step together": {surefoot.Settings{"env.life": 1, "godot.reset": "together"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.settings["env.eager"], c.settings["env.pay"] = 1, 5
			trained, err := trainArena(t, c.settings)
			finished(t, trained, err)
			scored, err := surefoot.Evaluate(t.Context(), trained.Run, surefoot.EvalOptions{Episodes: 20})
			finished(t, scored, err)
			for _, r := range []surefoot.Result{trained, scored} {
				if g := r.Groups["archer"]; *g.MeanReturn != 5*c.length || *g.MeanLength != c.length {
					t.Errorf("a life had a return of %v in %v steps; want 5 for each of %v", *g.MeanReturn,
						*g.MeanLength, c.length)
				}
			}
			if lives, want := trained.Groups["archer"].Episodes, 640/int64(c.length); lives < want-16 || lives > want {
				t.Errorf("640 steps had %d lives", lives)
			}
		})
	}
}

func TestThePolicyRecordsUndeclaredKeys(t *testing.T) {
	t.Parallel()
	r, err := trainArena(t, surefoot.Settings{"env.form": "old"})
	finished(t, r, err)
	for i, c := range []struct {
		spare string
		want  []string
	}{{"", nil}, {"speed", []string{"speed"}}, {"debug", []string{"debug", "speed"}}} {
		typeCommand(t, 0, "resume", r.Run, "--steps", strconv.Itoa(640*(i+2)), "--set", "env.spare="+c.spare)
		policies, err := model.ReadFile(filepath.Join(r.Run, model.FileName))
		if err != nil {
			t.Fatal(err)
		}
		if d := policies[0].Design; !slices.Equal(d.Ignored, c.want) || d.Protocol != godotplugin.OneSpace {
			t.Errorf("the policy ignores %q, and has protocol %q; want %q", d.Ignored, d.Protocol, c.want)
		}
	}
}

func TestStopsForAGameThatOnlyCrashes(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	r, err := trainArena(t, surefoot.Settings{
		"env.trouble":       "crash",
		"godot.reset":       "together",
		"max_episode_steps": 3,
		"steps":             1e6,
	})
	if fault, ok := errors.AsType[*surefoot.Finding](err); !ok || fault.Code != "env.crash" || r.Status != "stopped" {
		t.Errorf("got %v and status %s", err, r.Status)
	}
}

func TestSaysWhyAGameDidNotStart(t *testing.T) {
	for _, c := range []struct {
		environment string
		settings    surefoot.Settings
		want        string
	}{
		{"godot:./nothing", nil, "there is no Godot game at ./nothing"},
		{"godot:testdata/arena/arena.gd", nil, "not a program"},
		{"godot:testdata/arena", surefoot.Settings{"godot.engine": "./nothing"}, "needs the engine"},
		{"godot:" + os.Args[0], surefoot.Settings{"env.port": 1}, "env.port cannot be set"},
		{"godot:" + os.Args[0], nil, "exited with status 2 before it had connected"}, // it knows none of the flags
		{"godot:", surefoot.Settings{"worlds": 2}, "plays one game"},
		{"godot:", surefoot.Settings{"env.speedup": 2}, "Sync node"},
	} {
		_, err := surefoot.Check(t.Context(), configure(t, c.environment, surefoot.Settings{"godot.port": 0}, c.settings))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v; want %q", c.environment, err, c.want)
		}
	}
}

func TestParametersReachTheEngine(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	r, err := trainArena(t, surefoot.Settings{
		"steps": 1600, "env.scribes": 2, "parameters.pay.lessons": []any{1, 2.5}, "parameters.pay.advance_at": 4,
		"parameters.päy": "é",
	})
	finished(t, r, err, "parameter.unread")
	if archer := r.Groups["archer"]; *archer.MeanReturn != 10 || r.Findings[0].Field != "päy" {
		t.Errorf("the last lesson paid %v, with %+v", *archer.MeanReturn, r.Findings)
	}
}
