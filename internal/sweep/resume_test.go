package sweep_test

import (
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/sweep"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// await waits until so many of a sweep's jobs have an outcome, and a trial that is running has saved since.
func (w workspace) await(folder string, outcomes int) {
	w.Helper()
	newest := func() (latest time.Time) {
		policies, _ := filepath.Glob(w.path(folder + "/trials/*/policy.safetensors"))
		for _, policy := range policies {
			if info, err := os.Stat(policy); err == nil && info.ModTime().After(latest) {
				latest = info.ModTime()
			}
		}
		return latest
	}
	w.until(func() bool {
		journal, _ := os.ReadFile(w.path(folder + "/" + sweep.JournalFile))
		return strings.Count(string(journal), `"outcome"`) >= outcomes
	})
	before := newest()
	w.until(func() bool { return newest().After(before) })
}

func TestAKilledSweepResumesToTheSameTable(t *testing.T) {
	testutil.Heavy(t)
	// Each has 8 jobs before its stop, and at least 4 after it.
	const common = " --random learning_rate=log:1e-4:1e-1 --trials 4 --seeds 2 --stop-at 40% --episodes 10" +
		" --set checkpoint.every=0s --set net.hidden=[8] --set ppo.batch=100 --set worlds=2 --steps 2500"
	for name, world := range map[string]string{
		"worlds that save":   "cartpole",
		"worlds that cannot": "dial --set env.luck=1 --set env.analog=true",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			unbroken := w.run(0, "sweep "+world+common+" --parallel 3 --out unbroken")
			line := "sweep " + world + common + " --parallel 2 --out broken"
			for i, outcomes := range []int{1, 4, 8} {
				c := w.start(line)
				w.await("broken", outcomes)
				w.must(c.Process.Kill())
				if i == 1 { // otherwise the trials outlive it, and save
					w.write(powerCutFile, "")
					time.Sleep(100 * time.Millisecond)
					w.must(os.Remove(w.path(powerCutFile)))
					w.write("broken/"+sweep.JournalFile, w.read("broken/"+sweep.JournalFile)+`{"trial":7,"stage":0,"outcome":{"sta`)
				}
				_ = c.Wait()
				if r, err := sweep.Read(w.path("broken")); err != nil || r.Status != sweep.Interrupted {
					t.Fatalf("kill %d left %+v, %v", i, r, err)
				}
				line = "resume broken --parallel 2"
			}
			resumed := w.run(0, "resume broken --parallel 1")
			w.sameTable("broken", "unbroken")
			best := strings.ReplaceAll(w.read("unbroken/best.toml"), "unbroken", "broken")
			if !reflect.DeepEqual(resumed.Trials, unbroken.Trials) || w.read("broken/best.toml") != best {
				t.Errorf("resumed:\n%+v\nunbroken:\n%+v", resumed.Trials, unbroken.Trials)
			}
			for _, trial := range unbroken.Trials {
				if w.weights("broken/"+trial.Run) != w.weights("unbroken/"+trial.Run) {
					t.Errorf("the weights of %s differ", trial.Run)
				}
			}
		})
	}
}

func TestAnInterruptSavesAndOnlyOneProcessRunsASweep(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("one process cannot interrupt another")
	}
	w := newWorkspace(t)
	c := w.start("sweep dial --grid steps=64,1e12 --parallel 1 --set checkpoint.every=0s --out s")
	w.await("s", 1)
	w.mentions(w.run(2, "resume s").Error, "another process is running s")
	if r, err := sweep.Read(w.path("s")); err != nil || r.Status != sweep.Running || r.Trials[1].Status != sweep.Running {
		t.Errorf("it reads as %+v, %v", r, err)
	}
	w.must(c.Process.Signal(os.Interrupt))
	a := c.wait(130)
	if a.Status != "interrupted" || a.statuses() != "finished interrupted" || exists(w.path("s/best.toml")) {
		t.Errorf("got %+v", a)
	}
	w.mentions(a.stderr, "Interrupted after 1 of 2 trials", "Go on:")
	w.mentions(w.read("s/trials/2-seed1/status.json"), `"interrupted"`)
}

// The stored sweep was killed after its stop, with one trial failed and one pruned.
func TestASweepOfVersion1OpensAndFinishes(t *testing.T) {
	w := newWorkspace(t)
	w.must(os.CopyFS(w.path("s"), os.DirFS("testdata/v1")))
	r, err := sweep.Read(w.path("s"))
	w.must(err)
	if r.Status != sweep.Interrupted || *r.MeanReturn != 3 || r.Findings[0].Code != "reward.nonfinite" {
		t.Errorf("it reads as %+v", r)
	}
	if a := w.run(0, "resume s"); a.statuses() != "finished finished pruned pruned stopped" {
		t.Errorf("it ends as %s", a.statuses())
	}

	plan := w.read("s/" + sweep.PlanFile)
	w.write("s/"+sweep.PlanFile, strings.Replace(plan, `"sweep_version":1`, `"sweep_version":2`, 1))
	w.mentions(w.run(2, "resume s").Error, "newer Surefoot")
	w.write("s/"+sweep.PlanFile, plan[:len(plan)/2])
	w.mentions(w.run(1, "resume s").Error, "damaged")
}
