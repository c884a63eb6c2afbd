package envtest

import (
	"fmt"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// check reports the first of an agent's numbers that its group does not allow.
func (a agent) check() error {
	if !finite(a.reward) {
		return fmt.Errorf("its reward is %v", a.reward)
	}
	if err := a.final.check(a.group, "final "); err != nil {
		return err
	}
	return a.asked.check(a.group, "")
}

func (v *view) check(g env.Group, which string) error {
	if v == nil {
		return nil
	}
	rest := v.obs
	for _, field := range g.Observation {
		for i, value := range rest[:field.Size()] {
			if flaw := flaw(field, i, value); flaw != "" {
				return fmt.Errorf("%sobservation %s is %v, %s", which, valueName(field.Name, field.Shape, i), value, flaw)
			}
		}
		rest = rest[field.Size():]
	}
	for _, d := range decisions(g, v.legal) {
		if d.legal != nil && !slices.Contains(d.legal, true) {
			return fmt.Errorf("the %smask forbids every choice of %s", which, d.name())
		}
	}
	return nil
}

// flaw says what is wrong with value i of a field, if anything is.
func flaw(field env.Field, i int, value float32) string {
	if !finite(float64(value)) {
		return "which is not finite"
	}
	if len(field.Low) == 0 {
		return ""
	}
	low, high := field.Bounds(i)
	outside := value < low || value > high
	switch {
	case field.Kind == env.KindCategories && (outside || value != float32(int(value))):
		return fmt.Sprintf("which is none of its categories, %v to %v", low, high)
	case outside:
		return fmt.Sprintf("outside its bounds, %v to %v", low, high)
	}
	return ""
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// valueName names value i of a field or head, such as board[2][5].
func valueName(name string, shape []int, i int) string {
	indices := ""
	for _, axis := range slices.Backward(shape) {
		indices, i = fmt.Sprintf("[%d]", i%axis)+indices, i/axis
	}
	return name + indices
}
