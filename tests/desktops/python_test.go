package desktops

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// conda gives an environment of conda-forge's, which is kept for the next time. Finish is called on a new one.
func conda(t *testing.T, name string, finish func(prefix string), arguments ...string) (prefix string) {
	t.Helper()
	root := in(t, testutil.Root())
	prefix = root.path(".venv-" + name)
	if !root.has(".venv-"+name, "finished") {
		check(t, os.RemoveAll(prefix))
		create := []string{
			testutil.Need(t, "micromamba"), "create", "--yes", "--prefix", prefix,
			"--override-channels", "--channel", "conda-forge",
		}
		root.do(append(create, arguments...)...)
		finish(prefix)
		check(t, os.WriteFile(filepath.Join(prefix, "finished"), nil, 0o666))
	}
	return prefix
}

// pythonWorlds is the tests that every interpreter must pass, on every system.
func pythonWorlds(d desktop, python string) map[string]func(desktop) {
	d.bring("tests/desktops/testdata/mishaps.py", "mes mondes é/pôle.py")
	pole := func(run string, settings ...string) []string {
		common := []string{"--python", python, "workers=1", "env.name=" + awkward}
		return training("mes mondes é/pôle.py:Pole", run, append(common, settings...)...)
	}
	tests := map[string]func(desktop){
		"gym": func(d desktop) {
			d.finishes(training("gym:CartPole-v1", "gym", "--python", python, "workers=2"))
			d.balances("gym")
		},
		"a file": func(d desktop) {
			d.finishes(pole("file", "steps=800"))
			mentions(d.t, d.read("file", "env.log"), "made "+awkward)
			if !d.has("mes mondes é", "closed "+awkward) {
				d.t.Error("the worlds were not closed")
			}
			elsewhere := d
			elsewhere.folder = d.path("mes mondes é")
			if r := elsewhere.finishes([]string{"resume", "../file", "--steps", "1200"}); r.Steps != 1200 {
				d.t.Errorf("the resumed run has %d steps", r.Steps)
			}
		},
	}
	for mishap, want := range map[string][]string{ // the code, then phrases
		"raise":  {"env.error", "ValueError: " + awkward, `pôle.py", line`},
		"exit":   {"env.crash", "status 7 in step"},
		"crash":  {"env.crash", `pôle.py", line`},
		"spin":   {"env.hang", "It is in (innermost", "in spin_forever", `pôle.py", line`},
		"native": {"env.hang", "It is in (innermost", "in step"},
	} {
		tests[mishap] = func(d desktop) {
			r := d.finishes(pole(mishap, "steps=1200", "env.mishap="+mishap, "guard.step_timeout=2s"), want[0])
			mentions(d.t, r.Findings[0].Message, want[1:]...)
			if mishap == "raise" {
				d.start("replay", filepath.Join(mishap, r.Findings[0].Report)).ends(3, want[0])
			}
		}
	}
	return tests
}

func TestPythonWorldsAtAwkwardPaths(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	d := native(t)
	// The encoding is as on Windows.
	d.variables = []string{"TMPDIR=" + d.folder, "TMP=" + d.folder, "LC_ALL=C", "PYTHONIOENCODING=cp1252"}
	check(t, os.Symlink(filepath.Dir(filepath.Dir(testutil.Python(t))), d.path("python é")))
	tests := pythonWorlds(d, "python é")
	for _, name := range []string{"gym", "native", "exit"} { // which depend on no path
		delete(tests, name)
	}
	d.each(tests)
}

func TestTheOldestPython(t *testing.T) {
	testutil.Slow(t)
	t.Parallel()
	d := native(t)
	python := conda(t, "python3.7", func(prefix string) {
		d.do(filepath.Join(prefix, "bin", "python"), "-m", "pip", "install", "gymnasium", "gym", "pettingzoo", "pygame")
	}, "python=3.7", "numpy", "pip")
	tests := pythonWorlds(d, python)

	d.bring("examples/rllib_duet.py", "duet.py")
	for name, line := range map[string][]string{
		"RLlib's shape": {"duet.py:Duet"},
		"old Gym":       {"py:gym.envs.classic_control:PendulumEnv", "max_episode_steps=50"},
		"a vector": {
			"py:gymnasium.vector:make", "env.id=CartPole-v1", "env.num_envs=2", "env.asynchronous=false",
		},
		"turns and masks": {"py:pettingzoo.classic.tictactoe_v3:env"},
		"many at once":    {"py:pettingzoo.mpe.simple_spread_v3:parallel_env"},
	} {
		tests[name] = func(d desktop) {
			settings := slices.Concat(line[1:], []string{"--python", python, "workers=1", "steps=800"})
			r := d.finishes(training(line[0], name, settings...))
			if r.MeanReturn == nil {
				d.t.Error("no life has ended")
			}
		}
	}
	tests["every module loads"] = func(d desktop) {
		host := in(d.t, filepath.Join(testutil.Root(), "internal", "host", "python"))
		modules, _ := filepath.Glob(host.path("surefoot_worker", "[a-z]*.py"))
		for i := range modules {
			modules[i] = "surefoot_worker." + strings.TrimSuffix(filepath.Base(modules[i]), ".py")
		}
		host.do(filepath.Join(python, "bin", "python"), "-B", "-c", "import "+strings.Join(modules, ", "))
	}
	tests["doctor"] = func(d desktop) { mentions(d.t, d.say("doctor", "--python", python), "3.7.", "numpy") }
	for _, version := range []string{"2.7", "3.6"} {
		tests[version+" is refused by name"] = func(d desktop) {
			older := conda(d.t, "python"+version, func(string) {}, "python="+version)
			r := d.start(training("gym:CartPole-v1", "refused", "--python", older)...).ends(2)
			mentions(d.t, r.Error, "needs Python 3.7 or later, and this is "+version)
		}
	}
	d.each(tests)
}
