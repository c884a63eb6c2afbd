package sweep_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestATrialIsTheRunThatTrainWouldMake(t *testing.T) {
	w := newWorkspace(t)
	const common = " --steps 2000 --set net.hidden=[16]"
	a := w.run(0, "sweep cartpole --grid ppo.batch+ppo.minibatch=250,5e2 --seeds 2 --seed 4 "+
		"--episodes 9 --stop-at 50% --keep 0.99 --out s"+common)
	if a.Status != "finished" || a.statuses() != "finished finished finished finished" {
		t.Fatalf("got %+v", a)
	}
	last := a.Trials[3]
	settings := fmt.Sprint(last.Settings)
	if last.Run != "trials/2-seed5" || last.Seed != 5 || settings != "map[ppo.batch:500 ppo.minibatch:500]" {
		t.Errorf("the last trial is %+v", last)
	}
	w.run(0, "train cartpole --set ppo.batch=500 --set ppo.minibatch=500 --seed 5 --out alone"+common)
	if w.weights("alone") != w.weights("s/"+last.Run) {
		t.Error("the weights differ from train's")
	}
	if scored := w.run(0, "eval s/"+last.Run+" --episodes 9"); *scored.MeanReturn != *last.MeanReturn {
		t.Errorf("eval gives %v, and the sweep %v", *scored.MeanReturn, *last.MeanReturn)
	}
	w.run(0, "train s/best.toml --out best")
	best := map[any]string{250.0: "1", 500.0: "2"}[a.Ranking[0].Settings["ppo.batch"]]
	if w.weights("best") != w.weights("s/trials/"+best+"-seed4") {
		t.Error("best.toml does not repeat the first in the ranking")
	}
}

func TestTrialsGetTheDefaultsThatSuitTheirWorld(t *testing.T) {
	w := newWorkspace(t)
	const common = " --steps 64 --set env.size=32 --set max_episode_steps=8 --set worlds=2"
	// 8 epochs is the general default, and not that for pictures.
	a := w.run(0, "sweep orchard --grid ppo.epochs=1,8 --episodes 1 --stop-at 50% --keep 0.99 --out s"+common)
	w.run(0, "train orchard --set ppo.epochs=8 --out alone"+common)
	if a.statuses() != "finished finished" || w.weights("alone") != w.weights("s/trials/2-seed1") {
		t.Errorf("the trials are %s, or the weights differ from train's", a.statuses())
	}
	w.run(0, "resume s")
	w.mentions(w.read("s/best.toml"), "hidden = []", "activation = 'relu'")
}

func TestTheVerdictSaysWhetherLeadersCanBeToldApart(t *testing.T) {
	testutil.Heavy(t)
	w := newWorkspace(t)
	near := w.run(0, "sweep dial --grid env.pay=-50,1,1.001 --set env.luck=1 --set env.analog=true --seeds 3 --episodes 5")
	w.mentions(near.stderr, "The 2 leaders cannot be told apart with 3 seeds.", "95% interval", "trials/3-seed*",
		"Finished 9 of 9 trials", filepath.Join("runs", "dial-sweep", "best.toml"))
	for i, e := range near.Ranking {
		inside := e.Interval[0] < *e.MeanReturn && *e.MeanReturn < e.Interval[1]
		if *e.Rank != i+1 || e.Leading != (i < 2) || !inside || near.ClearLeader {
			t.Errorf("entry %d is %+v", i, e)
		}
	}
	far := w.run(0, "sweep dial --grid env.pay=1,50 --set env.luck=1 --seeds 2")
	if !far.ClearLeader || far.Ranking[0].Settings["env.pay"] != 50.0 || !exists(w.path("runs/dial-sweep-2")) {
		t.Errorf("got %+v", far)
	}
	if lone := w.run(0, "sweep dial --grid env.pay=1,50 --set env.luck=1"); lone.ClearLeader {
		t.Error("one seed made a clear leader")
	}
}

func TestTheVerdictWarnsOfMixedOpponents(t *testing.T) {
	testutil.Heavy(t)
	w := newWorkspace(t)
	for flags, warns := range map[string]bool{
		"":                            true,
		" --eval-set opponent=random": false,
		" --set eval.opponent=random": false,
	} {
		a := w.run(0, "sweep bao --grid opponent=random,greedy --steps 50 --episodes 1 "+
			"--set worlds=1 --set net.hidden=[4]"+flags)
		if strings.Contains(a.stderr, "different opponents") != warns {
			t.Errorf("with %q it says %s", flags, a.stderr)
		}
	}
}

