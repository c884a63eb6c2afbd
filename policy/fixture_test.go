package policy_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/policy"
)

// The fixture is a file of format version 1 with random weights, which every later Surefoot must
// read alike. The Python package is held to the same cases, so never write either again.
const fixture = "testdata/version1.safetensors"

type fixtureCase struct {
	Group  string
	Obs    []float32
	Mask   []bool
	Action []float32
}

func cases(t *testing.T, group string) []fixtureCase {
	t.Helper()
	var all []fixtureCase
	if err := json.Unmarshal(read(t, "testdata/version1.json"), &all); err != nil {
		t.Fatal(err)
	}
	all = slices.DeleteFunc(all, func(c fixtureCase) bool { return c.Group != group })
	if len(all) == 0 {
		t.Fatalf("the fixture has no cases for %s", group)
	}
	return all
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	raw, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func actor(t *testing.T, group string) *policy.Actor {
	t.Helper()
	p, err := policy.Load(fixture)
	if err != nil {
		t.Fatal(err)
	}
	a, err := p.Actor(group)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func act(t *testing.T, a *policy.Actor, obs []float32, mask []bool) []float32 {
	t.Helper()
	action, err := a.Act(obs, mask)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Clone(action)
}

func TestVersion1GivesTheSameActions(t *testing.T) {
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }
	for _, group := range []string{"pilot", "player", "linear"} {
		a := actor(t, group)
		for i, c := range cases(t, group) {
			if got := act(t, a, c.Obs, c.Mask); !slices.EqualFunc(got, c.Action, near) {
				t.Errorf("%s, case %d: got %v, want %v", group, i, got, c.Action)
			}
		}
	}
}
