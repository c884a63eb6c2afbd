package sweep_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/sweep"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// With one at a time, this holds its second trial in its first stage for as long as holdFile is there.
const held = "sweep dial --grid env.pay+env.fault=(2,''),(1,hold),(3,'') --stop-at 50% --keep 0.9 --parallel 1 " +
	"--episodes 5 --set env.luck=1"

// startHeld gives a sweep whose first trial is paused, whose second is in mid-step, and whose third has not begun.
func (w workspace) startHeld(line string) *command {
	w.Helper()
	w.write(holdFile, "")
	c := w.start(line)
	w.until(func() bool { return exists(w.path(heldFile)) })
	return c
}

func (w workspace) release() { w.must(os.Remove(w.path(holdFile))) }

// killHeld leaves such a sweep as a power cut would.
func (w workspace) killHeld(line string) {
	w.Helper()
	c := w.startHeld(line)
	w.must(c.Process.Kill())
	w.write(powerCutFile, "")
	_ = c.Wait()
	time.Sleep(100 * time.Millisecond)
	w.must(os.Remove(w.path(powerCutFile)))
	w.release()
}

// files gives all that is in a folder, by name.
func (w workspace) files(folder string) map[string]string {
	w.Helper()
	all := map[string]string{}
	w.must(filepath.WalkDir(w.path(folder), func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			name, _ := filepath.Rel(w.folder, path)
			all[name] = w.read(name)
		}
		return err
	}))
	return all
}

func (w workspace) unchanged(folder string, before map[string]string) {
	w.Helper()
	after := w.files(folder)
	for name := range after {
		if text, was := before[name]; !was || text != after[name] {
			w.Errorf("%s was written", name)
		}
	}
	if len(after) < len(before) {
		w.Errorf("%s had %d files, and has %d", folder, len(before), len(after))
	}
}

func (w workspace) sameTable(got, want string) {
	w.Helper()
	table := w.read(got + "/results.csv")
	if wanted := w.read(want + "/results.csv"); table != wanted {
		w.Errorf("the table is\n%s\nand should be\n%s", table, wanted)
	}
}

func needsUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open folder cannot be moved, and links may not be allowed")
	}
}

func TestASweepThatCannotWriteSaysSoAndAResumeFinishesIt(t *testing.T) {
	testutil.Heavy(t)
	for name, obstruct := range map[string]func(workspace) (undo string){
		"a trial's policy": func(w workspace) string {
			w.must(os.MkdirAll(w.path("s/trials/2-seed1/policy.safetensors/x"), 0o777))
			return "s/trials/2-seed1/policy.safetensors"
		},
		"a trial's folder": func(w workspace) string {
			w.write("s/trials/3-seed1", "")
			return "s/trials/3-seed1"
		},
		"a world's own file": func(w workspace) string {
			w.write(fullFile, "")
			return fullFile
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			c := w.startHeld(held + " --out s")
			undo := obstruct(w)
			w.release()
			a := c.wait(1)
			if a.Status != "stopped" || strings.Contains(a.statuses(), "stopped") || exists(w.path("s/best.toml")) {
				t.Errorf("got %+v", a)
			}
			w.mentions(a.stderr, "Stopped after 0 of 3 trials", "Once that is fixed, go on:", " resume s\n")
			w.must(os.RemoveAll(w.path(undo)))
			if a := w.run(0, "resume s"); a.statuses() != "finished finished finished" {
				t.Errorf("the resume gave %s", a.statuses())
			}
			w.mentions(w.read("s/best.toml"), "pay = 3")
		})
	}
}

func TestATableThatCannotBeWrittenCostsNothingElse(t *testing.T) {
	w := newWorkspace(t)
	c := w.startHeld(held + " --out s")
	w.must(os.Mkdir(w.path("s/results.csv"), 0o777))
	w.release()
	if a := c.wait(1); !strings.Contains(a.Error, "results.csv") || strings.Contains(a.stderr, "with this table in") {
		t.Errorf("got %+v", a)
	}
	w.mentions(w.read("s/best.toml"), "pay = 3")
	w.must(os.Remove(w.path("s/results.csv")))
	w.run(0, "resume s")
	w.mentions(w.read("s/results.csv"), "1,3,3,")
}

func TestARunningSweepFollowsItsFolderAndSparesANewOne(t *testing.T) {
	testutil.Heavy(t)
	needsUnix(t)
	for now, change := range map[string]func(workspace) error{
		"renamed":   func(w workspace) error { return os.Rename(w.path("s"), w.path("renamed")) },
		"s-rescued": func(w workspace) error { return removeAll(w.path("s")) },
	} {
		t.Run(now, func(t *testing.T) {
			w := newWorkspace(t)
			w.run(0, "train dial --out first")
			c := w.startHeld(held + " --from first --out s")
			w.must(os.RemoveAll(w.path("first")))
			w.must(change(w))
			w.run(0, "sweep dial --grid env.pay=7,8,9 --episodes 1 --out s")
			second := w.files("s")
			w.release()
			a := c.wait(0)
			w.unchanged("s", second)
			if a.Run != now || a.statuses() != "finished finished finished" {
				t.Fatalf("got %+v", a)
			}
			w.mentions(a.stderr, "saved in "+now)
			w.run(0, "resume "+now)
			for _, trial := range a.Trials {
				w.run(0, "eval --episodes 1 "+now+"/"+trial.Run)
			}
			w.run(0, "train --out best "+now+"/best.toml")
			if left, _ := filepath.Glob(w.path("*/trials/*-rescued*")); left != nil {
				t.Errorf("it left %v", left)
			}
		})
	}
}

