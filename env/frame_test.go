package env_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

var (
	cars = env.Group{
		Name:        "cars",
		Observation: []env.Field{env.Floats("speed")},
		Action:      []env.Head{env.Discrete("gear", 2)},
	}
	ships = env.Group{
		Name:        "ships",
		Observation: []env.Field{env.Floats("place", 3)},
		Action:      []env.Head{env.Continuous("helm", -1, 1, 2)},
	}
)

// started is a driver in the step after one that asked each of the named cars.
func started(names ...string) (*env.Driver, *env.Frame) {
	d := env.NewDriver(env.Spec{Groups: []env.Group{cars}})
	f := d.Begin(true)
	for _, name := range names {
		f.Ask(f.Join(name, "cars"))
	}
	return d, d.Begin(false)
}

func ask(f *env.Frame, slot int, value float32) {
	obs, _ := f.Ask(slot)
	obs[0] = value
}

func end(f *env.Frame, slot int, why env.Ending, value float32) {
	final, _ := f.End(slot, why)
	final[0] = value
}

// told puts into words what the trainer would learn from a step.
func told(d *env.Driver) string {
	agents, over := d.Finish()
	endings := map[env.Ending]string{env.Dropped: "dropped", env.Truncated: "truncated", env.Terminated: "terminated"}
	var parts []string
	for _, a := range agents {
		words := a.Name
		if a.Reward != 0 {
			words += fmt.Sprint(" paid ", a.Reward)
		}
		if a.Ending != env.Running {
			words += " " + endings[a.Ending]
		}
		if a.Ending == env.Truncated {
			words += fmt.Sprint(" at ", a.Final[0])
		}
		if a.Asked {
			words += fmt.Sprint(" sees ", a.Obs[0])
		}
		parts = append(parts, words)
	}
	if over != env.Running {
		parts = append(parts, "over "+endings[over])
	}
	return strings.Join(parts, "; ")
}

func TestOneStep(t *testing.T) {
	for name, c := range map[string]struct {
		step func(*env.Frame)
		want string
	}{
		"nothing happens": {func(*env.Frame) {}, ""},
		"rewards add up, on and off a turn": {func(f *env.Frame) {
			f.Reward(0, 1)
			ask(f, 0, 7)
			f.Reward(0, 2)
			f.Reward(1, -1)
		}, "a paid 3 sees 7; b paid -1"},
		"a reward before the first action is left out": {func(f *env.Frame) {
			slot := f.Join("c", "cars")
			f.Reward(slot, 5)
			ask(f, slot, 1)
		}, "c sees 1"},
		"End withdraws an Ask": {func(f *env.Frame) {
			ask(f, 0, 1)
			end(f, 0, env.Truncated, 2)
		}, "a truncated at 2"},
		"a life that never acted has no ending": {func(f *env.Frame) {
			slot := f.Join("c", "cars")
			ask(f, slot, 1)
			end(f, slot, env.Terminated, 2)
		}, "c"},
		"End then Ask is a new life": {func(f *env.Frame) {
			end(f, 0, env.Truncated, 1)
			ask(f, 0, 2)
			f.Reward(0, 4)
		}, "a paid 4 truncated at 1 sees 2"},
		"ending the new life leaves the old one alone": {func(f *env.Frame) {
			end(f, 0, env.Truncated, 1)
			ask(f, 0, 2)
			end(f, 0, env.Terminated, 3)
		}, "a truncated at 1"},
		"termination wins in either order": {func(f *env.Frame) {
			f.End(0, env.Truncated)
			f.End(0, env.Terminated)
			f.End(1, env.Terminated)
			f.End(1, env.Truncated)
		}, "a terminated; b terminated"},
		"Over terminates those who wait": {func(f *env.Frame) {
			f.Over(env.Terminated)
			f.Over(env.Truncated)
		}, "a terminated; b terminated; over terminated"},
		"Over truncates the asked and drops those who wait": {func(f *env.Frame) {
			f.Over(env.Truncated)
			ask(f, 0, 9)
		}, "a truncated at 9; b dropped; over truncated"},
		"Over leaves an agent's own ending": {func(f *env.Frame) {
			end(f, 0, env.Truncated, 1)
			ask(f, 0, 2)
			f.Over(env.Terminated)
		}, "a truncated at 1; b terminated; over terminated"},
		"joining on the last step": {func(f *env.Frame) {
			ask(f, f.Join("c", "cars"), 1)
			f.Over(env.Truncated)
		}, "c; a dropped; b dropped; over truncated"},
	} {
		d, f := started("a", "b")
		c.step(f)
		if first, again := told(d), told(d); first != c.want || again != c.want {
			t.Errorf("%s: got %q, then %q; want %q", name, first, again, c.want)
		}
	}
}

