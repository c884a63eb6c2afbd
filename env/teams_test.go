package env_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

func TestAnAgentThatHasLeftIsPaidBySlotOrByName(t *testing.T) {
	d, f := started("a", "b", "c")
	f.End(0, env.Terminated)
	f.End(1, env.Terminated)
	f.End(f.Join("idle", "cars"), env.Terminated)
	f = d.Begin(false)
	f.Reward(0, 1)
	f.RewardByName("idle", 2) // it has no action to credit
	f.RewardByName("c", 3)
	if slot := f.Join("a", "cars"); slot != 0 {
		t.Errorf("it came back to slot %d", slot)
	}
	f.Join("new", "cars")
	f.Join("newer", "cars")
	f.RewardByName("b", 4) // whose slot has gone to another
	want := []env.Payment{{To: "a", Reward: 1}, {To: "b", Reward: 4}}
	if got := d.LateRewards(); !slices.Equal(got, want) || told(d) != "c paid 3" {
		t.Errorf("the late rewards are %v, and otherwise %s", got, told(d))
	}
	if d.Begin(false); len(d.LateRewards()) > 0 {
		t.Error("they are paid again on the next step")
	}
}

func TestTeamsAndTheStateAreSaved(t *testing.T) {
	spec := env.Spec{Groups: []env.Group{cars}, State: []env.Field{env.Floats("ball", 2)}}
	d := env.NewDriver(spec)
	f := d.Begin(true)
	f.Ask(f.JoinTeam("a", "cars", "red"))
	f.Ask(f.JoinTeam("b", "cars", "blue"))
	f = d.Begin(false)
	f.End(0, env.Terminated)
	f.State()[1] = 7
	d.Begin(false).Ask(1)
	saved, err := d.Save()
	loaded := env.NewDriver(spec)
	if err != nil || loaded.Load(saved) != nil {
		t.Fatal("it cannot be saved and loaded")
	}
	if agents, _ := loaded.Finish(); agents[0].Team != "blue" || loaded.State()[1] != 7 {
		t.Errorf("it has %+v, and the state %v", agents[0], loaded.State())
	}
	f = loaded.Begin(false)
	f.Reward(0, 1)
	f.RewardByName("b", 2)
	if len(loaded.LateRewards()) != 1 || told(loaded) != "b paid 2" {
		t.Errorf("the late rewards are %v, and otherwise %s", loaded.LateRewards(), told(loaded))
	}
	if loaded.Begin(true); loaded.State()[1] != 0 {
		t.Error("the state outlasts its episode")
	}
}

func TestSpecsWithTeamsAndCriticsAreValidated(t *testing.T) {
	seeing := func(fields ...env.Field) env.Spec {
		return env.Spec{Groups: []env.Group{{Name: "g", Observation: fields, Action: cars.Action}}}
	}
	for want, spec := range map[string]env.Spec{
		`two teams are named "red"`: {Teams: []string{"red", "red"}},
		"a state may not hold":      {State: []env.Field{env.Image("map", 8, 8, 1)}},
		`its state, field "ball"`:   {State: []env.Field{env.Floats("ball", 0)}},
		"would see nothing":         seeing(env.Floats("wind").ForCritic()),
		"only a whole set":          seeing(env.Set("cars", 2, env.Floats("fuel").ForCritic())),
	} {
		if err := spec.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q; got %v", want, err)
		}
	}
}