func TestWeakTrialsArePrunedAtFixedSteps(t *testing.T) {
	w := newWorkspace(t)
	a := w.run(0, "sweep dial --grid env.pay=2,4,1,3 --stop-at 25%,128 --out s")
	var steps []int64
	for _, trial := range a.Trials {
		steps = append(steps, trial.Steps)
	}
	if a.statuses() != "pruned finished pruned pruned" || !slices.Equal(steps, []int64{64, 256, 64, 128}) ||
		*a.Trials[2].MeanReturn != 1 {
		t.Errorf("got %s, at %v", a.statuses(), steps)
	}
	w.mentions(a.stderr, "pruned at 128 steps", "Finished 1 of 4 trials (3 pruned)")
	if left, _ := filepath.Glob(w.path("s/trials/*/.stage")); left != nil {
		t.Errorf("it left %v", left)
	}
	w.run(0, "resume s/trials/3-seed1")
}

func TestAFailedTrialIsReportedWhileTheRestGoOn(t *testing.T) {
	w := newWorkspace(t)
	a := w.run(0, `sweep dial --grid env.fault=spoil,exit,"" --out s`)
	if a.Status != "finished" || a.statuses() != "stopped stopped finished" ||
		a.Trials[0].MeanReturn != nil || a.Ranking[1].Rank != nil {
		t.Fatalf("got %+v", a)
	}
	w.mentions(a.stderr, "Failed trials/1-seed1 env.fault=spoil: fault reward.nonfinite",
		"1 of 1 failed: fault env.crash", "resume s --retry")
	w.mentions(w.read("s/results.csv"), "fault reward.nonfinite: world")
	nan, crash := a.Trials[0].Findings[0], a.Trials[1].Findings[0]
	if nan.Code != "reward.nonfinite" || crash.Code != "env.crash" ||
		a.Findings[0].Report != "trials/1-seed1/"+nan.Report {
		t.Errorf("the findings are %+v", a.Findings)
	}
	w.mentions(crash.Message, "status 7", "words")
	w.run(3, "replay s/"+a.Findings[0].Report)

	w.write(fixedFile, "")
	if again := w.run(0, "resume s"); again.statuses() != a.statuses() {
		t.Errorf("unasked, a resume gave %s", again.statuses())
	}
	if again := w.run(0, "resume s --retry"); again.statuses() != "finished finished finished" || len(again.Findings) > 0 {
		t.Errorf("a retry gave %s, with %v", again.statuses(), again.Findings)
	}
}

func TestATrialWhoseProcessDiesOnceGoesOn(t *testing.T) {
	a := newWorkspace(t).run(0, "sweep dial --seeds 1", "--set", "env.fault=exit once")
	if a.statuses() != "finished" || len(a.Findings) != 1 || a.Findings[0].Code != "env.crash" {
		t.Errorf("got %+v", a)
	}
}

func TestASweepInWhichEveryTrialFailsIsAFault(t *testing.T) {
	w := newWorkspace(t)
	a := w.run(3, "sweep dial --seeds 2 --set env.fault=spoil --out s")
	if a.Status != "stopped" || a.MeanReturn != nil || exists(w.path("s/best.toml")) {
		t.Errorf("got %+v", a)
	}
}

func TestTextStaysTextInTheCSVAndTheTerminal(t *testing.T) {
	w := newWorkspace(t)
	a := w.run(0, "sweep dial --grid env.pay=-1 --out s", "--grid", `env.label==1+1,"+a,b",-x,@SUM(A1)," =1","\u001b[2J"`)
	rows, err := csv.NewReader(strings.NewReader(w.read("s/results.csv"))).ReadAll()
	w.must(err)
	var cells []string
	for _, row := range rows {
		cells = append(cells, row[2]+" "+row[3])
	}
	want := []string{"env.pay env.label", "-1 '=1+1", "-1 '+a,b", "-1 '-x", "-1 '@SUM(A1)", "-1 ' =1", "-1 \x1b[2J"}
	if !slices.Equal(cells, want) {
		t.Errorf("the cells are %q", cells)
	}
	if a.Trials[0].Settings["env.label"] != "=1+1" {
		t.Errorf("JSON has %v", a.Trials[0].Settings)
	}
}

