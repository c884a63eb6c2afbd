package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// A label's name is that of a field or a head, then this, and then all else that must agree for two to match.
const traitsMark = "\x00"

func labelName(name string, traits ...any) string { return name + traitsMark + fmt.Sprintln(traits...) }

// shapeTraits lets values match if they have grown at the end of their first dimension. If they have shrunk,
// nothing tells which are gone.
func shapeTraits(shape []int, size, earlierSize int) []any {
	return []any{shape[min(1, len(shape)):], size < earlierSize}
}

// labels names a policy's inputs and outputs, for matching with those of an earlier design.
func (p *Policy) labels(earlier Design) nn.Labels {
	labels := nn.Labels{InputLabels: inputLabels("", p.Schema.Observation, earlier.Observation)}
	for _, set := range p.Schema.Elements {
		was := fieldNamed(earlier.Observation, set.Name).Element
		labels.Sets = append(labels.Sets, inputLabels(set.Name, set.Observation, was))
	}
	for _, image := range p.Design.Images {
		f := p.Design.Observation[image.Field]
		image.Field = 0
		labels.Images = append(labels.Images, labelName(f.Name, f.Kind, image))
	}
	logits, means := headLabels(p.Design.Action, earlier.Action)
	actor := slices.Concat(logits, means)
	if p.Design.Kind == Squashed {
		for _, logStd := range means {
			logStd.Name += "log_std"
			actor = append(actor, logStd)
		}
	}
	if p.Design.Duelling {
		actor = append(actor, nn.Label{})
	}
	labels.Action, labels.Outputs = means, map[string][]nn.Label{ActorOutput: actor, LogStdOutput: means}
	return labels
}

func fieldNamed(fields []env.Field, name string) env.Field {
	if i := slices.IndexFunc(fields, func(f env.Field) bool { return f.Name == name }); i >= 0 {
		return fields[i]
	}
	return env.Field{}
}

// inputLabels takes the fields of an observation, or of the element of a set that it names.
func inputLabels(set string, fields, earlier []env.Field) nn.InputLabels {
	labels := nn.InputLabels{Name: set}
	sizes := map[string]int{}
	for _, f := range earlier {
		sizes[f.Name] = f.Size()
	}
	for _, f := range fields {
		name := labelName(strings.TrimPrefix(set+"."+f.Name, "."), f.Kind, shapeTraits(f.Shape, f.Size(), sizes[f.Name]))
		for i := 0; i < f.Size() && !f.HasElements(); i++ {
			if f.Kind == env.KindFloats {
				labels.Floats = append(labels.Floats, nn.Label{Name: name, Index: i})
			} else {
				labels.Classes = appendOptions(labels.Classes, name, i, f.Bounds)
			}
		}
	}
	return labels
}

func headLabels(heads, earlier []env.Head) (logits, means []nn.Label) {
	sizes := map[string]int{}
	for _, h := range earlier {
		sizes[h.Name] = h.Size()
	}
	for _, h := range heads {
		shape := shapeTraits(h.Shape, h.Size(), sizes[h.Name])
		for i := range h.Size() {
			if h.Kind == env.KindContinuous { // whose meaning depends on its bounds
				low, high := h.Bounds(i)
				means = append(means, nn.Label{Name: labelName(h.Name, h.Kind, shape, low, high), Index: i})
			} else {
				logits = appendOptions(logits, labelName(h.Name, h.Kind, shape), i, h.Bounds)
			}
		}
	}
	return logits, means
}

func appendOptions(labels []nn.Label, name string, index int, bounds func(int) (float32, float32)) []nn.Label {
	low, high := bounds(index)
	for option := int(low); option <= int(high); option++ {
		labels = append(labels, nn.Label{Name: name, Index: index, Option: option})
	}
	return labels
}

func valuesOfFields(l nn.Labels) []nn.Label {
	all := slices.Concat(l.Floats, l.Classes)
	for _, set := range l.Sets {
		all = slices.Concat(all, set.Floats, set.Classes)
	}
	for _, image := range l.Images {
		all = append(all, nn.Label{Name: image})
	}
	return all
}

// Matching says what became of fields, or of heads, by their names. Those that have Grown are Kept too.
// One whose values cannot be matched is both Dropped and New.
type Matching struct{ Kept, Grown, New, Dropped []string }

func match(now, before []nn.Label) (m Matching) {
	names, kept, added := countMatches(now, before)
	for _, name := range names {
		if kept[name] == 0 {
			m.New = append(m.New, name)
			continue
		}
		m.Kept = append(m.Kept, name)
		if added[name] > 0 {
			m.Grown = append(m.Grown, name)
		}
	}
	names, kept, _ = countMatches(before, now)
	m.Dropped = slices.DeleteFunc(names, func(name string) bool { return kept[name] > 0 })
	return m
}

// countMatches counts the labels of each field or head that are among some others, and those that are not.
func countMatches(labels, others []nn.Label) (names []string, among, missing map[string]int) {
	among, missing = map[string]int{}, map[string]int{}
	places := nn.Places(others)
	for _, label := range labels {
		name, _, isNamed := strings.Cut(label.Name, traitsMark)
		if !isNamed {
			continue
		}
		if among[name]+missing[name] == 0 {
			names = append(names, name)
		}
		if _, found := places[label]; found {
			among[name]++
		} else {
			missing[name]++
		}
	}
	return names, among, missing
}
