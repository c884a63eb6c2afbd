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
func (d desk) startHeld(line string) *command {
	d.Helper()
	d.write(holdFile, "")
	c := d.start(line)
	d.until(func() bool { return exists(d.path(heldFile)) })
	return c
}

func (d desk) release() { d.must(os.Remove(d.path(holdFile))) }

// killHeld leaves such a sweep as a power cut would.
func (d desk) killHeld(line string) {
	d.Helper()
	c := d.startHeld(line)
	d.must(c.Process.Kill())
	d.write(plugFile, "")
	_ = c.Wait()
	time.Sleep(100 * time.Millisecond)
	d.must(os.Remove(d.path(plugFile)))
	d.release()
}

// files gives all that is in a folder, by name.
func (d desk) files(folder string) map[string]string {
	d.Helper()
	all := map[string]string{}
	d.must(filepath.WalkDir(d.path(folder), func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			name, _ := filepath.Rel(d.folder, path)
			all[name] = d.read(name)
		}
		return err
	}))
	return all
}

func (d desk) unchanged(folder string, before map[string]string) {
	d.Helper()
	after := d.files(folder)
	for name := range after {
		if text, was := before[name]; !was || text != after[name] {
			d.Errorf("%s was written", name)
		}
	}
	if len(after) < len(before) {
		d.Errorf("%s had %d files, and has %d", folder, len(before), len(after))
	}
}

func (d desk) sameTable(got, want string) {
	d.Helper()
	if got, want := d.read(got+"/results.csv"), d.read(want+"/results.csv"); got != want {
		d.Errorf("the table is\n%s\nand should be\n%s", got, want)
	}
}

func needsUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open folder cannot be moved, and links may not be allowed")
	}
}

func TestASweepThatCannotWriteSaysSoAndAResumeFinishesIt(t *testing.T) {
	for name, obstruct := range map[string]func(desk) (undo string){
		"a trial's policy": func(d desk) string {
			d.must(os.MkdirAll(d.path("s/trials/2-seed1/policy.safetensors/x"), 0o777))
			return "s/trials/2-seed1/policy.safetensors"
		},
		"a trial's folder": func(d desk) string {
			d.write("s/trials/3-seed1", "")
			return "s/trials/3-seed1"
		},
		"a world's own file": func(d desk) string {
			d.write(fullFile, "")
			return fullFile
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			c := d.startHeld(held + " --out s")
			undo := obstruct(d)
			d.release()
			a := c.wait(1)
			if a.Status != "stopped" || strings.Contains(a.statuses(), "stopped") || exists(d.path("s/best.toml")) {
				t.Errorf("got %+v", a)
			}
			d.mentions(a.prose, "Stopped after 0 of 3 trials", "Once that is mended, go on:", " resume s\n")
			d.must(os.RemoveAll(d.path(undo)))
			if a := d.run(0, "resume s"); a.statuses() != "finished finished finished" {
				t.Errorf("the resume gave %s", a.statuses())
			}
			d.mentions(d.read("s/best.toml"), "pay = 3")
		})
	}
}

func TestATableThatCannotBeWrittenCostsNothingElse(t *testing.T) {
	d := newDesk(t)
	c := d.startHeld(held + " --out s")
	d.must(os.Mkdir(d.path("s/results.csv"), 0o777))
	d.release()
	if a := c.wait(1); !strings.Contains(a.Error, "results.csv") || strings.Contains(a.prose, "with this table in") {
		t.Errorf("got %+v", a)
	}
	d.mentions(d.read("s/best.toml"), "pay = 3")
	d.must(os.Remove(d.path("s/results.csv")))
	d.run(0, "resume s")
	d.mentions(d.read("s/results.csv"), "1,3,3,")
}

func TestARunningSweepFollowsItsFolderAndSparesANewOne(t *testing.T) {
	needsUnix(t)
	for now, slip := range map[string]func(desk) error{
		"renamed":   func(d desk) error { return os.Rename(d.path("s"), d.path("renamed")) },
		"s-rescued": func(d desk) error { return removeAll(d.path("s")) },
	} {
		t.Run(now, func(t *testing.T) {
			d := newDesk(t)
			d.run(0, "train dial --out first")
			c := d.startHeld(held + " --from first --out s")
			d.must(os.RemoveAll(d.path("first")))
			d.must(slip(d))
			d.run(0, "sweep dial --grid env.pay=7,8,9 --episodes 1 --out s")
			second := d.files("s")
			d.release()
			a := c.wait(0)
			d.unchanged("s", second)
			if a.Run != now || a.statuses() != "finished finished finished" {
				t.Fatalf("got %+v", a)
			}
			d.mentions(a.prose, "saved in "+now)
			d.run(0, "resume "+now)
			for _, trial := range a.Trials {
				d.run(0, "eval --episodes 1 "+now+"/"+trial.Run)
			}
			d.run(0, "train --out best "+now+"/best.toml")
			if left, _ := filepath.Glob(d.path("*/trials/*-rescued*")); left != nil {
				t.Errorf("it left %v", left)
			}
		})
	}
}

