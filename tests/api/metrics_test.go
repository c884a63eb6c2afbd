package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

func metricsOf(t *testing.T, run string) (lines []rundir.Line) {
	t.Helper()
	for raw := range bytes.Lines(read(t, run, rundir.MetricsFile)) {
		var line rundir.Line
		if err := json.Unmarshal(raw, &line); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, line)
	}
	return lines
}

func statusOf(t *testing.T, run string) rundir.Status {
	t.Helper()
	s, err := rundir.ReadStatus(run)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// gauged reports numbers of its own, and a new name on every step.
type gauged struct {
	pair
	steps int
}

func (g *gauged) Step(f *env.Frame) error {
	g.steps++
	f.Measure("step", float64(g.steps))
	f.Measure("step", math.NaN())
	f.Measure("nothing", math.Inf(1))
	f.Measure(fmt.Sprint("car ", g.steps), 1)
	return g.pair.Step(f)
}

func TestAWorldsOwnNumbersAreAveragedAndBounded(t *testing.T) {
	world := register(t.Name(), func() env.Env { return &gauged{} })
	result := trained(t, world, surefoot.Settings{"steps": 1000, "worlds": 1, "ppo.batch": 200, "agent_ids": 2})
	for i, line := range metricsOf(t, result.Run) {
		if _, has := line.World["nothing"]; has || line.World["step"] != 100*float64(i)+50.5 {
			t.Errorf("line %d has %v", i, line.World)
		}
	}
	if len(result.World) != 256 || result.World["step"] != 450.5 {
		t.Errorf("the result has %d names, and step is %v", len(result.World), result.World["step"])
	}
}

func TestTheStatusPlacesFindingsAndKeepsThemOverAResume(t *testing.T) {
	world := rules{step: echo, alter: func(p *puzzle, obs []float32, _ []bool) {
		if p.total == 333 && p.age > 0 {
			obs[1] = float32(math.NaN())
		}
	}}.register(t.Name())
	run := trained(t, world, surefoot.Settings{"steps": 600, "worlds": 1, "ppo.batch": 200}).Run
	if _, err := tryResuming(t, run, surefoot.Settings{"steps": 1200, "guard.on_fault": "stop"}); err == nil {
		t.Fatal("the second fault did not stop the run")
	}
	s := statusOf(t, run)
	if f := s.Findings; len(f) != 1 || f[0].Count != 2 || f[0].AtSteps != 933 || f[0].Report != "faults/0002" {
		t.Errorf("findings: %+v", s.Findings)
	}
	if s.Status != "stopped" || s.Steps != 800 || s.Total != 1200 || s.Error == "" {
		t.Errorf("status: %+v", s)
	}
}

func TestTheStatusSummarisesFieldsAndActions(t *testing.T) {
	world := rules{step: echo, alter: func(p *puzzle, obs []float32, legal []bool) {
		obs[2], legal[1] = float32(30_000*(p.age%2)), false
	}}.register(t.Name())
	run := trained(t, world, surefoot.Settings{"steps": 1000, "worlds": 1, "ppo.batch": 100}).Run
	g := statusOf(t, run).Groups[env.DefaultGroup]
	lamp := g.Observations[2]
	alternates := lamp.Min == 0 && lamp.Max == 30_000 && lamp.Mean == 15_000 && lamp.Std == 15_000
	if len(g.Observations) != 3 || lamp.Name != "lamp[2]" || !alternates {
		t.Errorf("observations: %+v", g.Observations)
	}
	shares := g.Actions[0].Shares
	if len(shares) != 3 || shares[1] != 0 || shares[0] == 0 || math.Abs(shares[0]+shares[2]-1) > 1e-9 {
		t.Errorf("actions: %+v", g.Actions)
	}

	flight := trained(t, "flight", surefoot.Settings{"steps": 1000, "worlds": 1, "env.agents": 5, "env.obstacles": 200})
	for _, g := range statusOf(t, flight.Run).Groups {
		counts := slices.IndexFunc(g.Observations, func(s rundir.Summary) bool { return s.Kind == "count" && s.Max > 0 })
		action := g.Actions[0]
		if counts < 0 || filepath.Ext(g.Observations[counts+1].Name) == "" || len(action.Shares) != 15 || action.Std == 0 {
			t.Errorf("flight: %+v", g)
		}
	}
}
