package algo

import (
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// These are in steps. A discount of gamma looks about 1/(1-gamma) steps ahead.
const shortestHorizon, usualHorizon, longestHorizon = 20, 100, 2000

const (
	// timeLimitShare keeps the horizon within a time limit. Rewards past it are only ever guessed at.
	timeLimitShare = 0.8
	// A prize that takes so long to come is worth exp(-1/delayTimes) of itself at the start.
	delayTimes = 2
	// minPrizes is how many must have come before their delay is believed.
	minPrizes = 8
)

// Horizon chooses the discount for gamma=auto, from what a group's lives have been like. It is checkpointed.
type Horizon struct {
	LongestLife int64 `json:"longest_life"`
	Truncated   bool  `json:"truncated"` // some life has been
	// LargestEarly is the largest reward before a life's last step.
	LargestEarly float32 `json:"largest_early"`
	// Prize is about the largest reward on a last step. Prizes counts those of at least half of it,
	// and Delay is the shortest life that has earned one.
	Prize  float32 `json:"prize"`
	Prizes int64   `json:"prizes"`
	Delay  int64   `json:"delay"`
}

// Observe takes in a batch, before its rewards are changed.
func (h *Horizon) Observe(batch []*trajectory.Segment) {
	for _, s := range batch {
		age, early := s.Age+int64(s.Len()), s.Reward
		h.LongestLife = max(h.LongestLife, age)
		h.Truncated = h.Truncated || s.Ending == env.Truncated && !s.Epilogue.Reborn
		if s.Ending >= env.Truncated && s.Len() > 0 && !s.Epilogue.Reborn {
			early = early[:s.Len()-1]
			h.addLast(s.Reward[s.Len()-1]+s.Epilogue.Forgone, age+s.Epilogue.Waited)
		}
		for _, reward := range early {
			if reward > h.LargestEarly {
				h.LargestEarly = reward
			}
		}
	}
}

func (h *Horizon) addLast(reward float32, age int64) {
	if reward > 2*h.Prize {
		h.Prize, h.Prizes, h.Delay = reward, 0, age
	}
	if reward > h.Prize/2 {
		h.Prizes++
		h.Delay = min(h.Delay, age)
	}
}

// Steps is how far ahead the group should look.
func (h *Horizon) Steps() float64 {
	steps := float64(usualHorizon)
	if h.Truncated {
		steps = min(steps, timeLimitShare*float64(h.LongestLife))
	}
	if h.Prizes >= minPrizes && h.Prize > 2*h.LargestEarly {
		steps = max(steps, delayTimes*float64(h.Delay))
	}
	return min(max(steps, shortestHorizon), longestHorizon)
}

// Gamma is the discount that is in force, given a group's settings.
func (h *Horizon) Gamma(c *config.Config) float64 {
	if c.Gamma != config.Auto {
		return c.Gamma
	}
	return 1 - 1/h.Steps()
}
