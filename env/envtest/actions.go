package envtest

import (
	"iter"
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot/env"
)

// style is a way of choosing among legal actions.
type style string

const (
	random  style = "random"
	lowest  style = "the lowest"
	highest style = "the highest"
	extreme style = "extreme" // the lowest or the highest, by chance
)

// decision is one value of an action.
type decision struct {
	head  env.Head
	index int
	legal []bool // its part of the mask; nil if it is continuous
}

// decisions goes through a group's action, giving each value's place in it.
func decisions(g env.Group, legal []bool) iter.Seq2[int, decision] {
	return func(yield func(int, decision) bool) {
		place, rest := 0, legal
		for _, head := range g.Action {
			for i := range head.Size() {
				d := decision{head: head, index: i}
				if head.Kind != env.KindContinuous {
					low, high := head.Bounds(i)
					choices := int(high-low) + 1
					d.legal, rest = rest[:choices], rest[choices:]
				}
				if !yield(place, d) {
					return
				}
				place++
			}
		}
	}
}

func (d decision) name() string { return valueName(d.head.Name, d.head.Shape, d.index) }

// act needs a mask that leaves every decision a choice.
func (s style) act(rng *rand.Rand, g env.Group, legal []bool, action []float32) {
	for place, d := range decisions(g, legal) {
		low, high := d.head.Bounds(d.index)
		share := s.share(rng)
		if d.legal == nil {
			action[place] = min(max(float32((1-share)*float64(low)+share*float64(high)), low), high)
			continue
		}
		var choices []int
		for choice, allowed := range d.legal {
			if allowed {
				choices = append(choices, choice)
			}
		}
		action[place] = low + float32(choices[min(int(share*float64(len(choices))), len(choices)-1)])
	}
}

// share is how far to go from the lowest action to the highest.
func (s style) share(rng *rand.Rand) float64 {
	switch s {
	case lowest:
		return 0
	case highest:
		return 1
	case extreme:
		return float64(rng.IntN(2))
	default:
		return rng.Float64()
	}
}
