package envtest

import (
	"fmt"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// check reports the first flaw in what a step says of the world as a whole. The teams are the Spec's.
func (m stepRecord) check(teams []string) error {
	for _, p := range slices.Concat(m.late, m.shared) {
		if !finite(p.Reward) {
			return fmt.Errorf("the reward for %s is %v", p.To, p.Reward)
		}
	}
	named := []string{m.verdict.Winner}
	for _, p := range m.shared {
		named = append(named, p.To)
	}
	for _, a := range m.agents {
		named = append(named, a.team)
	}
	for _, team := range named {
		if team != "" && len(teams) > 0 && !slices.Contains(teams, team) {
			return fmt.Errorf("team %q is not among the Spec's, %q", team, teams)
		}
	}
	return checkFields(m.stateFields, m.state, "state ")
}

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
	if err := checkFields(g.Observation, v.obs, which+"observation "); err != nil {
		return err
	}
	for _, d := range decisions(g, v.legal) {
		if d.legal != nil && !slices.Contains(d.legal, true) {
			return fmt.Errorf("the %smask forbids every choice of %s", which, d.name())
		}
	}
	return nil
}

func checkFields(fields []env.Field, values []float32, prefix string) error {
	for _, field := range fields {
		own := values[:field.Size()]
		values = values[len(own):]
		if field.Kind == env.KindImage { // any byte is a shade
			continue
		}
		if field.HasElements() {
			if err := checkElements(field, own, prefix); err != nil {
				return err
			}
			continue
		}
		for i, value := range own {
			if flaw := flaw(field, i, value); flaw != "" {
				return fmt.Errorf("%s%s is %v, %s", prefix, valueName(field.Name, field.Shape, i), value, flaw)
			}
		}
	}
	return nil
}

func checkElements(field env.Field, values []float32, prefix string) (err error) {
	count := int(values[0])
	if float32(count) != values[0] || count < 0 || count > field.Most() {
		return fmt.Errorf("%s%s has %v elements, and room for %d", prefix, field.Name, values[0], field.Most())
	}
	for i := 0; i < count && err == nil; i++ {
		name := prefix + valueName(field.Name, field.Shape, i) + "."
		err = checkFields(field.Element, values[1+i*field.ElementSize():], name)
	}
	return err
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
	if field.Clamp {
		value = min(value, high)
	}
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
		indices = fmt.Sprintf("[%d]", i%axis) + indices
		i /= axis
	}
	return name + indices
}
