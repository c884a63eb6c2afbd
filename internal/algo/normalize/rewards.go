package normalize

import "math"

// Rewards knows how large a task's rewards usually are, from a histogram of their exponents.
// Unlike a variance, that is not moved by the size of a rare outlier.
type Rewards struct {
	Exponents [256]int64 `json:"exponents"`
}

// These are in doublings of the usual reward. A prize may be far larger than the rewards around it, so a reward is
// an outlier only past prizeDoublings, or past recurringDoublings once its size has come recurrences times.
const (
	prizeDoublings, recurringDoublings = 15, 24
	recurrences                        = 100
	// minLimit puts the clip well above the sum of usual rewards over the usual horizon of 100 steps.
	minLimit = 8
)

// Add counts rewards. Zeros say nothing about size.
func (r *Rewards) Add(rewards []float32) {
	for _, reward := range rewards {
		r.Exponents[uint8(math.Float32bits(reward)>>23)]++
	}
}

// usual is the exponent that bounds 95% of the rewards that are not zero, or 0 if all are.
func (r *Rewards) usual() int {
	var total, seen int64
	for _, count := range r.Exponents[1:] {
		total += count
	}
	for exponent, count := range r.Exponents[1:] {
		seen += count
		if seen > 0 && seen >= total-total/20 {
			return exponent + 1
		}
	}
	return 0
}

// bound gives the power of two above the largest believable size that has come this often,
// or if that is less, above the usual size doubled so many times. It is 0 if all rewards are.
func (r *Rewards) bound(times int64, doublings int) float64 {
	usual := r.usual()
	if usual == 0 {
		return 0
	}
	top := usual + doublings
	for exponent := top + 1; exponent <= min(usual+recurringDoublings, len(r.Exponents)-1); exponent++ {
		if count := r.Exponents[exponent]; count >= recurrences || (count >= times && exponent <= usual+prizeDoublings) {
			top = exponent
		}
	}
	return math.Ldexp(1, top-126)
}

// Limit is what an outlier is clipped to. No other reward reaches it. 0 is no limit.
func (r *Rewards) Limit() float64 { return r.bound(1, minLimit) }

// Unit is a size in which the usual reward is about 1, unless a recurring prize would then be over 16.
func (r *Rewards) Unit() float64 { return r.bound(recurrences/2, 3) / 16 }

// Values is the running scale of returns. A critic learns (return-Mean)/Std.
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

// Std is the standard deviation, with a floor for returns that are all alike.
// It is 0 while every return has been 0.
func (v *Values) Std() float64 { return max(math.Sqrt(v.Variance), 1e-6*math.Abs(v.Mean)) }
