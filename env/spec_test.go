package env_test

import (
	"math"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

func mixedGroup() env.Group {
	dials := env.Head{Name: "dials", Kind: env.KindDiscrete, Shape: []int{2}, Low: []float32{-1}, High: []float32{1, 3}}
	return env.Group{
		Name:        "g",
		Observation: []env.Field{env.Floats("x"), env.Categories("board", 3, 2, 4)},
		Action:      []env.Head{dials, env.Binary("fire", 3), env.Continuous("helm", -1, 1)},
	}
}

func TestSizes(t *testing.T) {
	if obs, mask, action := mixedGroup().Sizes(); obs != 9 || mask != 3+5+6 || action != 6 {
		t.Errorf("got %d, %d and %d", obs, mask, action)
	}
}

func TestValidSpecs(t *testing.T) {
	open := mixedGroup()
	open.Observation[0] = env.Floats("x").Within(0, float32(math.Inf(1)))
	for _, spec := range []env.Spec{{}, {Groups: []env.Group{mixedGroup(), cars}}, {Groups: []env.Group{open}}} {
		if err := spec.Validate(); err != nil {
			t.Error(err)
		}
	}
}

func TestValidateNamesTheProblem(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for want, spoil := range map[string]func(*env.Group){
		"a group has no name":            func(g *env.Group) { g.Name = "" },
		"at least one observation field": func(g *env.Group) { g.Action = nil },
		`two fields are named "x"`:       func(g *env.Group) { g.Observation[1].Name = "x" },
		"a head has no name":             func(g *env.Group) { g.Action[1].Name = "" },
		`field "x": its shape is [2 0]`:  func(g *env.Group) { g.Observation[0].Shape = []int{2, 0} },
		"the limit is 16777216 values": func(g *env.Group) {
			g.Observation[0].Shape = []int{1 << 30, 1 << 30, 1 << 30}
		},
		"its network would have":             func(g *env.Group) { g.Observation[1] = env.Categories("id", 1<<20, 100) },
		"its scale is NaN":                   func(g *env.Group) { g.Observation[0].Scale = nan },
		`its kind is "binary"; a field`:      func(g *env.Group) { g.Observation[0].Kind = env.KindBinary },
		`its kind is "floats"; a head`:       func(g *env.Group) { g.Action[0].Kind = env.KindFloats },
		"with 1 low and 0 high bounds":       func(g *env.Group) { g.Observation[0].Low = []float32{0} },
		"from NaN to 1":                      func(g *env.Group) { g.Observation[0] = env.Floats("x").Within(nan, 1) },
		`head "none": its bounds run from 0`: func(g *env.Group) { g.Action[0] = env.Discrete("none", 0) },
		"must be whole numbers":              func(g *env.Group) { g.Observation[1].High[0] = 2.5 },
		"only categories can be clamped":     func(g *env.Group) { g.Observation[0].Clamp = true },
		"a text is floats of shape [128]":    func(g *env.Group) { g.Observation[0].Text = true },
		"needs finite bounds":                func(g *env.Group) { g.Action[2].High[0] = inf },
	} {
		g := mixedGroup()
		spoil(&g)
		if err := (env.Spec{Groups: []env.Group{g}}).Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestValidateReportsEverythingAtOnce(t *testing.T) {
	err := env.Spec{Groups: []env.Group{cars, {Name: "cars"}}, MaxAgents: -1}.Validate()
	for _, want := range []string{"MaxAgents is -1", `two groups are named "cars"`, "at least one"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
