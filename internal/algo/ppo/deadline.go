package ppo

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// deadline is the part of a value that follows from the time left, where every life terminates at one age.
//
// A critic that is not shown the time guesses it from the state. States that come late, such as being at the goal,
// then seem to be worth less, and the policy learns to avoid them. So the time is given a term of its own.
type deadline struct {
	// Slope is what one more discounted step of life is worth. It is checkpointed.
	Slope float64 `json:"slope"`

	age   int64 // at which lives terminate, or 0
	gamma float64
	// meanLeft is the mean of left over a life. The term has a mean of 0, so the network still gives a usual value.
	meanLeft float64
}

// set takes the age at which all lives terminate, or 0 if there is none.
func (d *deadline) set(age int64, gamma float64) {
	d.age, d.gamma = age, gamma
	d.meanLeft = float64(age+1) / 2
	if gamma < 1 && age > 0 {
		d.meanLeft = (1 - gamma*d.left(0)/float64(age)) / (1 - gamma)
	}
	if d.meanLeft < 2 { // the time hardly matters
		*d = deadline{}
	}
}

// left counts the discounted steps from an age to the deadline.
func (d *deadline) left(age int64) float64 {
	steps := float64(d.age - age)
	if d.gamma == 1 {
		return steps
	}
	return (1 - math.Pow(d.gamma, steps)) / (1 - d.gamma)
}

func (d *deadline) value(age int64) float64 {
	if d.Slope == 0 {
		return 0
	}
	return d.Slope * (d.left(age) - d.meanLeft)
}

// learn moves the slope toward the one at which a life's end is no surprise. It also fades, so that a critic which
// can see the time takes over.
func (d *deadline) learn(batch []*trajectory.Segment, advantages []float64) {
	const rate, fade = 0.5, 0.01
	var surprise, ends, sizes float64
	steps := 0
	for _, s := range batch {
		steps += s.Len()
		ordinary := s.Reward
		if s.Ending == env.Terminated && s.Len() > 0 {
			surprise += advantages[steps-1]
			ends++
			ordinary = ordinary[:s.Len()-1]
		}
		for _, reward := range ordinary {
			sizes += math.Abs(float64(reward))
		}
	}
	if d.age == 0 || ends == 0 || float64(steps) == ends {
		return
	}
	d.Slope -= rate*surprise/ends/(d.meanLeft-1) + fade*d.Slope
	// A step is worth about its reward. Without this limit, a prize at the end sets the slope and the critic swinging.
	limit := 2 * sizes / (float64(steps) - ends)
	d.Slope = min(max(d.Slope, -limit), limit)
}
