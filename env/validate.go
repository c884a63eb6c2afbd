package env

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// maxValues bounds the inputs and the outputs of a group, counting each category and choice.
// Up to it, float32 holds every whole number.
const maxValues = 1 << 24

const (
	maxGroups = 1 << 10 // in a world
	maxParts  = 1 << 16 // fields, or heads, in a group
	maxAxes   = 32      // of a field or a head
	maxAgents = 1 << 20 // present in a world at once
)

// Validate reports everything about the spec that makes it unusable.
func (s Spec) Validate() error {
	if len(s.Groups) > maxGroups {
		return fmt.Errorf("it has %d groups; the limit is %d", len(s.Groups), maxGroups)
	}
	var problems []error
	if s.MaxAgents < 0 {
		problems = append(problems, fmt.Errorf("MaxAgents is %d; use 0 for no limit", s.MaxAgents))
	}
	if !(s.Interval >= 0 && s.Interval <= math.MaxFloat32) {
		err := fmt.Errorf("its Interval is %v seconds; it must be positive, or 0 for none", s.Interval)
		problems = append(problems, err)
	}
	names := nameSet{}
	for _, g := range s.Groups {
		problems = append(problems, names.add("group", g.Name), g.validate())
	}
	teams := nameSet{}
	for _, team := range s.Teams {
		problems = append(problems, teams.add("team", team))
	}
	return errors.Join(append(problems, validateState(s.State))...)
}

func validateState(state []Field) error {
	if len(state) > maxParts {
		return fmt.Errorf("its state has %d fields; the limit is %d", len(state), maxParts)
	}
	names, inputs := nameSet{}, 0.0
	for _, f := range state {
		width, err := f.width()
		if f.Kind == KindImage {
			err = errors.New("it is an image, which a state may not hold")
		}
		if err := errors.Join(names.add("field", f.Name), err); err != nil {
			return fmt.Errorf("its state, field %q: %w", f.Name, err)
		}
		inputs += width
	}
	if inputs > maxValues {
		return fmt.Errorf("its state would be %.0f inputs to a network; the limit is %d", inputs, maxValues)
	}
	return nil
}

func (g Group) validate() error {
	if max(len(g.Observation), len(g.Action)) > maxParts {
		return fmt.Errorf("group %q has %d fields and %d heads; the limit for each is %d",
			g.Name, len(g.Observation), len(g.Action), maxParts)
	}
	var problems []error
	note := func(part string, err error) {
		if err != nil {
			problems = append(problems, fmt.Errorf("group %q%s: %w", g.Name, part, err))
		}
	}
	if len(g.Observation) == 0 || len(g.Action) == 0 {
		note("", errors.New("it needs at least one observation field and one action head"))
	} else if !slices.ContainsFunc(g.Observation, func(f Field) bool { return !f.CriticOnly }) {
		note("", errors.New("all of its fields are for the critic alone, so its policy would see nothing"))
	}
	fields, inputs := nameSet{}, 0.0
	for _, f := range g.Observation {
		note("", fields.add("field", f.Name))
		width, err := f.width()
		note(fmt.Sprintf(", field %q", f.Name), err)
		inputs += width
	}
	heads, outputs := nameSet{}, 0.0
	for _, h := range g.Action {
		note("", heads.add("head", h.Name))
		width, err := h.width()
		note(fmt.Sprintf(", head %q", h.Name), err)
		outputs += width
	}
	if max(inputs, outputs) > maxValues {
		note("", fmt.Errorf("its network would have %.0f inputs and %.0f outputs; the limit for each is %d",
			inputs, outputs, maxValues))
	}
	return errors.Join(problems...)
}

// width validates the field, and counts the network inputs that it needs.
func (f Field) width() (float64, error) {
	if err := checkShape(f.Shape); err != nil {
		return 0, err
	}
	if !(f.Scale >= 0 && f.Scale <= math.MaxFloat32) {
		return 0, fmt.Errorf("its scale is %v; it must be positive, or 0 for none", f.Scale)
	}
	if f.Clamp && f.Kind != KindCategories {
		return 0, fmt.Errorf("its kind is %q, and only %s can be clamped", f.Kind, KindCategories)
	}
	if f.ChannelsFirst && f.Kind != KindImage {
		return 0, fmt.Errorf("its kind is %q, and only an %s can have its channels first", f.Kind, KindImage)
	}
	if f.Text && (f.Kind != KindFloats || !slices.Equal(f.Shape, []int{TextSize})) {
		return 0, fmt.Errorf("it is %s of shape %v, and a text is floats of shape [%d]", f.Kind, f.Shape, TextSize)
	}
	switch f.Kind {
	case KindFloats:
		if len(f.Low)+len(f.High) == 0 {
			return float64(f.Size()), nil
		}
		return float64(f.Size()), checkBounds(f.Low, f.High, f.Size())
	case KindCategories:
		return countClasses(f.Low, f.High, f.Size())
	case KindImage:
		return f.imageWidth()
	case KindSet, KindOptional:
		return f.elementsWidth()
	default:
		return 0, fmt.Errorf("its kind is %q; a field is %s, %s, %s, %s or %s",
			f.Kind, KindFloats, KindCategories, KindImage, KindSet, KindOptional)
	}
}

