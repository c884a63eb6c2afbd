// Package schema lays out a group's observations, masks and actions as the flat arrays that a network uses.
// It checks such arrays, converts actions to the world's units, and names their values for messages.
package schema

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
)

// Schema is a valid group, with everything that follows from it.
type Schema struct {
	env.Group
	// World is the schema of what the world gives. It is this one, unless some fields have been taken out as images.
	World *Schema
	// Numbers are the parts of an observation that hold numbers, which is all but its fields of bytes.
	Numbers  []Span
	Inputs   compute.Inputs
	Heads    compute.Heads
	MaskSize int
	// Classes gives the least and the greatest value of each of Inputs.Categories.
	Classes [][2]float32
	// Clamped says of each of them whether a greater value counts as the greatest.
	Clamped []bool
	// Elements lays out the element of each of Inputs.Sets, as if it were an observation, under the set's name.
	Elements []*Schema

	outputs []output // in the order of the policy's action: discrete, then continuous
	clamps  bool     // whether any category is clamped, in an element or not
}

// Span is the values of an observation from First up to End.
type Span struct{ First, End int }

// output is one value of an action: its place in the world's action, and its bounds.
type output struct {
	at        int
	low, high float32
}

// New lays out a group that has been validated.
func New(g env.Group) *Schema {
	s := &Schema{Group: g, Numbers: []Span{{}}}
	s.World = s
	s.Observation = slices.Clone(g.Observation)
	for i, f := range g.Observation {
		s.Observation[i].Low, s.Observation[i].High = finite(f.Low), finite(f.High)
		if f.Kind == env.KindImage {
			s.Inputs.Size += f.Size()
			s.Numbers = append(s.Numbers, Span{s.Inputs.Size, s.Inputs.Size})
			continue
		}
		s.Numbers[len(s.Numbers)-1].End += f.Size()
		if f.HasElements() {
			e := New(env.Group{Name: f.Name, Observation: f.Element})
			s.Observation[i].Element = e.Observation
			s.Elements = append(s.Elements, e)
			s.Inputs.Sets = append(s.Inputs.Sets, compute.Set{At: s.Inputs.Size, MaxElements: f.Most(), Element: e.Inputs})
			s.Inputs.Size += f.Size()
			s.clamps = s.clamps || e.clamps
			continue
		}
		for j := range f.Size() {
			if f.Kind == env.KindFloats {
				s.Inputs.Floats = append(s.Inputs.Floats, s.Inputs.Size)
			} else {
				low, high := f.Bounds(j)
				s.Classes = append(s.Classes, [2]float32{low, high})
				s.Clamped = append(s.Clamped, f.Clamp)
				s.clamps = s.clamps || f.Clamp
				category := compute.Category{At: s.Inputs.Size, Shift: s.Inputs.Classes - int(low)}
				s.Inputs.Categories = append(s.Inputs.Categories, category)
				s.Inputs.Classes += int(high-low) + 1
			}
			s.Inputs.Size++
		}
	}
	stats := compute.Pad(len(s.Inputs.Floats))
	for i, set := range s.Inputs.Sets {
		s.Inputs.Sets[i].StatsAt = stats
		stats += compute.Pad(len(set.Element.Floats))
	}
	var continuous []output
	for _, h := range g.Action {
		for j := range h.Size() {
			o := output{at: len(s.outputs) + len(continuous)}
			o.low, o.high = h.Bounds(j)
			if h.Kind == env.KindContinuous {
				continuous = append(continuous, o)
			} else { // a button is a choice between off and on
				s.outputs = append(s.outputs, o)
				s.Heads.Discrete = append(s.Heads.Discrete, int(o.high-o.low)+1)
			}
		}
	}
	s.outputs = append(s.outputs, continuous...)
	s.Heads.Continuous = len(continuous)
	s.MaskSize = s.Heads.Logits()
	return s
}

// finite replaces infinite bounds, which JSON cannot hold, with the largest float32.
func finite(bounds []float32) []float32 {
	bounds = slices.Clone(bounds)
	for i, b := range bounds {
		bounds[i] = min(max(b, -math.MaxFloat32), math.MaxFloat32)
	}
	return bounds
}

// ToWorld turns the policy's action into the world's: each choice's index becomes its value,
// and each real goes from -1..1 to its bounds.
func (s *Schema) ToWorld(world, action []float32) {
	for i, o := range s.outputs {
		if i < len(s.Heads.Discrete) {
			world[o.at] = o.low + action[i]
			continue
		}
		middle, halfRange := o.low/2+o.high/2, o.high/2-o.low/2
		world[o.at] = min(max(middle+halfRange*action[i], o.low), o.high)
	}
}

