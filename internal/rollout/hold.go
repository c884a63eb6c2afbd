package rollout

import "math/rand/v2"

// These are in decisions. Whether a life holds its draws is decided at its birth, and again after each spell.
const longestHold, spell = 100, 200

// holdingShare is the most spells that hold. The others are left to find a reward that lies close by, which
// long straight runs would pass.
const holdingShare = 0.5

// holdDraws replaces a decision's fresh random numbers by those that the life holds, or may begin to hold them.
// A hold lasts n decisions or more with a chance of 1/n, so every scale of time gets a like share of the steps.
// With epsilon-greedy actions that is εz-greedy (Dabney et al., 2021), and with Gaussian ones it is near to pink noise.
// How long a hold lasts does not depend on the numbers, so each decision's are distributed as they were.
func (l *life) holdDraws(draws []float32, rng *rand.Rand) {
	if l.Length%spell == 0 {
		l.Holding = rng.Float32() < holdingShare*l.controller.Hold
	}
	switch {
	case l.HoldsLeft > 0:
		l.HoldsLeft--
		copy(draws, l.Draws)
	case l.Holding:
		l.HoldsLeft = int(1/max(rng.Float64(), 1.0/longestHold)) - 1
		l.Draws = append(l.Draws[:0], draws...)
	}
}
