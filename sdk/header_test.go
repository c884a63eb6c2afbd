package sdk_test

import (
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/policy"
)

func TestTheHeaderNeedsNoTrainer(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.Close() }()
	game := exec.CommandContext(t.Context(), compileC(t, "alone"), silent.Addr().String())
	if out, err := game.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestTheHeaderBuildsForWindows(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	const mingw = "x86_64-w64-mingw32-"
	compile(t, mingw+"gcc", "windows-c", append(slices.Clone(c99), "testdata/flock.c")...)
	compile(t, mingw+"g++", "windows-cpp", append(slices.Clone(cpp17), "../examples/flight/train.cpp")...)
}

func flock(t *testing.T, args string) string { return `exec:"` + compileC(t, "flock") + `" ` + args }

func TestMishapsOfAGameThatTheTrainerStarts(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	for mishap, want := range map[string]struct {
		code     string
		phrases  []string
		restarts int64
	}{
		"none":  {},
		"pause": {},
		"quit":  {restarts: 1},
		"nan":   {code: "obs.nonfinite", phrases: []string{"agent bird_17, step 5", "speed[1] is NaN"}},
		"short": {code: "obs.shape", phrases: []string{"agent bird_17, step 5", "has 2 values", "perch (1), speed (2)"}},
		"pace":  {code: "game.interval", phrases: []string{"has 0.1 s", "began at 0.05 s"}},
		"twice": {"env.protocol", []string{"agent bird_17, step 5", "twice in one step"}, 1},
		"error": {"env.error", []string{"step 5", "the level fell over\n  at line 3"}, 1},
		"crash": {"env.crash", []string{"step 5", "out of feathers", "Restarted the process"}, 1},
		"hang":  {"env.hang", []string{"step 5", "looking for a nest", "surefoot_pause"}, 1},
	} {
		t.Run(mishap, func(t *testing.T) {
			t.Parallel()
			settings := surefoot.Settings{"env.mishap": mishap, "env.marker": filepath.Join(t.TempDir(), "marker")}
			if mishap == "hang" || mishap == "pause" {
				settings["guard.step_timeout"] = "1s"
			}
			r := train(t, flock(t, ""), settings)
			wantFindings(t, r, strings.Fields(want.code)...)
			if want.code != "" {
				mentions(t, r.Findings[0].Message, want.phrases...)
			}
			if got := r.Counts["resets"] - 1; got != want.restarts {
				t.Errorf("the world began again %d times; want %d", got, want.restarts)
			}
			// A bad value costs one life, and the other 199 are lived whole.
			victims := map[bool]int64{true: 1}[strings.HasPrefix(want.code, "obs.")]
			g := r.Groups["default"]
			respawned := r.Counts["victim respawned"] == victims && r.Counts["other respawned"] == 0
			if !respawned || g.Episodes != 200 || *g.MeanReturn != 20 {
				t.Errorf("counted %v, and %d lives with a return of %v; want %d respawned, and 200 with 20",
					r.Counts, g.Episodes, *g.MeanReturn, victims)
			}
		})
	}
}

func TestAGamesFaultIsReplayed(t *testing.T) {
	t.Parallel()
	r := train(t, flock(t, ""), surefoot.Settings{"env.mishap": "nan"})
	_, err := surefoot.Replay(t.Context(), filepath.Join(r.Run, r.Findings[0].Report), surefoot.ReplayOptions{})
	if err == nil {
		t.Fatal("the fault did not come again")
	}
	mentions(t, err.Error(), "agent bird_17, step 5", "speed[1] is NaN")
}

func TestAPolicyRecordsTheTimeBetweenDecisions(t *testing.T) {
	t.Parallel()
	wantInterval := func(r surefoot.Result, want float64) {
		t.Helper()
		if p, err := policy.Load(filepath.Join(r.Run, "policy.safetensors")); err != nil || p.Interval() != want {
			t.Fatalf("got %v, %v; want a policy with an interval of %v", p, err, want)
		}
	}
	first := train(t, flock(t, "48"), surefoot.Settings{"steps": 1000})
	slower := surefoot.Settings{"environment": flock(t, "24")}
	wantInterval(first, 0.0625)

	same, err := surefoot.Evaluate(t.Context(), first.Run, surefoot.EvalOptions{Episodes: 200})
	wantFindings(t, same)
	if err != nil || same.Groups["default"].Wins != 50 || same.Groups["default"].Losses != 150 {
		t.Errorf("got %+v, %v; want 50 wins and 150 losses", same.Groups["default"].Games, err)
	}
	scored, _ := surefoot.Evaluate(t.Context(), first.Run, surefoot.EvalOptions{Settings: slower})
	begun := train(t, flock(t, "24"), surefoot.Settings{"steps": 1000, "from": first.Run})
	slower["steps"] = 2000
	resumed, _ := surefoot.Resume(t.Context(), first.Run, slower, surefoot.Options{})
	for _, r := range []surefoot.Result{scored, begun, resumed} {
		wantFindings(t, r, "game.interval")
		mentions(t, r.Findings[0].Message, "has 0.125 s", "trained at 0.0625 s")
	}
	wantInterval(begun, 0.125)
	wantInterval(resumed, 0.125)
}

func TestAGameThatCannotBeTrainedIsExplained(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]surefoot.Config{
		"the nearest is env.mishap":                    configure(t, flock(t, ""), surefoot.Settings{"env.mishaps": 1}),
		"cannot start the game":                        configure(t, "exec:./no-such-game", nil),
		"names no program":                             configure(t, "exec:", nil),
		"never closed":                                 configure(t, flock(t, `"60`), nil),
		"exited with status 2 before it had connected": configure(t, "exec:"+compileC(t, "alone"), nil),
	} {
		r, err := surefoot.Train(t.Context(), c, surefoot.Options{Out: filepath.Join(t.TempDir(), "run")})
		if err == nil || r.Run != "" {
			t.Fatalf("%s: got %v, and a run in %q", c.Environment, err, r.Run)
		}
		mentions(t, err.Error(), want)
	}
}