func TestCutFollowsFinish(t *testing.T) {
	d, f := started("a", "b")
	ask(f, 1, 4)
	d.Finish()
	d.Cut()
	if got, want := told(d), "b truncated at 4; a dropped; over truncated"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAStepStartsClean(t *testing.T) {
	d, f := started("a")
	obs, legal := f.Ask(0)
	obs[0], legal[1] = 5, false
	f.Reward(0, 1)
	f.Count("goals")
	f.Count("goals")
	if got := d.Counted(); !slices.Equal(got, []string{"goals", "goals"}) {
		t.Errorf("counted %v", got)
	}
	_, legal = d.Begin(false).Ask(0)
	if got := told(d); got != "a sees 0" || !legal[1] || len(d.Counted()) != 0 {
		t.Errorf("got %q, the mask %v and the counts %v", got, legal, d.Counted())
	}
}

func TestAnActionWaitsForItsAgent(t *testing.T) {
	d, f := started("a")
	f.Ask(0)
	agents, _ := d.Finish()
	agents[0].Action[0] = 1
	d.Begin(false)
	if got := d.Begin(false).Action(0); got[0] != 1 {
		t.Errorf("two steps on, the action is %v", got)
	}
}

func TestSlotsAreReused(t *testing.T) {
	d, f := started("a", "b", "c")
	f.End(0, env.Terminated)
	f.Ask(0)
	f.End(1, env.Terminated)
	if slot := f.Join("d", "cars"); slot != 3 {
		t.Errorf("a slot is taken until the step ends, but d got %d", slot)
	}
	f = d.Begin(false)
	f.Declare(ships)
	f.Declare(env.Group{Name: "ships"})
	slot := f.Join("e", "ships")
	f.Reward(slot, 1)
	obs, legal := f.Ask(slot)
	if got := told(d); slot != 1 || len(obs) != 3 || len(legal) != 0 || got != "e sees 0" || len(d.Groups()) != 2 {
		t.Errorf("slot %d, observation %v, mask %v, %q, %d groups", slot, obs, legal, got, len(d.Groups()))
	}
	f = d.Begin(true)
	for want := range 6 {
		if slot := f.Join("f", "cars"); slot != want {
			t.Errorf("after a reset, got slot %d, want %d", slot, want)
		}
	}
}

func TestMisusePanics(t *testing.T) {
	for want, misuse := range map[string]func(*env.Driver, *env.Frame){
		"no such group":           func(_ *env.Driver, f *env.Frame) { f.Join("b", "boats") },
		"Ask(1): nobody holds":    func(_ *env.Driver, f *env.Frame) { f.Ask(1) },
		"End(-1): nobody holds":   func(_ *env.Driver, f *env.Frame) { f.End(-1, env.Terminated) },
		"Ask(0): nobody holds":    func(d *env.Driver, _ *env.Frame) { d.Begin(true).Ask(0) },
		"Reward(0): nobody holds": func(d *env.Driver, _ *env.Frame) { d.Begin(true).Reward(0, 1) },
		"Spec declares none":      func(_ *env.Driver, f *env.Frame) { f.State() },
		"call Tie":                func(_ *env.Driver, f *env.Frame) { f.Win("") },
		`"a" was already asked`:   func(_ *env.Driver, f *env.Frame) { f.Ask(0); f.Ask(0) },
		`"b" has not been asked`:  func(_ *env.Driver, f *env.Frame) { f.Action(f.Join("b", "cars")) },
		"End: the ending is 0":    func(_ *env.Driver, f *env.Frame) { f.End(0, env.Running) },
		"Over: the ending is 9":   func(_ *env.Driver, f *env.Frame) { f.Over(9) },
		`Declare: group "boats"`:  func(_ *env.Driver, f *env.Frame) { f.Declare(env.Group{Name: "boats"}) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("the panic was %s", got)
				}
			}()
			misuse(started("a"))
		})
	}
}

func TestALoadedDriverGoesOnTheSame(t *testing.T) {
	d, f := started("waits", "left", "leaves", "asked")
	f.End(1, env.Terminated)
	f = d.Begin(false)
	f.End(2, env.Terminated)
	ask(f, 3, 6)
	f.Declare(ships)
	ask(f, f.Join("ship", "ships"), 8)
	agents, _ := d.Finish()
	agents[1].Action[0] = 1
	saved, err := d.Save()
	if err != nil {
		t.Fatal(err)
	}
	loaded := env.NewDriver(env.Spec{Groups: []env.Group{cars}})
	if err := loaded.Load(saved); err != nil {
		t.Fatal(err)
	}
	if got, want := told(loaded), "leaves; asked sees 6; ship sees 8"; got != want {
		t.Errorf("after Load: got %q, want %q", got, want)
	}
	for _, d := range []*env.Driver{d, loaded} {
		f := d.Begin(false)
		f.Reward(0, float64(f.Action(3)[0]))
		slots := []int{f.Join("x", "ships"), f.Join("y", "cars")}
		f.Over(env.Terminated)
		want := "waits paid 1 terminated; ship terminated; asked terminated; over terminated"
		if got := told(d); got != want || !slices.Equal(slots, []int{2, 4}) {
			t.Errorf("got %q and the slots %v", got, slots)
		}
	}
	if env.NewDriver(env.Spec{}).Load(saved[:len(saved)/2]) == nil {
		t.Error("half of a save was loaded")
	}
}

func TestSteadyStepsAllocateNothing(t *testing.T) {
	d, _ := started()
	slot := -1
	if n := testing.AllocsPerRun(100, func() {
		f := d.Begin(false)
		if slot >= 0 {
			f.End(slot, env.Terminated)
		}
		slot = f.Join("car", "cars")
		f.Ask(slot)
		f.Count("cars")
		d.Finish()
	}); n != 0 || slot > 1 {
		t.Errorf("a step makes %v allocations, and the last car had slot %d", n, slot)
	}
}
