package schema

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
)

// FieldAt finds the field that holds value i of an observation, and the value's place in it.
// For a value of an element, that is one of the element's fields, named as in cars[3].speed.
// A set or an optional is itself given only for its count.
func (s *Schema) FieldAt(i int) (env.Field, int) { return fieldAt(s.Observation, i) }

func fieldAt(fields []env.Field, i int) (env.Field, int) {
	for _, f := range fields {
		switch {
		case i >= f.Size():
			i -= f.Size()
		case f.HasElements() && i > 0:
			inner, at := fieldAt(f.Element, (i-1)%f.ElementSize())
			inner.Name = element(f.Name, f.Shape, (i-1)/f.ElementSize()) + "." + inner.Name
			return inner, at
		default:
			return f, i
		}
	}
	panic("schema: a value past the end of the observation")
}

// InputName names value i of an observation, as in speed[2].
func (s *Schema) InputName(i int) string {
	f, i := s.FieldAt(i)
	if f.HasElements() {
		return f.Name + ".count"
	}
	return element(f.Name, f.Shape, i)
}

// Flaw says why a finite value that Unusable found cannot be used.
func (s *Schema) Flaw(i int) string {
	f, at := s.FieldAt(i)
	if f.HasElements() {
		return fmt.Sprintf("the %s has room for %d", f.Kind, f.Most())
	}
	low, high := f.Bounds(at)
	return fmt.Sprintf("its categories are the whole numbers from %v to %v", low, high)
}

// ChoiceName names one of Heads.Discrete.
func (s *Schema) ChoiceName(choice int) string { return s.OutputName(s.outputs[choice].at) }

// RealName names one of the continuous actions.
func (s *Schema) RealName(i int) string { return s.OutputName(s.outputs[len(s.Heads.Discrete)+i].at) }

// OutputName names value i of an action as the world takes it.
func (s *Schema) OutputName(i int) string {
	for _, h := range s.Action {
		if i < h.Size() {
			return element(h.Name, h.Shape, i)
		}
		i -= h.Size()
	}
	panic("schema: a value past the end of the action")
}

func element(name string, shape []int, i int) string {
	if len(shape) == 0 {
		return name
	}
	indices := make([]string, len(shape))
	for axis, length := range slices.Backward(shape) {
		indices[axis], i = strconv.Itoa(i%length), i/length
	}
	return name + "[" + strings.Join(indices, ",") + "]"
}

// DescribeAction writes out an action in the world's units, as in throttle=1, gear=3.
func (s *Schema) DescribeAction(action []float32) string {
	const most = 12
	var parts []string
	for i, v := range action[:min(len(action), most)] {
		parts = append(parts, s.OutputName(i)+"="+Number(float64(v)))
	}
	if len(action) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(action)-most))
	}
	return strings.Join(parts, ", ")
}

// Forbidden says what is wrong with an action in the world's units, if anything is.
func (s *Schema) Forbidden(action []float32, legal []bool) string {
	for i, o := range s.outputs {
		v, why := action[o.at], ""
		if isChoice := i < len(s.Heads.Discrete); !(v >= o.low && v <= o.high) || (isChoice && v != float32(int32(v))) {
			why = fmt.Sprintf("is none of its values, which run from %v to %v", o.low, o.high)
		} else if isChoice {
			if !legal[int(v-o.low)] {
				why = "the mask forbids"
			}
			legal = legal[s.Heads.Discrete[i]:]
		}
		if why != "" {
			return fmt.Sprintf("%s=%s, which %s", s.OutputName(o.at), Number(float64(v)), why)
		}
	}
	return ""
}

// Misplayed is Forbidden for an action that was recorded. It first clips finite continuous values
// to their bounds, in place.
func (s *Schema) Misplayed(action []float32, legal []bool) string {
	if len(action) != len(s.outputs) {
		return fmt.Sprintf("an action of %d values, and group %s's have %d", len(action), s.Name, len(s.outputs))
	}
	for _, o := range s.outputs[len(s.Heads.Discrete):] {
		if v := action[o.at]; isFinite(v) {
			action[o.at] = min(max(v, o.low), o.high)
		}
	}
	return s.Forbidden(action, legal)
}

// Number writes a value for a message.
func Number(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1e9 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 5, 64)
}

