// Package traffic is a one-lane road that an on-ramp joins. Each car is an agent that chooses
// its acceleration. Cars enter and leave on any step, the last included, and share one policy.
package traffic

import (
	"errors"
	"fmt"
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// Definition is the road. A car earns 1 over the road's length, and pays 0.02 for each second
// that it takes and 2 for a collision.
var Definition = env.Definition{
	Name:    "traffic",
	Summary: "Cars come and go on a road with an on-ramp, and must merge. A good return is 0.69.",
	Options: env.Options{
		"main_flow": 1400.0, // cars an hour
		"ramp_flow": 1000.0,
		"seconds":   120.0, // in an episode
	},
	New: newRoad,
	Tuned: map[string]string{
		"ppo": `steps = 600_000`,
	},
}

// Lengths are in metres, and times in seconds.
const (
	tick        = 0.5
	roadLength  = 250.0
	mergePoint  = 150.0 // along either lane
	carLength   = 5.0
	sensorRange = 60.0

	maxSpeed        = 20.0
	maxAcceleration = 4.0

	entryGap                   = 20.0
	slowestEntry, fastestEntry = 12.0, 18.0

	timeCost, collisionCost = 0.02, 2.0
)

// maxFlow is one car in every step.
const maxFlow = 3600 / tick

func newRoad(o env.Options) (env.Env, error) {
	r := &road{}
	var problems []error
	for lane, name := range [lanes]string{mainLane: "main_flow", rampLane: "ramp_flow"} {
		flow := o[name].(float64)
		if !(flow >= 0 && flow <= maxFlow) {
			err := fmt.Errorf("env.%s is %v; it must be from 0 to %v cars an hour", name, flow, maxFlow)
			problems = append(problems, err)
		}
		r.entryChance[lane] = flow / maxFlow
	}
	if r.entryChance == [lanes]float64{} {
		err := errors.New("env.main_flow and env.ramp_flow are both 0, so no car would ever come")
		problems = append(problems, err)
	}
	seconds := o["seconds"].(float64)
	if !(seconds > tick) || math.IsInf(seconds, 0) {
		err := fmt.Errorf("env.seconds is %v; it must be finite, and more than one step of %v", seconds, tick)
		problems = append(problems, err)
	}
	r.seconds = seconds
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return r, nil
}
