package session

import (
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
)

// atariFrameSkip is the emulator's frames for each decision, in the standard preparation.
const atariFrameSkip = 4

// suitAtari gives a new run on an Atari game the preparation of Mnih et al. (2015), less what the world does itself.
func suitAtari(c *config.Config, spec env.Spec) {
	if spec.AtariFrameSkip < 1 {
		return
	}
	suitAtariScreen(c)
	c.Suit(config.Settings{
		"action_repeat":         max(atariFrameSkip/spec.AtariFrameSkip, 1),
		"image.deflicker":       spec.AtariFrameSkip == 1,
		"normalize.reward_sign": true,
	})
}

// suitAtariScreen is the part of that which suits play at any pace, such as a script's.
func suitAtariScreen(c *config.Config) {
	c.Suit(config.Settings{"image.size": []int{84, 84}, "image.grey": true, "image.stack": 4})
}
