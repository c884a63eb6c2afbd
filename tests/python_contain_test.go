package tests

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// replays requires that a finding's report meets it again.
func (r result) replays(f found) {
	r.t.Helper()
	exit := 0
	if f.Severity == "fault" {
		exit = 3
	}
	again := start(r.t, "replay", filepath.Join(r.Run, f.Report)).wait().ended(exit, f.Code)
	if now := again.Findings[0]; now.World != f.World || now.Step != f.Step || now.Agent != f.Agent {
		r.t.Errorf("it was\n%s\nand is now\n%s", f.Message, now.Message)
	}
}

func TestPythonAccidentsAreContainedAndReplay(t *testing.T) {
	t.Parallel()
	each(t, map[string]fault{
		"raise":  {"env.error", 3, []string{"KeyError: 'north gate'", "Gave up the episode"}},
		"exit":   {"env.crash", 3, []string{"status 7 in step", "my last words", "its 2 worlds"}},
		"loop":   {"env.hang", 3, []string{"step has been stuck for 1s", "in sow_forever", "in strike"}},
		"native": {"env.hang", 3, []string{"in hold_the_interpreter"}},
		"reset":  {"env.hang", 0, []string{"reset has been stuck", "in sow_forever"}},
	}, func(t *testing.T, want fault) {
		kind := filepath.Base(t.Name())
		if kind == "native" && runtime.GOOS != "linux" {
			t.Skip("it uses Linux's pthreads")
		}
		r := train(t, "accidents.py:Accident", "env.kind="+kind, "guard.step_timeout=1s").finished(want.code)
		f := r.Findings[0]
		mentions(t, f.Message, want.phrases...)
		if f.Step != want.step || r.Steps < 600 || (f.Seconds > 0) == (kind == "raise") {
			t.Errorf("got %+v", r)
		}
		if kind != "reset" { // a first reset is waited for a minute
			r.replays(f)
		}
	})
}

func TestPythonOneBadAgentCostsTheOthersNothing(t *testing.T) {
	t.Parallel()
	each(t, map[string]string{"obs": "obs.shape", "reward": "reward.shape"}, func(t *testing.T, code string) {
		r := train(t, "accidents.py:Squad", "env.part="+filepath.Base(t.Name()), "steps=1200").finished(code)
		f := r.Findings[0]
		r.replays(f)
		scored := start(t, "eval", r.Run, "--episodes", "100").wait().finished(code)
		g := scored.Groups["default"]
		if f.Agent != "b" || f.Step != 2 || g.Episodes != 300-scored.Findings[0].Count || g.MeanReturn != 4 {
			t.Errorf("got %+v, and then %+v", f, scored)
		}
	})
}

func TestPythonHangsOutsideTheWorldsSteps(t *testing.T) {
	t.Parallel()
	stuck := train(t, "accidents.py:Accident", "env.kind=start", "guard.start_timeout=5s").ended(3, "env.hang")
	mentions(t, stuck.Findings[0].Message,
		"starting the environment has been stuck", "in sow_forever", "guard.start_timeout")

	r := train(t, "bao", "opponent=accidents.py:dawdles", "guard.step_timeout=1s").finished("env.hang")
	mentions(t, r.Findings[0].Message, "the opponent accidents.py:dawdles has been stuck", "in dawdles")
}

func TestPythonReplayStopsInTheDebugger(t *testing.T) {
	t.Parallel()
	each(t, map[string][]string{ // the line, what is typed, then phrases
		"at an exception":  {"accidents.py:Accident env.kind=raise", "p waypoint\nq\n", "strike()", "(Pdb) 'north gate'"},
		"as a step begins": {"accidents.py:Squad env.part=obs", "p self.t + 40\nc\n", "step()", "(Pdb) 41"},
	}, func(t *testing.T, c []string) {
		words := strings.Fields(c[0])
		r := train(t, words[0], words[1], "guard.on_fault=stop", "steps=9000")
		report := filepath.Join(r.Run, r.Findings[0].Report)
		debug := exec.CommandContext(t.Context(), program, "replay", "--debug", "--python", testutil.Python(t), report)
		debug.Stdin = strings.NewReader(c[1])
		out, _ := debug.CombinedOutput()
		mentions(t, string(out), append(c[2:], "Reproduced "+r.Findings[0].Code)...)
	})
}

func TestTheBeginnersBaoFreezesInBothWaysAndTrainsOn(t *testing.T) {
	t.Parallel()
	r := train(t, "../../examples/beginner_bao.toml",
		"environment=accidents.py:Freezes", "steps=4000", "dqn.learn_every=100", "guard.step_timeout=1s")
	for code, phrase := range map[string]string{"env.hang": "in sow", "episode.stalled": "goes round the same"} {
		i := slices.IndexFunc(r.Findings, func(f found) bool { return f.Code == code })
		if r.exit != 0 || i < 0 || r.Findings[i].Seconds <= 0 {
			t.Fatalf("it failed, or has no %s with a cost:\n%s", code, r.output)
		}
		mentions(t, r.Findings[i].Message, phrase)
		r.replays(r.Findings[i])
	}
}
