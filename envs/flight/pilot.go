package flight

import "math"

// The pilot's numbers are the best that a search found.
const (
	turnGain, climbGain, damping = 4.0, 8.0, 0.5
	// It gives half throttle with the goal this far off the nose at this distance.
	slowAngle, slowDistance = 1.2, 8000.0
)

// pilot is the baseline, and sees what a policy sees. It points the nose at the goal, and slows
// down to tighten its turn while the goal is near and far off the nose.
func pilot(obs, action []float32) {
	forward, right, up := float64(obs[obsGoal]), float64(obs[obsGoal+1]), float64(obs[obsGoal+2])
	// Turning is about the vertical, so the goal is first seen from a level nose.
	pitch := float64(obs[obsPitch])
	sin, cos := math.Sincos(pitch)
	forward, up = forward*cos-up*sin, forward*sin+up*cos
	bearing, elevation := math.Atan2(right, forward), math.Atan2(up, math.Hypot(forward, right))

	stick := func(x float64) float32 { return float32(min(max(x, -1), 1)) }
	action[throttle] = stick(4*(slowAngle-math.Abs(bearing)) + 2*(float64(obs[obsGoalDistance])/slowDistance-1))
	action[turn] = stick(turnGain*bearing - damping*float64(obs[obsTurnRate])/maxTurn)
	action[climb] = stick(climbGain*(elevation-pitch) - damping*float64(obs[obsClimbRate])/maxClimb)
}

func (a *aircraft) flyByScript() {
	var obs [obsSize]float32
	var action [controls]float32
	a.observe(obs[:])
	pilot(obs[:], action[:])
	a.fly(action[:])
}
