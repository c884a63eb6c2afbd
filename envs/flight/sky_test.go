package flight

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

func build(changes env.Options) (env.Env, error) {
	options := maps.Clone(Definition.Options)
	maps.Copy(options, changes)
	return Definition.New(options)
}

// play shows act every agent of every step, and gives the goals per thousand steps.
func play(t *testing.T, options env.Options, steps int, act func(*env.Agent)) float64 {
	t.Helper()
	world, err := build(options)
	if err != nil {
		t.Fatal(err)
	}
	d := env.NewDriver(world.Spec())
	err = world.Reset(1, d.Begin(true))
	var goals, rewards, decisions float64
	for range steps {
		agents, over := d.Finish()
		if err != nil || over != env.Running {
			t.Fatalf("the world ended as %v, with %v", over, err)
		}
		for _, a := range agents {
			act(a)
		}
		err = world.Step(d.Begin(false))
		agents, _ = d.Finish()
		for _, a := range agents {
			rewards += a.Reward
		}
		goals, decisions = goals+float64(len(d.Counted())), decisions+float64(len(agents))
	}
	if rewards != goals {
		t.Errorf("%v goals paid %v", goals, rewards)
	}
	return 1000 * goals / decisions
}

func TestBaselinesAreAsTheManualSays(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	atRandom := func(a *env.Agent) {
		for i := range a.Action {
			a.Action[i] = 2*rng.Float32() - 1
		}
	}
	piloted := play(t, nil, 1000, func(a *env.Agent) { pilot(a.Obs, a.Action) })
	scripted, random := play(t, env.Options{"scripted": true}, 1000, atRandom), play(t, nil, 1000, atRandom)
	t.Logf("goals per thousand steps: %.2f for the pilot, and %.2f at random", piloted, random)
	if math.Abs(piloted-18.4) > 0.3 || scripted != piloted || random > 0.2 {
		t.Errorf("the pilot has %v, env.scripted %v, and random actions %v", piloted, scripted, random)
	}
}

func TestAircraftKeepToTheirLimits(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	play(t, env.Options{"agents": 20}, 2500, func(a *env.Agent) {
		of := func(at int) vector { return vector{float64(a.Obs[at]), float64(a.Obs[at+1]), float64(a.Obs[at+2])} }
		for i, x := range of(obsPosition) {
			if x < 0 || x > mapSize[i] {
				t.Fatalf("%s is outside the map: %v", a.Name, a.Obs)
			}
		}
		distance := float64(a.Obs[obsGoalDistance])
		if of(obsVelocity).length() > fastest+1 || distance < goalRadius || math.Abs(of(obsGoal).length()-distance) > 0.1 ||
			math.Abs(float64(a.Obs[obsTurnRate])) > maxTurn || math.Abs(float64(a.Obs[obsClimbRate])) > maxClimb {
			t.Fatalf("%s sees %v", a.Name, a.Obs)
		}
		if i := rng.IntN(30); i < controls { // hard over, and held for a while
			a.Action[i] = float32(2*rng.IntN(2) - 1)
		}
	})
}

func TestALifeIsTruncatedAndBeginsAgainAtASpawnPoint(t *testing.T) {
	ages, points := map[int]int{}, map[[3]float32]bool{}
	play(t, env.Options{"life_steps": 5}, 31, func(a *env.Agent) {
		truncated := a.Ending == env.Truncated
		if truncated != (ages[a.Slot] == 5) || !a.Asked || (truncated && a.Final[obsGoalDistance] == 0) {
			t.Fatalf("at the age of %d: %+v", ages[a.Slot], a)
		}
		ages[a.Slot] %= 5
		if ages[a.Slot] == 0 {
			points[[3]float32(a.Obs[obsPosition:])] = true
		}
		ages[a.Slot]++
	})
	if len(ages) != 200 || len(points) != 80 {
		t.Errorf("%d aircraft began at %d points", len(ages), len(points))
	}
}

func TestBadOptionsAreAllNamed(t *testing.T) {
	_, err := build(env.Options{"agents": 0, "life_steps": -1})
	text := fmt.Sprint(err)
	if !strings.Contains(text, "env.agents is 0") || !strings.Contains(text, "env.life_steps is -1") {
		t.Errorf("got %v", err)
	}
}