// Differences lists, part by part, why a policy trained on s cannot act in group g.
// The bounds of floats may differ, and so may the name of a lone field or head. So may a clamp, which changes
// what no category means: a policy without one refuses the greater numbers. So may the name of a Unity sensor.
func (s *Schema) Differences(g env.Group) []string {
	before, now := fieldParts(s.World.Observation), fieldParts(g.Observation)
	if knowsFieldsByPlace(s.Group) && knowsFieldsByPlace(g) {
		undoRenaming(before, now)
	}
	return append(compare("observation", before, now), compare("action", headParts(s.Action), headParts(g.Action))...)
}

// knowsFieldsByPlace is true of ML-Agents, where the teams of one behaviour often name their sensors differently.
func knowsFieldsByPlace(g env.Group) bool { return strings.HasPrefix(g.Protocol, "mlagents") }

// undoRenaming gives each part that has only been renamed its earlier name.
func undoRenaming(before, now []part) {
	has := func(parts []part, name string) bool {
		return slices.ContainsFunc(parts, func(p part) bool { return p.name == name })
	}
	for i := range min(len(before), len(now)) {
		if before[i].like(now[i]) && !has(now, before[i].name) && !has(before, now[i].name) {
			now[i].name = before[i].name
		}
	}
}

// part is a field or a head, as far as a policy depends on it.
type part struct {
	name      string
	kind      env.Kind
	shape     []int
	low, high []float32
	element   []part
}

func newPart(name string, kind env.Kind, shape []int, size int, bounds func(int) (float32, float32)) part {
	p := part{name: name, kind: kind, shape: shape}
	for i := 0; i < size && kind != env.KindFloats; i++ {
		low, high := bounds(i)
		p.low, p.high = append(p.low, low), append(p.high, high)
	}
	return p
}

var imageKinds = map[bool]env.Kind{false: "an image", true: "a channels-first image"}

func fieldParts(fields []env.Field) (parts []part) {
	for _, f := range fields {
		if f.HasElements() {
			parts = append(parts, part{name: f.Name, kind: f.Kind, shape: f.Shape, element: fieldParts(f.Element)})
			continue
		}
		if f.Kind == env.KindImage {
			parts = append(parts, part{name: f.Name, kind: imageKinds[f.ChannelsFirst], shape: f.Shape})
			continue
		}
		if f.Text {
			parts = append(parts, part{name: f.Name, kind: "text"})
			continue
		}
		parts = append(parts, newPart(f.Name, f.Kind, f.Shape, f.Size(), f.Bounds))
	}
	return parts
}

func headParts(heads []env.Head) (parts []part) {
	for _, h := range heads {
		parts = append(parts, newPart(h.Name, h.Kind, h.Shape, h.Size(), h.Bounds))
	}
	return parts
}

func (p part) like(q part) bool {
	return p.kind == q.kind && slices.Equal(p.shape, q.shape) &&
		slices.Equal(p.low, q.low) && slices.Equal(p.high, q.high) &&
		compare("", p.element, slices.Clone(q.element)) == nil
}

func (p part) String() string {
	text := string(p.kind)
	if len(p.shape) > 0 {
		text += fmt.Sprintf(" of shape %v", p.shape)
	}
	if len(p.low) > 0 {
		text += " from " + bounds(p.low) + " to " + bounds(p.high)
	}
	for i, inner := range p.element {
		text += fmt.Sprintf("%s %s (%v)", map[bool]string{true: " holding", false: ","}[i == 0], inner.name, inner)
	}
	return text
}

func bounds(values []float32) string {
	if slices.Min(values) == slices.Max(values) {
		return Number(float64(values[0]))
	}
	return fmt.Sprint(values)
}

func compare(what string, before, now []part) (lines []string) {
	if len(before) == 1 && len(now) == 1 {
		now[0].name = before[0].name
	}
	find := func(parts []part, name string) int {
		return slices.IndexFunc(parts, func(p part) bool { return p.name == name })
	}
	for i, was := range before {
		switch j := find(now, was.name); {
		case j < 0:
			lines = append(lines, fmt.Sprintf("%s %s is gone; it was %v", what, was.name, was))
		case !was.like(now[j]):
			lines = append(lines, fmt.Sprintf("%s %s was %v, and is now %v", what, was.name, was, now[j]))
		case i != j && len(before) == len(now):
			lines = append(lines, fmt.Sprintf("%s %s has moved from place %d to place %d", what, was.name, i+1, j+1))
		}
	}
	for _, p := range now {
		if find(before, p.name) < 0 {
			lines = append(lines, fmt.Sprintf("%s %s is new: %v", what, p.name, p))
		}
	}
	return lines
}
