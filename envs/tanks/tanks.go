// Package tanks is a game for two teams. Each pushes one cart along a rail toward the other's goal, and shoots at
// the tanks that push back. A tank that is destroyed comes back later.
//
// A tank's shield faces the enemy that it last fired at, so it cannot guard against two enemies who stand apart.
package tanks

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/env"
)

// Definition is the game. It offers the scripted teams squad and rush, as opponents and as controllers.
var Definition = env.Definition{
	Name:        "tanks",
	Summary:     "Two teams of tanks fight to push a cart. Tanks respawn, and a win pays the whole team.",
	Options:     env.Options{"team_size": 3},
	New:         newMatch,
	Opponents:   scripts,
	Controllers: scripts,
	Tuned: map[string]string{
		"ppo": `steps = 30_000_000
			opponent = "self"
			worlds = 32
			gamma = 0.97
			explore = "off"
			learning_rate = 3e-3
			net = {activation = "relu"}
			ppo = {batch = 16384, minibatch = 1024, epochs = 3, lambda = 0.85, entropy = 0.01}
			self_play = {latest = 0.8, random = 0}`,
	},
}

var scripts = map[string]env.Opponent{"squad": squad, "rush": rush}

func newMatch(o env.Options) (env.Env, error) {
	size := o["team_size"].(int)
	if size < 1 || size > maxTeamSize {
		return nil, fmt.Errorf("env.team_size is %d; it must be from 1 to %d", size, maxTeamSize)
	}
	m := &match{teamSize: size}
	for _, team := range teams {
		for i := range size {
			m.names = append(m.names, fmt.Sprintf("%s_%d", team, i+1))
		}
	}
	return m, nil
}