func TestEveryTrialIsValidatedBeforeTheFirstStarts(t *testing.T) {
	w := newWorkspace(t)
	for line, phrases := range map[string][]string{
		"dial --grid gamma=0.9,1.5 --grid ppo.batch=64,0":   {"2 problems", "gamma = 1.5", "ppo.batch = 0"},
		"dial --grid ppo.bacth=1,2,3":                       {"ppo.bacth", "ppo.batch"},
		"dial --random gamma=uniform:0.5:1.0001 --trials 2": {"gamma = 1.0001"},
		"dial --random ppo.batch=uniform:1.5:9":             {"whole numbers"},
		"dial --random learning_rate=log:0:1":               {"above 0"},
		"dial --random learning_rate=1e-5:1e-2":             {"log:LOW:HIGH"},
		"dial --grid learning_rate=log:1e-5:1e-2":           {"is for --random"},
		"dial --grid net.hidden=[8,[8]":                     {"brackets"},
		"dial --grid gamma=0.9,,0.8":                        {"missing"},
		"dial --grid gamma":                                 {"KEY=A,B,C"},
		"dial --grid gamma+env.pay=(1,2,3)":                 {"one value for each"},
		"dial --grid gamma=0.9 --grid gamma=0.8":            {"twice"},
		"dial --grid steps=10,20 --steps 30":                {"also given one value"},
		"dial --grid seed=1,2 --seeds 2":                    {"either counted"},
		"dial --grid dqn.batch=8,16 --grid algo=ppo,a2c":    {"dqn.batch would change nothing", "--algo dqn"},
		"dial --grid groups.default.sac.batch=8,16":         {"no trial uses sac"},
		"dial --grid gamma=0.9 --trials 5":                  {"--seeds"},
		"dial --random gamma=uniform:0:1 --trials 1e9":      {"the limit is 10,000"},
		"dial --seeds 1e9":                                  {"too many seeds"},
		"dial --seeds 0":                                    {"at least 1"},
		"dial --seeds 2 --keep 0.5":                         {"needs --stop-at"},
		"dial --seeds 2 --stop-at 1e6,soon --keep 2":        {"have ended by then", "soon", "--keep 2"},
		"dial --seeds 2 --eval-set opponent=nobody":         {"nobody"},
		"dial":                         {"nothing to sweep"},
		"dail --seeds 2":               {"nearest built-in one is dial"},
		"listen:127.0.0.1:0 --seeds 2": {"starts its own games"},
		"dial --grid algo=ppo,dqn --set env.analog=true":        {"with algo=dqn", "continuous"},
		"dial --grid from=absent --set steps=64 --seeds 2":      {"absent"},
		"dial --grid env.analog=false,true --algo dqn --seed 3": {"with env.analog=true"},
	} {
		w.mentions(w.run(2, "sweep "+line+" --out new/s").Error, phrases...)
		if left, _ := os.ReadDir(w.folder); len(left) > 0 {
			t.Fatalf("%s left %v", line, left)
		}
	}
}

func TestNothingIsOverwrittenOrChanged(t *testing.T) {
	w := newWorkspace(t)
	w.run(0, "sweep dial --seeds 1 --out s")
	table := w.read("s/results.csv")
	w.write("results.csv", "mine")
	for line, phrase := range map[string]string{
		"sweep dial --seeds 2 --out s":                "resume s",
		"sweep dial --seeds 2 --out .":                "already has results.csv",
		"sweep dial --seeds 2 --out results.csv":      "is a file",
		"sweep dial --seeds 2 --out s/trials/1-seed1": "already has config.toml",
		"eval s":                          "is a sweep, not a run",
		"resume s --steps 999":            "cannot change steps",
		"resume s --set threads=-1":       "threads",
		"resume s/trials/1-seed1 --retry": "for a sweep",
	} {
		w.mentions(w.run(2, line).Error, phrase)
	}
	w.run(0, "resume s --set threads=1 --set ray.cpus=2 --set checkpoint.keep=3")
	if w.read("s/results.csv") != table || w.read("results.csv") != "mine" {
		t.Error("a table has changed")
	}
}

func TestGamesAreScoredAgainstTheChosenOpponent(t *testing.T) {
	w := newWorkspace(t)
	const line = "sweep bao --seeds 1 --steps 300 --episodes 12 --set net.hidden=[8] --set opponent=self "
	w.mentions(w.run(0, line).Verdict, "played itself")
	for i, more := range []string{"--set eval.opponent=greedy", "--set eval.opponent=random --eval-set opponent=greedy"} {
		a := w.run(0, fmt.Sprint(line, more, " --out s", i))
		scored := w.run(0, fmt.Sprint("eval s", i, "/trials/1-seed1 --episodes 12 --set opponent=greedy"))
		if *a.MeanReturn != *scored.MeanReturn || strings.Contains(a.Verdict, "played itself") {
			t.Errorf("%s gave %v, and eval %v. %s", more, *a.MeanReturn, *scored.MeanReturn, a.Verdict)
		}
	}
}

func TestAPythonWorldIsSweptWithoutItsFrozenGroup(t *testing.T) {
	w := newWorkspace(t)
	w.write("duel.py", `
from gymnasium import spaces

class Duel:
    possible_agents = ["left", "right"]
    observation_space = action_space = spaces.Discrete(2)

    def __init__(self, stake):
        self.stake = stake

    def reset(self, *, seed=None, options=None):
        return {"left": 0, "right": 1}, {}

    def step(self, actions):
        rewards = {"left": self.stake, "right": -self.stake}
        return {"left": 0, "right": 1}, rewards, {"__all__": True}, {"__all__": False}, {}
`)
	const groups = ` --set groups.left=["left"] --set groups.right=["right"] --set groups.right.frozen=true`
	a := w.run(0, "sweep duel.py:Duel --grid env.stake=1,2 --steps 64 --set worlds=2"+groups,
		"--python", testutil.Python(t))
	if a.statuses() != "finished finished" || *a.MeanReturn != 2 {
		t.Errorf("got %s, with %v", a.statuses(), *a.MeanReturn)
	}
}