func TestARemovedSweepThatIsInterruptedKeepsItsRunningTrial(t *testing.T) {
	needsUnix(t)
	d := newDesk(t)
	c := d.start("sweep dial --seeds 1 --steps 1e12 --out s")
	d.until(func() bool { return exists(d.path("s/trials/1-seed1/status.json")) })
	d.must(removeAll(d.path("s")))
	d.must(c.Process.Signal(os.Interrupt))
	d.mentions(c.wait(130).prose, "s was removed", "resume s-rescued")
	d.run(0, "eval --episodes 1 s-rescued/trials/1-seed1")
	if exists(d.path("s")) {
		t.Errorf("it left %v", d.files("s"))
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
	d := newDesk(t)
	c := d.startHeld(held + " --out s")
	for _, name := range []string{sweep.PlanFile, sweep.JournalFile, "sweep-settings.json", "trials/1-seed1"} {
		d.must(os.RemoveAll(d.path("s/" + name)))
	}
	d.release()
	c.wait(0)
	before := d.files("s")
	if a := d.run(0, "resume s"); a.statuses() != "finished finished finished" {
		t.Errorf("it reads as %s", a.statuses())
	}
	d.unchanged("s", before)
}

func TestATrialThatWasChangedByHandIsSetAsideAndTrainedAgain(t *testing.T) {
	const first, second = "s/trials/1-seed1", "s/trials/2-seed1"
	for why, slip := range map[string]func(desk) (trial string){
		"its steps had been changed": func(d desk) string {
			d.run(0, "resume --steps 512 "+first)
			return first
		},
		"trained past its stop, to step 256": func(d desk) string {
			d.run(0, "resume "+second)
			return second
		},
		"its env.pay had been changed": func(d desk) string {
			d.write(first+"/config.toml", strings.Replace(d.read(first+"/config.toml"), "pay = 2", "pay = 9", 1))
			return first
		},
		"its checkpoints were gone": func(d desk) string {
			d.must(os.RemoveAll(d.path(first + "/checkpoints")))
			return first
		},
		"its config.toml was gone": func(d desk) string {
			d.must(os.Remove(d.path(first + "/config.toml")))
			return first
		},
	} {
		t.Run(why, func(t *testing.T) {
			d := newDesk(t)
			d.killHeld(held + " --out s")
			trial := slip(d)
			weights := d.weights(trial)
			a := d.run(0, "resume s")
			d.mentions(a.prose, why, "set-aside-1")
			if d.weights(trial+"/set-aside-1") != weights || a.statuses() != "finished finished finished" {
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
	d := newDesk(t)
	d.run(0, "sweep dial --grid env.pay=1,2 --seeds 2 --episodes 1 --out s")
	for name, edit := range map[string][2]string{
		"s/sweep.json": {`"seeds":[1,2]`, `"seeds":[2,1]`}, "s/sweep-settings.json": {"pay = 2", "pay = 5"},
	} {
		text := d.read(name)
		d.write(name, strings.Replace(text, edit[0], edit[1], 1))
		d.mentions(d.run(2, "resume s").Error, "not what the sweep began with")
		d.must(os.Remove(d.path(name)))
		d.mentions(d.run(1, "resume s").Error, "is gone")
		d.write(name, strings.ReplaceAll(text, "\n", "\r\n"))
	}
	table, best := d.read("s/results.csv"), d.read("s/best.toml")
	d.write("s/results.csv", table+"my sums")
	d.write("s/best.toml", "# mine\n"+best)
	d.mentions(d.run(0, "resume s").prose, "now results-edited.csv", "now best-edited.toml")
	if d.read("s/results-edited.csv") != table+"my sums" || d.read("s/best-edited.toml") != "# mine\n"+best {
		t.Error("an edit was lost")
	}

	// With no journal, the trials are scored again as they are.
	weights := d.weights("s/trials/1-seed1")
	d.must(os.Remove(d.path("s/" + sweep.JournalFile)))
	d.run(0, "resume s")
	if d.read("s/results.csv") != table || d.read("s/best.toml") != best || d.weights("s/trials/1-seed1") != weights {
		t.Errorf("the table is now\n%s", d.read("s/results.csv"))
	}
}

func TestAStrangersLinksLeadNoWriteOutOfTheSweep(t *testing.T) {
	needsUnix(t)
	d := newDesk(t)
	d.killHeld(held + " --out s")
	d.run(0, "train dial --out mine")
	mine := d.files("mine")
	for link, target := range map[string]string{
		sweep.JournalFile: "mine/metrics.jsonl", "trials": "mine", "trials/3-seed1": "mine",
		"results.csv": "mine/status.json",
	} {
		folder := "with-" + filepath.Base(link)
		d.must(os.CopyFS(d.path(folder), os.DirFS(d.path("s"))))
		d.must(os.RemoveAll(d.path(folder + "/" + link)))
		d.must(os.Symlink(d.path(target), d.path(folder+"/"+link)))
		d.mentions(d.run(1, "resume "+folder).Error, filepath.Base(link))
		d.unchanged("mine", mine)
	}
}

func TestEveryTrialHasTheSameOpponentAndStartThoughThoseTrainOn(t *testing.T) {
	d := newDesk(t)
	const small = " --steps 200 --set worlds=2 --set net.hidden=[8] --set ppo.batch=100"
	const line = "sweep bao --seeds 2 --episodes 4 --from rival --set opponent=rival --eval-set opponent=rival" + small
	d.run(0, "train bao --set opponent=random --out rival"+small)
	d.run(0, line+" --out s")
	weights := d.weights("s/trials/1-seed2")
	d.must(os.CopyFS(d.path("again"), os.DirFS(d.path("s"))))
	d.must(os.RemoveAll(d.path("again/trials")))
	d.must(os.Remove(d.path("again/" + sweep.JournalFile)))
	d.must(os.Rename(d.path("s"), d.path("first")))

	d.run(0, "resume rival --steps 2000 --set learning_rate=0.1")
	d.run(0, "resume again")
	d.sameTable("again", "first")
	if d.weights("again/trials/1-seed2") != weights {
		t.Error("a later trial learned something else")
	}
}

func TestACopiedProjectsSweepUsesTheWorldBesideIt(t *testing.T) {
	d := newDesk(t)
	const world = `
from gymnasium import spaces

class Coin:
    observation_space = action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, 1.0, True, False, {}
`
	d.must(os.Mkdir(d.path("project"), 0o777))
	d.write("project/coin.py", world)
	project := desk{t, d.path("project")}
	project.run(0, "sweep coin.py:Coin --seeds 1 --steps 64 --episodes 1 --set worlds=1 --out runs/s",
		"--python", testutil.Python(t), "--eval-set", "environment=coin.py:Coin")
	d.must(os.RemoveAll(d.path("project/runs/s/trials")))
	d.must(os.Remove(d.path("project/runs/s/" + sweep.JournalFile)))
	d.must(os.CopyFS(d.path("copy"), os.DirFS(d.path("project"))))
	d.write("copy/coin.py", strings.Replace(world, "1.0", "5.0", 1))
	a := d.run(0, "resume copy/runs/s")
	if *a.MeanReturn != 5 {
		t.Errorf("it scored %v", *a.MeanReturn)
	}
	d.mentions(a.prose, filepath.Join("copy", "coin.py:Coin"))
	d.mentions(d.read("copy/runs/s/best.toml"), filepath.Join("copy", "coin.py:Coin"))

	// A world that has gone missing is no fault of the trials' settings.
	d.write("project/runs/s/"+sweep.JournalFile, `{"trial":0,"stage":0,"began":true}`)
	d.must(os.Rename(d.path("project/coin.py"), d.path("coin.txt")))
	d.mentions(project.run(1, "resume runs/s").Error, "coin.py", "Once that is mended")
	d.must(os.Rename(d.path("coin.txt"), d.path("project/coin.py")))
	if a := project.run(0, "resume runs/s"); *a.MeanReturn != 1 {
		t.Errorf("it scored %v", *a.MeanReturn)
	}
}

func TestAFaultIsCountedOnceAcrossStops(t *testing.T) {
	d := newDesk(t)
	a := d.run(0, "sweep dial --seeds 1 --stop-at 25%,50% --episodes 1 --set env.fault=rare --steps 1024 --out s")
	alone, err := rundir.ReadStatus(d.path("s/trials/1-seed1"))
	d.must(err)
	if len(a.Findings) == 0 || len(alone.Findings) == 0 || a.Findings[0].Count != alone.Findings[0].Count {
		t.Errorf("the sweep has %+v, and its trial %+v", a.Findings, alone.Findings)
	}
}