// FromWorld is the reverse, for an action that is within its bounds.
func (s *Schema) FromWorld(action, world []float32) {
	for i, o := range s.outputs {
		middle, halfRange := o.low/2+o.high/2, o.high/2-o.low/2
		switch {
		case i < len(s.Heads.Discrete):
			action[i] = world[o.at] - o.low
		case halfRange > 0:
			action[i] = min(max((world[o.at]-middle)/halfRange, -1), 1)
		default:
			action[i] = 0
		}
	}
}

// Neutral fills in an action, in the world's units, that does as little as can be told from the spaces:
// each choice's first legal option, and each real's middle. It is false if the mask allows none.
func (s *Schema) Neutral(world []float32, legal []bool) (allowed bool) {
	allowed = true
	for i, o := range s.outputs {
		if i >= len(s.Heads.Discrete) {
			world[o.at] = o.low/2 + o.high/2
			continue
		}
		first := slices.Index(legal[:s.Heads.Discrete[i]], true)
		world[o.at] = o.low + float32(max(first, 0))
		allowed = allowed && first >= 0
		legal = legal[s.Heads.Discrete[i]:]
	}
	return allowed
}

// PackMask turns a mask into bits, of which there must be room for Heads.MaskWords words.
func PackMask(bits []uint32, legal []bool) {
	for w := range bits {
		word := uint32(0)
		for i, ok := range legal[32*w : min(32*w+32, len(legal))] {
			if ok {
				word |= 1 << i
			}
		}
		bits[w] = word
	}
}

// UnpackMask adds so many entries of a packed mask to legal.
func UnpackMask(legal []bool, bits []uint32, size int) []bool {
	for i := range size {
		legal = append(legal, bits[i/32]>>(i%32)&1 != 0)
	}
	return legal
}

// EmptyChoice finds a choice for which the mask allows nothing, or gives -1.
func (s *Schema) EmptyChoice(legal []bool) int {
	for choice, options := range s.Heads.Discrete {
		if !slices.Contains(legal[:options], true) {
			return choice
		}
		legal = legal[options:]
	}
	return -1
}

// Clamp gives an observation in which no clamped category is above its greatest value. If the schema has any,
// that is a copy, which is made in room. An infinity stays, for Unusable to find.
func (s *Schema) Clamp(obs []float32, room *[]float32) []float32 {
	if !s.clamps {
		return obs
	}
	*room = append((*room)[:0], obs...)
	s.clampInPlace(*room)
	return *room
}

func (s *Schema) clampInPlace(obs []float32) {
	for i, c := range s.Inputs.Categories {
		if high := s.Classes[i][1]; s.Clamped[i] && obs[c.At] > high && obs[c.At] <= math.MaxFloat32 {
			obs[c.At] = high
		}
	}
	for i, set := range s.Inputs.Sets {
		for place := 0; place < set.MaxElements && float32(place) < obs[set.At]; place++ {
			s.Elements[i].clampInPlace(obs[set.At+1+place*set.Element.Size:])
		}
	}
}

// isFinite uses that an infinity or a NaN, less itself, is NaN.
func isFinite(v float32) bool { return v-v == 0 }

// Unusable finds a value that is not finite, is none of its categories, or is a count that its
// set cannot have. If there is none it gives -1.
func (s *Schema) Unusable(obs []float32) int {
	for _, span := range s.Numbers {
		for i, v := range obs[span.First:span.End] {
			if !isFinite(v) {
				return span.First + i
			}
		}
	}
	for i, c := range s.Inputs.Categories {
		if v := obs[c.At]; v < s.Classes[i][0] || v > s.Classes[i][1] || v != float32(int32(v)) {
			return c.At
		}
	}
	for i, set := range s.Inputs.Sets {
		if count := obs[set.At]; count < 0 || count > float32(set.MaxElements) || count != float32(int32(count)) {
			return set.At
		}
		for at, present := 0, set.Present(obs); at < len(present) && len(set.Element.Categories) > 0; at += set.Element.Size {
			if j := s.Elements[i].Unusable(present[at:][:set.Element.Size]); j >= 0 {
				return set.At + 1 + at + j
			}
		}
	}
	return -1
}
