package recording

import (
	"encoding/json"
	"fmt"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/surefoot-rl/surefoot/env"
)

// ParseGodot reads the demonstrations that the Godot RL Agents plugin saves. They hold only flat
// numbers, so the group comes from the game. An episode has one more observation than it has actions.
func ParseGodot(raw []byte, g env.Group) (*Recording, error) {
	var episodes [][2][][]float32
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err == nil {
		err = json.Unmarshal(text, &episodes)
	}
	if err != nil {
		return nil, fmt.Errorf("it is neither a recording nor Godot RL Agents' demonstrations: %w", err)
	}
	r := &Recording{}
	if err := r.Declare(g); err != nil {
		return nil, err
	}
	inputs, _, heads := g.Sizes()
	for i, episode := range episodes {
		obs, actions := episode[0], episode[1]
		if len(obs) < len(actions) {
			return nil, fmt.Errorf("episode %d has %d observations for %d actions", i+1, len(obs), len(actions))
		}
		for step, action := range actions {
			if len(obs[step]) != inputs || len(action) != heads {
				return nil, fmt.Errorf("episode %d, step %d has %d values in its observation and %d in its action; "+
					"the game's have %d and %d", i+1, step, len(obs[step]), len(action), inputs, heads)
			}
		}
		l := Life{
			Group:  g.Name,
			Obs:    slices.Concat(obs[:len(actions)]...),
			Action: slices.Concat(actions...),
			Reward: make([]float32, len(actions)),
			Ending: env.Terminated,
		}
		if err := r.Add(l); err != nil {
			return nil, err
		}
	}
	return r, nil
}
