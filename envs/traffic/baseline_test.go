package traffic

import (
	"maps"
	"math"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

func build(t *testing.T, changes env.Options) *road {
	t.Helper()
	options := maps.Clone(Definition.Options)
	maps.Copy(options, changes)
	world, err := Definition.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return world.(*road)
}

// cruise plays one episode in which every car gets to one speed as fast as it can, and holds it.
// It shows each step's agents to watch.
func cruise(t *testing.T, r *road, seed uint64, speed float32, watch func(*env.Driver)) {
	t.Helper()
	d := env.NewDriver(r.Spec())
	for err := r.Reset(seed, d.Begin(true)); ; err = r.Step(d.Begin(false)) {
		if err != nil {
			t.Fatal(err)
		}
		watch(d)
		agents, over := d.Finish()
		if over != env.Running {
			return
		}
		for _, a := range agents {
			a.Action[0] = min(max((speed-a.Obs[obsSpeed])/tick, -maxAcceleration), maxAcceleration)
		}
	}
}

// BestCruise is the highest mean return of any constant speed. The test of training uses it too.
func BestCruise(t *testing.T) float64 {
	best := math.Inf(-1)
	for speed := float32(4); speed <= maxSpeed; speed += 2 {
		var total, lives, crashed float64
		for seed := range uint64(100) {
			cruise(t, build(t, nil), seed, speed, func(d *env.Driver) {
				agents, _ := d.Finish()
				for _, a := range agents {
					total += a.Reward
					if a.Ending != env.Running {
						lives++
					}
				}
				for _, name := range d.Counted() {
					if name == "crashed_cars" {
						crashed++
					}
				}
			})
		}
		t.Logf("%2.0f m/s: mean return %.3f, %.1f%% of cars crash", speed, total/lives, 100*crashed/lives)
		best = max(best, total/lives)
	}
	return best
}

func TestConstantSpeedBaseline(t *testing.T) {
	if best := BestCruise(t); math.Abs(best-0.433) > 0.01 {
		t.Errorf("the best constant speed returns %.3f, which is not what the manual says", best)
	}
}
