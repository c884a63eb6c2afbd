package envtest_test

import (
	"math"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/env/envtest"
)

// derby has two teams of one, of whom the first leaves at once. Its last step is a test's.
type derby struct {
	last  func(f *env.Frame)
	steps int
}

func (*derby) Spec() env.Spec {
	rider := env.Group{Name: "rider", Observation: []env.Field{env.Floats("lap")}, Action: []env.Head{env.Binary("whip")}}
	return env.Spec{Groups: []env.Group{rider}, Teams: []string{"red", "blue"}, State: []env.Field{env.Floats("gap", 2)}}
}

func (d *derby) Reset(_ uint64, f *env.Frame) error {
	d.steps = 0
	f.Ask(f.JoinTeam("ada", "rider", "red"))
	f.Ask(f.JoinTeam("bob", "rider", "blue"))
	return nil
}

func (d *derby) Step(f *env.Frame) error {
	d.steps++
	if d.steps == 1 {
		f.End(0, env.Terminated)
		f.Ask(1)
		return nil
	}
	d.last(f)
	f.Over(env.Terminated)
	return nil
}

func TestTeamsAndStatesAreChecked(t *testing.T) {
	calls := 0.0
	unseeded := func() float64 { calls++; return calls }
	for want, last := range map[string]func(*env.Frame){
		"":                          func(f *env.Frame) { f.Reward(0, 1); f.RewardTeam("red", 1); f.Win("red") },
		"the reward for ada is NaN": func(f *env.Frame) { f.Reward(0, math.NaN()) },
		`team "rde" is not among`:   func(f *env.Frame) { f.RewardTeam("rde", 1) },
		"state gap[1] is +Inf":      func(f *env.Frame) { f.State()[1] = float32(math.Inf(1)) },
		"the pay of teams is":       func(f *env.Frame) { f.RewardTeam("red", unseeded()) },
		"state gap[0] is":           func(f *env.Frame) { f.State()[0] = float32(unseeded()) },
	} {
		r := &recorder{TB: t}
		envtest.Check(r, func() (env.Env, error) { return &derby{last: last}, nil })
		if !strings.Contains(r.failure, want) || want == "" && r.failure != "" {
			t.Errorf("want %q; got %q", want, r.failure)
		}
	}
}
