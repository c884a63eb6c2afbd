// Package flight is one sky that never ends, in which many aircraft share a policy and each
// flies to goals of its own. Observations are in raw world units, as a game engine gives them.
package flight

import (
	"errors"
	"fmt"

	"github.com/surefoot-rl/surefoot/env"
)

// Definition is the sky. A goal is worth 1 and a life is a thousand steps, so a return is
// goals per thousand steps.
var Definition = env.Definition{
	Name: "flight",
	Summary: "200 aircraft fly to goals in one endless world. " +
		"A return is goals per thousand steps. A good one is 18.",
	Options: env.Options{
		"agents":     200,
		"life_steps": 1000,
		"scripted":   false, // the scripted pilot flies, whatever the actions are
		"obstacles":  0,
		"radar":      6000.0, // how far an aircraft sees them
	},
	Controllers: map[string]env.Opponent{"pilot": func(t env.Turn) error {
		pilot(t.Obs, t.Action)
		return nil
	}},
	New: newSky,
	Tuned: map[string]string{
		"ppo": `
worlds = 1
steps = 6_000_000
gamma = 0.98
ppo = {batch = 12800, minibatch = 800, epochs = 4, lambda = 0.9}`,
		"a2c": `
worlds = 1
steps = 6_000_000
gamma = 0.98
ppo = {batch = 1600, lambda = 0.9}`,
	},
}

const maxAgents = 10_000

func newSky(o env.Options) (env.Env, error) {
	s := &sky{
		agents:    o["agents"].(int),
		lifeSteps: o["life_steps"].(int),
		scripted:  o["scripted"].(bool),
		obstacles: o["obstacles"].(int),
		radar:     o["radar"].(float64),
	}
	var problems []error
	if s.agents < 1 || s.agents > maxAgents {
		problems = append(problems, fmt.Errorf("env.agents is %d; it must be from 1 to %d", s.agents, maxAgents))
	}
	if s.lifeSteps < 1 {
		problems = append(problems, fmt.Errorf("env.life_steps is %d; it must be at least 1", s.lifeSteps))
	}
	if s.obstacles < 0 || s.obstacles > maxObstacles {
		err := fmt.Errorf("env.obstacles is %d; it must be from 0 to %d", s.obstacles, maxObstacles)
		problems = append(problems, err)
	}
	if !(s.radar >= 0) {
		problems = append(problems, fmt.Errorf("env.radar is %v; it must be at least 0", s.radar))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return s, nil
}
