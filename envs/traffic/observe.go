package traffic

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// Where each part of an observation begins. A neighbour is a distance and then a speed.
const (
	obsPlace = iota
	obsSpeed
	obsOnRamp
	obsAhead
	obsOtherAhead  = obsAhead + 2
	obsBehind      = obsAhead + 4
	obsOtherBehind = obsAhead + 6
)

func (*road) Spec() env.Spec {
	fields := []env.Field{
		env.Floats("place").Within(0, roadLength),
		env.Floats("speed").Within(0, maxSpeed),
		env.Categories("on_ramp", 2),
	}
	for _, neighbour := range []string{"ahead", "other_ahead", "behind", "other_behind"} {
		fields = append(fields,
			env.Floats(neighbour+"_distance").Within(0, sensorRange),
			env.Floats(neighbour+"_relative_speed").Within(-maxSpeed, maxSpeed))
	}
	return env.Spec{Groups: []env.Group{{
		Name:        env.DefaultGroup,
		Observation: fields,
		Action:      []env.Head{env.Continuous("acceleration", -maxAcceleration, maxAcceleration)},
	}}}
}

func (r *road) observe(i int, obs []float32) {
	c := &r.Cars[i]
	obs[obsPlace], obs[obsSpeed] = float32(c.Place), float32(c.Speed)
	if c.Lane == rampLane && c.Place < mergePoint {
		obs[obsOnRamp] = 1
	}
	r.look(i, -1, obs[obsAhead:], obs[obsOtherAhead:])
	r.look(i, +1, obs[obsBehind:], obs[obsOtherBehind:])
}

// look goes one way along the list from car i, for the nearest car in its own line and the
// nearest in the other lane. Where there is none, it sees one at the limit of its range, keeping pace.
func (r *road) look(i, way int, own, other []float32) {
	c := &r.Cars[i]
	own[0], other[0] = sensorRange, sensorRange
	for j := i + way; j >= 0 && j < len(r.Cars); j += way {
		near := &r.Cars[j]
		distance := float32(math.Abs(near.Place - c.Place))
		if distance >= sensorRange {
			return
		}
		seen := other
		if inLine(c, near, c.Place, near.Place) {
			seen = own
		}
		if distance < seen[0] {
			seen[0], seen[1] = distance, float32(near.Speed-c.Speed)
		}
	}
}