func (f Field) elementsWidth() (float64, error) {
	axes := 0
	if f.Kind == KindSet {
		axes = 1
	}
	if len(f.Shape) != axes || len(f.Element) == 0 || len(f.Element) > maxParts || len(f.Low)+len(f.High) > 0 {
		return 0, fmt.Errorf("as a %s it needs %d axes in its shape, from 1 to %d fields in its element, "+
			"and no bounds of its own", f.Kind, axes, maxParts)
	}
	names, total := nameSet{}, 0.0
	for _, part := range f.Element {
		if part.HasElements() || part.Kind == KindImage {
			return 0, fmt.Errorf("its element holds the %s %q, and may hold only floats and categories",
				part.Kind, part.Name)
		}
		if part.CriticOnly {
			return 0, fmt.Errorf("field %q of its element is for the critic alone; only a whole %s can be", part.Name, f.Kind)
		}
		width, err := part.width()
		if err := errors.Join(names.add("field", part.Name), err); err != nil {
			return 0, fmt.Errorf("in its element, field %q: %w", part.Name, err)
		}
		total += width
	}
	return 1 + total*float64(f.Most()), nil
}

// width validates the head, and counts the network outputs that it needs.
func (h Head) width() (float64, error) {
	if err := checkShape(h.Shape); err != nil {
		return 0, err
	}
	switch h.Kind {
	case KindBinary:
		return 2 * float64(h.Size()), nil
	case KindDiscrete:
		return countClasses(h.Low, h.High, h.Size())
	case KindContinuous:
		unbounded := func(b float32) bool { return math.Abs(float64(b)) >= math.MaxFloat32 }
		if slices.ContainsFunc(slices.Concat(h.Low, h.High), unbounded) {
			return 0, errors.New("a continuous action needs finite bounds")
		}
		return float64(h.Size()), checkBounds(h.Low, h.High, h.Size())
	default:
		return 0, fmt.Errorf("its kind is %q; a head is %s, %s or %s", h.Kind, KindDiscrete, KindBinary, KindContinuous)
	}
}

func checkShape(shape []int) error {
	if len(shape) > maxAxes {
		return fmt.Errorf("it has %d axes; the limit is %d", len(shape), maxAxes)
	}
	size := 1.0
	for _, axis := range shape {
		if axis < 1 {
			return fmt.Errorf("its shape is %v; every axis needs at least one value", shape)
		}
		size *= float64(axis)
	}
	if size > maxValues {
		return fmt.Errorf("its shape is %v; the limit is %d values", shape, maxValues)
	}
	return nil
}

func checkBounds(lows, highs []float32, size int) error {
	for _, bounds := range [][]float32{lows, highs} {
		if len(bounds) != 1 && len(bounds) != size {
			return fmt.Errorf("it has %d values, with %d low and %d high bounds; give one for all or one for each",
				size, len(lows), len(highs))
		}
	}
	for i := range max(len(lows), len(highs)) {
		if low, high := pick(lows, i), pick(highs, i); !(low <= high) {
			return fmt.Errorf("its bounds run from %v to %v, which leaves no value", low, high)
		}
	}
	return nil
}

func countClasses(lows, highs []float32, size int) (float64, error) {
	if err := checkBounds(lows, highs, size); err != nil {
		return 0, err
	}
	bounds := max(len(lows), len(highs))
	classes := 0.0
	for i := range bounds {
		low, high := float64(pick(lows, i)), float64(pick(highs, i))
		if low != math.Trunc(low) || high != math.Trunc(high) || low < -maxValues || high > maxValues {
			return 0, fmt.Errorf("its bounds, %v and %v, must be whole numbers within %d of zero", low, high, maxValues)
		}
		classes += high - low + 1
	}
	return classes * float64(size/bounds), nil
}

type nameSet map[string]bool

func (s nameSet) add(what, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("a %s has no name", what)
	case s[name]:
		return fmt.Errorf("two %ss are named %q", what, name)
	}
	s[name] = true
	return nil
}
