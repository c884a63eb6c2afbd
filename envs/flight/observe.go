package flight

import "github.com/surefoot-rl/surefoot/env"

// Where each part of an observation begins.
const (
	obsPosition     = 0
	obsVelocity     = 3 // forward, right and up
	obsGoal         = 6 // likewise
	obsGoalDistance = 9
	obsPitch        = 10
	obsTurnRate     = 11
	obsClimbRate    = 12
	obsSize         = 13
)

func (s *sky) Spec() env.Spec {
	spec := env.Spec{Endless: true, MaxAgents: s.agents, Interval: tick, Groups: []env.Group{{
		Name: env.DefaultGroup,
		Observation: []env.Field{
			env.Floats("position", 3), env.Floats("velocity", 3), env.Floats("goal", 3), env.Floats("goal_distance"),
			env.Floats("pitch"), env.Floats("turn_rate"), env.Floats("climb_rate"),
		},
		Action: []env.Head{
			env.Continuous("throttle", -1, 1), env.Continuous("turn", -1, 1), env.Continuous("climb", -1, 1),
		},
	}}}
	if s.obstacles > 0 {
		spec.Groups[0].Observation = append(spec.Groups[0].Observation, nearby)
	}
	return spec
}

func (a *aircraft) observe(obs []float32) {
	toGoal := a.Goal.minus(a.Position)
	for i, axis := range a.Axes {
		obs[obsPosition+i] = float32(a.Position[i])
		obs[obsVelocity+i] = float32(a.Velocity.dot(axis))
		obs[obsGoal+i] = float32(toGoal.dot(axis))
	}
	obs[obsGoalDistance], obs[obsPitch] = float32(toGoal.length()), float32(a.Pitch)
	obs[obsTurnRate], obs[obsClimbRate] = float32(a.TurnRate), float32(a.ClimbRate)
}
