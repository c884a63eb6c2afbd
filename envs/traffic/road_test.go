package traffic

import (
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

// stepWith puts cars on an empty road that nobody else enters, and takes one step at a steady speed.
func stepWith(t *testing.T, cars ...car) []*env.Agent {
	t.Helper()
	r := build(t, nil)
	r.entryChance = [lanes]float64{}
	d := env.NewDriver(r.Spec())
	f := d.Begin(true)
	if err := r.Reset(1, f); err != nil {
		t.Fatal(err)
	}
	for _, c := range cars {
		c.Slot = f.Join("car", env.DefaultGroup)
		r.Cars = append(r.Cars, c)
	}
	r.ask(f)
	if err := r.Step(d.Begin(false)); err != nil {
		t.Fatal(err)
	}
	agents, _ := d.Finish()
	return agents
}

func TestCollisions(t *testing.T) {
	for name, c := range map[string]struct {
		front, back car
		crash       bool
	}{
		"close behind":           {car{Place: 56, Speed: 10}, car{Place: 50, Speed: 10}, false},
		"from behind":            {car{Place: 56, Speed: 10}, car{Place: 50, Speed: 14}, true},
		"side by side":           {car{Place: 51, Speed: 10}, car{Lane: rampLane, Place: 50, Speed: 10}, false},
		"overtaking on the ramp": {car{Place: 51}, car{Lane: rampLane, Place: 50, Speed: 20}, false},
		"merging together":       {car{Place: 147, Speed: 10}, car{Lane: rampLane, Place: 144, Speed: 10}, true},
		"right through":          {car{Place: 151}, car{Lane: rampLane, Place: 147, Speed: 20}, true},
		"leaving in one step":    {car{Place: 249, Speed: 20}, car{Place: 242, Speed: 20}, false},
	} {
		for _, a := range stepWith(t, c.front, c.back) {
			if crashed := a.Reward < -1 && a.Ending == env.Terminated; crashed != c.crash {
				t.Errorf("%s: slot %d has reward %v and ending %v", name, a.Slot, a.Reward, a.Ending)
			}
		}
	}
}

func TestArrivalPaysForTheRoadThatWasLeft(t *testing.T) {
	a := stepWith(t, car{Place: 245, Speed: 20})[0]
	if math.Abs(a.Reward-(5.0/250-0.01)) > 1e-12 || a.Ending != env.Terminated || a.Asked {
		t.Errorf("got %+v", a)
	}
}

func TestACarSeesItsNearestNeighbours(t *testing.T) {
	agents := stepWith(t,
		car{Place: 155, Speed: 10}, // past the merge, so in everyone's line
		car{Place: 140, Speed: 2},
		car{Place: 130, Speed: 4},
		car{Lane: rampLane, Place: 120, Speed: 8},
		car{Place: 100, Speed: 12},
		car{Lane: rampLane, Place: 30, Speed: 12}, // out of sensorRange
	)
	want := [...]float32{124, 8, 1, 36, 2, 8, -4, sensorRange, 0, 18, 4}
	if got := [len(want)]float32(agents[3].Obs); got != want {
		t.Errorf("the car sees %v, want %v", got, want)
	}
}

func TestCarsComeAndGoOnTheLastStepUnderNewNames(t *testing.T) {
	var cameLast, leftLast bool
	for seed := range uint64(20) {
		r := build(t, env.Options{"seconds": 30.0})
		gone := map[string]bool{}
		cruise(t, r, seed, maxSpeed, func(d *env.Driver) {
			agents, over := d.Finish()
			for _, a := range agents {
				if gone[a.Name] {
					t.Fatalf("seed %d: %s came back", seed, a.Name)
				}
				gone[a.Name] = a.Ending != env.Running
				cameLast = cameLast || over != env.Running && a.Ending == env.Running
				leftLast = leftLast || over != env.Running && a.Ending == env.Terminated
			}
		})
		if r.Steps != 60 {
			t.Fatalf("30 seconds took %d steps", r.Steps)
		}
	}
	if !cameLast || !leftLast {
		t.Errorf("on a last step: a car came, %v; a car left, %v", cameLast, leftLast)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, changes := range map[string]env.Options{
		"env.main_flow is -1":   {"main_flow": -1.0},
		"env.ramp_flow is 9000": {"ramp_flow": 9000.0},
		"env.seconds is 0":      {"seconds": 0.0},
		"both 0":                {"main_flow": 0.0, "ramp_flow": 0.0},
	} {
		options := maps.Clone(Definition.Options)
		maps.Copy(options, changes)
		if _, err := Definition.New(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