func TestARemovedSweepThatIsInterruptedKeepsItsRunningTrial(t *testing.T) {
	needsUnix(t)
	w := newWorkspace(t)
	c := w.start("sweep dial --seeds 1 --steps 1e12 --out s")
	w.until(func() bool { return exists(w.path("s/trials/1-seed1/status.json")) })
	w.must(removeAll(w.path("s")))
	w.must(c.Process.Signal(os.Interrupt))
	w.mentions(c.wait(130).stderr, "s was removed", "resume s-rescued")
	w.run(0, "eval --episodes 1 s-rescued/trials/1-seed1")
	if exists(w.path("s")) {
		t.Errorf("it left %v", w.files("s"))
	}
}

// removeAll tries again if the sweep puts a file back in the meantime.
func removeAll(path string) (err error) {
	for range 10 {
		if err = os.RemoveAll(path); err == nil {
			break
		}
	}
	return err
}

func TestFilesThatAreRemovedFromARunningSweepComeBack(t *testing.T) {
	w := newWorkspace(t)
	c := w.startHeld(held + " --out s")
	for _, name := range []string{sweep.PlanFile, sweep.JournalFile, "sweep-settings.json", "trials/1-seed1"} {
		w.must(os.RemoveAll(w.path("s/" + name)))
	}
	w.release()
	c.wait(0)
	before := w.files("s")
	if a := w.run(0, "resume s"); a.statuses() != "finished finished finished" {
		t.Errorf("it reads as %s", a.statuses())
	}
	w.unchanged("s", before)
}

func TestATrialThatWasChangedByHandIsSetAsideAndTrainedAgain(t *testing.T) {
	testutil.Heavy(t)
	const first, second = "s/trials/1-seed1", "s/trials/2-seed1"
	for why, change := range map[string]func(workspace) (trial string){
		"its steps had been changed": func(w workspace) string {
			w.run(0, "resume --steps 512 "+first)
			return first
		},
		"trained past its stop, to step 256": func(w workspace) string {
			w.run(0, "resume "+second)
			return second
		},
		"its env.pay had been changed": func(w workspace) string {
			w.write(first+"/config.toml", strings.Replace(w.read(first+"/config.toml"), "pay = 2", "pay = 9", 1))
			return first
		},
		"its checkpoints were gone": func(w workspace) string {
			w.must(os.RemoveAll(w.path(first + "/checkpoints")))
			return first
		},
		"its config.toml was gone": func(w workspace) string {
			w.must(os.Remove(w.path(first + "/config.toml")))
			return first
		},
	} {
		t.Run(why, func(t *testing.T) {
			w := newWorkspace(t)
			w.killHeld(held + " --out s")
			trial := change(w)
			weights := w.weights(trial)
			a := w.run(0, "resume s")
			w.mentions(a.stderr, why, "set-aside-1")
			if w.weights(trial+"/set-aside-1") != weights || a.statuses() != "finished finished finished" {
				t.Errorf("got %s, or the policy that was there has changed", a.statuses())
			}
			for _, trial := range a.Trials {
				if trial.Steps != 256 || *trial.MeanReturn > 4 {
					t.Errorf("%s has %v after %d steps", trial.Run, *trial.MeanReturn, trial.Steps)
				}
			}
		})
	}
}

func TestAnEditedPlanIsRefusedAndEditedResultsAreKept(t *testing.T) {
	w := newWorkspace(t)
	w.run(0, "sweep dial --grid env.pay=1,2 --seeds 2 --episodes 1 --out s")
	for name, edit := range map[string][2]string{
		"s/sweep.json": {`"seeds":[1,2]`, `"seeds":[2,1]`}, "s/sweep-settings.json": {"pay = 2", "pay = 5"},
	} {
		text := w.read(name)
		w.write(name, strings.Replace(text, edit[0], edit[1], 1))
		w.mentions(w.run(2, "resume s").Error, "not what the sweep began with")
		w.must(os.Remove(w.path(name)))
		w.mentions(w.run(1, "resume s").Error, "is gone")
		w.write(name, strings.ReplaceAll(text, "\n", "\r\n"))
	}
	table := w.read("s/results.csv")
	best := w.read("s/best.toml")
	w.write("s/results.csv", table+"my sums")
	w.write("s/best.toml", "# mine\n"+best)
	w.mentions(w.run(0, "resume s").stderr, "now results-edited.csv", "now best-edited.toml")
	if w.read("s/results-edited.csv") != table+"my sums" || w.read("s/best-edited.toml") != "# mine\n"+best {
		t.Error("an edit was lost")
	}

	// With no journal, the trials are scored again as they are.
	weights := w.weights("s/trials/1-seed1")
	w.must(os.Remove(w.path("s/" + sweep.JournalFile)))
	w.run(0, "resume s")
	if w.read("s/results.csv") != table || w.read("s/best.toml") != best || w.weights("s/trials/1-seed1") != weights {
		t.Errorf("the table is now\n%s", w.read("s/results.csv"))
	}
}

