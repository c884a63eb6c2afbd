package rollout

import "math/rand/v2"

// longestHold is in decisions.
const longestHold = 100

// holdDraws replaces a decision's fresh random numbers by those that the life holds, or may begin to hold them.
// A hold lasts n decisions or more with a chance of 1/n, so every scale of time gets a like share of the steps.
// With epsilon-greedy actions that is εz-greedy (Dabney et al., 2021), and with Gaussian ones it is near to pink noise.
func (l *life) holdDraws(draws []float32, rng *rand.Rand) {
	if l.HoldsLeft > 0 {
		l.HoldsLeft--
		copy(draws, l.Draws)
		return
	}
	if rng.Float32() < l.controller.Hold {
		l.HoldsLeft = int(1/max(rng.Float64(), 1.0/longestHold)) - 1
		l.Draws = append(l.Draws[:0], draws...)
	}
}
