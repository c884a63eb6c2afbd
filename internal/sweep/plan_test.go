package sweep_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/sweep"
)

func plan(t *testing.T, r sweep.Request) *sweep.Plan {
	t.Helper()
	r.Environment = "dial"
	p, err := sweep.NewPlan(r, sweep.Commands{NewConfig: surefoot.NewConfig})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func described(p *sweep.Plan) (lines []string) {
	for _, c := range p.Candidates {
		lines = append(lines, sweep.Describe(p.Keys, c.Settings))
	}
	return lines
}

func TestGrids(t *testing.T) {
	for grids, want := range map[string]string{
		"gamma=0.9,0.5;worlds=1,2": "gamma=0.9 worlds=1;gamma=0.9 worlds=2;" +
			"gamma=0.5 worlds=1;gamma=0.5 worlds=2",
		"parameters.x={uniform=[0,1]},3":       `parameters.x={"uniform":[0,1]};parameters.x=3`,
		"ppo.batch=1000, 1e3,1_000,2e3":        "ppo.batch=1000;ppo.batch=2000",
		"net.hidden=[8,8],[16],[]":             "net.hidden=[8,8];net.hidden=[16];net.hidden=[]",
		"ppo.batch+ppo.minibatch=100,(200,50)": "ppo.batch=100 ppo.minibatch=100;ppo.batch=200 ppo.minibatch=50",
		`env.label=it's,"a,b";seed=3,7`:        "env.label=it's;env.label=a,b",
		"algo=ppo,dqn;normalize.observations=false": "algo=ppo normalize.observations=false;" +
			"algo=dqn normalize.observations=false",
	} {
		if got := strings.Join(described(plan(t, sweep.Request{Grid: strings.Split(grids, ";")})), ";"); got != want {
			t.Errorf("%s gives %s", grids, got)
		}
	}
}

func TestDrawsFollowTheirRangeAndTheSeed(t *testing.T) {
	ranges := []string{"learning_rate=log:1e-5:1e-1", "gamma=uniform:0.9:1", "ppo.epochs=uniform:1:4"}
	r := sweep.Request{Random: ranges, Draws: 1000}
	p := plan(t, r)
	for key, quartiles := range map[string][]float64{
		"learning_rate": {1e-5, 1e-4, 1e-3, 1e-2, 1e-1},
		"gamma":         {0.9, 0.925, 0.95, 0.975, 1},
		"ppo.epochs":    {1, 1, 2, 3, 4},
	} {
		counts := make([]int, 4)
		for _, c := range p.Candidates {
			v, _ := c.Settings[key].(json.Number).Float64()
			if v < quartiles[0] || v > quartiles[4] {
				t.Fatalf("%s is %v", key, v)
			}
			quarter, _ := slices.BinarySearch(quartiles[1:], v)
			counts[quarter]++
		}
		if slices.Min(counts) < 200 || slices.Max(counts) > 300 {
			t.Errorf("the quarters of %s have %v", key, counts)
		}
	}
	r.Draws = 10
	if few := described(plan(t, r)); !slices.Equal(few, described(p)[:10]) {
		t.Errorf("fewer draws are other draws: %v", few)
	}
	r.Settings = surefoot.Settings{"seed": 2}
	if slices.Equal(described(plan(t, r)), described(p)[:10]) {
		t.Error("another seed gives the same draws")
	}
	if all := described(plan(t, sweep.Request{Random: []string{"worlds=int:1:2", "algo=choice:ppo,a2c"}})); len(all) != 4 {
		t.Errorf("a space of four gives %v", all)
	}
}

func TestAPlanWithItsKeysInAnotherOrderIsStillASweep(t *testing.T) {
	folder := t.TempDir()
	var byKey map[string]json.RawMessage
	written, _ := json.Marshal(plan(t, sweep.Request{Grid: []string{"gamma=0.9,0.99"}}))
	err := json.Unmarshal(written, &byKey)
	sorted, _ := json.MarshalIndent(byKey, "", "  ")
	if err := errors.Join(err, os.WriteFile(filepath.Join(folder, sweep.PlanFile), sorted, 0o666)); err != nil {
		t.Fatal(err)
	}
	if r, err := sweep.Read(folder); err != nil || len(r.Ranking) != 2 {
		t.Errorf("it reads as %+v, %v", r, err)
	}
}

func TestAForeignFolderIsNoSweep(t *testing.T) {
	folder := t.TempDir()
	for _, text := range []string{
		"", `{"method": "bayes"}`, `{"name": "sweep_version"}`,
		`{"of": {"sweep_version": 1}}`, `["sweep_version"]`, `{"a": [`,
	} {
		if err := os.WriteFile(filepath.Join(folder, sweep.PlanFile), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := sweep.Read(folder); !errors.Is(err, sweep.ErrNotSweep) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
