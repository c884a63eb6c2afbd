package normalize

import "math"

// Rewards knows how large a task's rewards usually are, from a histogram of their exponents.
// Unlike a variance, that is not moved by how wild a rare value is.
type Rewards struct {
	Exponents [256]int64 `json:"exponents"`
}

// wildRatio is how many times the usual size a reward may be. It is well over the usual
// horizon of 100 steps, so a rare prize that is held to it still outweighs all the small change.
const wildRatio = 256

// Add counts rewards. Zeros say nothing about size.
func (r *Rewards) Add(rewards []float32) {
	for _, reward := range rewards {
		r.Exponents[uint8(math.Float32bits(reward)>>23)]++
	}
}

// Usual is a power of two that bounds 95% of the rewards that are not zero, or 0 if all are.
func (r *Rewards) Usual() float64 {
	var total, seen int64
	for _, count := range r.Exponents[1:] {
		total += count
	}
	for exponent, count := range r.Exponents[1:] {
		if seen += count; seen > 0 && seen >= total-total/20 {
			return math.Ldexp(1, exponent-125)
		}
	}
	return 0
}

// Limit is the largest reward that is believed.
func (r *Rewards) Limit() float64 { return wildRatio * r.Usual() }

// Values is the running scale of returns. A critic learns (return-Mean)/Spread.
type Values struct {
	Moments
}

// valueMemory is about how many steps the scale remembers: returns change as the policy does.
const valueMemory = 1 << 17

// Update takes in a batch of returns.
func (v *Values) Update(returns []float64) {
	var sum, squares float64
	for _, x := range returns {
		x -= returns[0]
		sum, squares = sum+x, squares+x*x
	}
	v.Count = min(v.Count, valueMemory)
	v.merge(float64(len(returns)), returns[0], sum, squares)
}

// Spread is the standard deviation, with a floor for returns that are all alike.
// It is 0 while every return has been 0.
func (v *Values) Spread() float64 { return max(math.Sqrt(v.Variance), 1e-6*math.Abs(v.Mean)) }