func TestAStrangersLinksLeadNoWriteOutOfTheSweep(t *testing.T) {
	needsUnix(t)
	w := newWorkspace(t)
	w.killHeld(held + " --out s")
	w.run(0, "train dial --out mine")
	mine := w.files("mine")
	for link, target := range map[string]string{
		sweep.JournalFile: "mine/metrics.jsonl", "trials": "mine", "trials/3-seed1": "mine",
		"results.csv": "mine/status.json",
	} {
		folder := "with-" + filepath.Base(link)
		w.must(os.CopyFS(w.path(folder), os.DirFS(w.path("s"))))
		w.must(os.RemoveAll(w.path(folder + "/" + link)))
		w.must(os.Symlink(w.path(target), w.path(folder+"/"+link)))
		w.mentions(w.run(1, "resume "+folder).Error, filepath.Base(link))
		w.unchanged("mine", mine)
	}
}

func TestEveryTrialHasTheSameOpponentAndStartThoughThoseTrainOn(t *testing.T) {
	testutil.Heavy(t)
	w := newWorkspace(t)
	const small = " --steps 200 --set worlds=2 --set net.hidden=[8] --set ppo.batch=100"
	const line = "sweep bao --seeds 2 --episodes 4 --from rival --set opponent=rival --eval-set opponent=rival" + small
	w.run(0, "train bao --set opponent=random --out rival"+small)
	w.run(0, line+" --out s")
	weights := w.weights("s/trials/1-seed2")
	w.must(os.CopyFS(w.path("again"), os.DirFS(w.path("s"))))
	w.must(os.RemoveAll(w.path("again/trials")))
	w.must(os.Remove(w.path("again/" + sweep.JournalFile)))
	w.must(os.Rename(w.path("s"), w.path("first")))

	w.run(0, "resume rival --steps 2000 --set learning_rate=0.1")
	w.run(0, "resume again")
	w.sameTable("again", "first")
	if w.weights("again/trials/1-seed2") != weights {
		t.Error("a later trial learned something else")
	}
}

func TestACopiedProjectsSweepUsesTheWorldBesideIt(t *testing.T) {
	w := newWorkspace(t)
	const world = `
from gymnasium import spaces

class Coin:
    observation_space = action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, 1.0, True, False, {}
`
	w.must(os.Mkdir(w.path("project"), 0o777))
	w.write("project/coin.py", world)
	project := workspace{t, w.path("project")}
	project.run(0, "sweep coin.py:Coin --seeds 1 --steps 64 --episodes 1 --set worlds=1 --out runs/s",
		"--python", testutil.Python(t), "--eval-set", "environment=coin.py:Coin")
	w.must(os.RemoveAll(w.path("project/runs/s/trials")))
	w.must(os.Remove(w.path("project/runs/s/" + sweep.JournalFile)))
	w.must(os.CopyFS(w.path("copy"), os.DirFS(w.path("project"))))
	w.write("copy/coin.py", strings.Replace(world, "1.0", "5.0", 1))
	a := w.run(0, "resume copy/runs/s")
	if *a.MeanReturn != 5 {
		t.Errorf("it scored %v", *a.MeanReturn)
	}
	w.mentions(a.stderr, filepath.Join("copy", "coin.py:Coin"))
	w.mentions(w.read("copy/runs/s/best.toml"), filepath.Join("copy", "coin.py:Coin"))

	// A world that has gone missing is no fault of the trials' settings.
	w.write("project/runs/s/"+sweep.JournalFile, `{"trial":0,"stage":0,"began":true}`)
	w.must(os.Rename(w.path("project/coin.py"), w.path("coin.txt")))
	w.mentions(project.run(1, "resume runs/s").Error, "coin.py", "Once that is fixed")
	w.must(os.Rename(w.path("coin.txt"), w.path("project/coin.py")))
	if a := project.run(0, "resume runs/s"); *a.MeanReturn != 1 {
		t.Errorf("it scored %v", *a.MeanReturn)
	}
}

func TestAFaultIsCountedOnceAcrossStops(t *testing.T) {
	w := newWorkspace(t)
	a := w.run(0, "sweep dial --seeds 1 --stop-at 25%,50% --episodes 1 --set env.fault=rare --steps 1024 --out s")
	alone, err := rundir.ReadStatus(w.path("s/trials/1-seed1"))
	w.must(err)
	if len(a.Findings) == 0 || len(alone.Findings) == 0 || a.Findings[0].Count != alone.Findings[0].Count {
		t.Errorf("the sweep has %+v, and its trial %+v", a.Findings, alone.Findings)
	}
}
