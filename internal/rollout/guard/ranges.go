package guard

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

const (
	// A value is an outlier at so many times the largest before it, once there have been enough.
	// One that has never moved may be a rare event in large units, and must go further.
	outlierTimes, firstMoveTimes = 1e3, 1e5
	enoughRows                   = 32
	// largeInput saturates a network that is fed it as it is.
	largeInput = 100
	// boundSlack, as a share of the bound, forgives rounding.
	boundSlack = 1e-4
)

// Ranges follows the values of one group's observations, for the warnings about them.
// A value within what has been seen costs two comparisons.
type Ranges struct {
	Schema *schema.Schema
	// raw means that observations are not normalised.
	raw  bool
	rows int64

	// numbers are the parts of an observation that are followed, which is all but its images. Their values are the inputs.
	numbers  []schema.Span
	harmless []span // for each input, the values that have been seen and raised no warning
	inputs   []input
	repeats  []*finding.Finding // warnings that have been given, with their counts since
	// elements follow each set's, and only those that are present.
	elements []*Ranges
}

type span struct{ low, high float32 }

var anyFinite = span{-math.MaxFloat32, math.MaxFloat32}

type input struct {
	field, at int // at is its place in the observation
	declared  span
	scale     float32
	largest   float32
}

// NewRanges makes ranges that have seen nothing. They leave out images, and those fields that are to be read as such.
func NewRanges(s *schema.Schema, raw bool, images []preprocess.Source) *Ranges {
	r := &Ranges{Schema: s, raw: raw, repeats: make([]*finding.Finding, len(warnings)*len(s.Observation))}
	r.numbers = []schema.Span{{}}
	for n, f := range s.Observation {
		last := &r.numbers[len(r.numbers)-1]
		at, end := last.End, last.End+f.Size()
		if f.Kind == env.KindImage || slices.ContainsFunc(images, func(im preprocess.Source) bool { return im.Field == n }) {
			r.numbers = append(r.numbers, schema.Span{First: end, End: end})
			continue
		}
		last.End = end
		if f.HasElements() {
			named := slices.Clone(f.Element)
			for i := range named {
				named[i].Name = f.Name + "." + named[i].Name
			}
			r.elements = append(r.elements, NewRanges(schema.New(env.Group{Name: s.Name, Observation: named}), raw, nil))
			for i := range f.Size() {
				r.inputs = append(r.inputs, input{field: n, at: at + i})
			}
			r.harmless = append(r.harmless, slices.Repeat([]span{anyFinite}, f.Size())...)
			continue
		}
		for i := range f.Size() {
			in := input{field: n, at: at + i, declared: anyFinite, scale: 1}
			if len(f.Low) > 0 && len(f.High) > 0 {
				in.declared.low, in.declared.high = f.Bounds(i)
			}
			if f.Kind != env.KindFloats {
				in.scale = math.MaxFloat32
			} else if f.Scale != 0 {
				in.scale = f.Scale
			}
			r.inputs = append(r.inputs, in)
			r.harmless = append(r.harmless, span{math.MaxFloat32, -math.MaxFloat32})
		}
	}
	return r
}

// Follows reports whether the ranges are those of a schema's group.
func (r *Ranges) Follows(s *schema.Schema) bool {
	return r.Schema == s || r.Schema.Name == s.Name && r.Schema.Inputs.Size == s.Inputs.Size &&
		slices.Equal(r.Schema.Inputs.Images, s.Inputs.Images)
}

// Usual reports whether every value is among those seen so far. If so, they are all finite.
func (r *Ranges) Usual(obs []float32) bool {
	r.rows++
	harmless := r.harmless
	for _, numbers := range r.numbers {
		values := obs[numbers.First:numbers.End]
		for i, s := range harmless[:len(values)] {
			if v := values[i]; !(v >= s.low && v <= s.high) {
				return false
			}
		}
		harmless = harmless[len(values):]
	}
	for n, set := range r.Schema.Inputs.Sets {
		if count := obs[set.At]; count < 0 || count > float32(set.MaxElements) {
			return false
		}
		for element := range slices.Chunk(set.Present(obs), set.Element.Size) {
			if !r.elements[n].Usual(element) {
				return false
			}
		}
	}
	return true
}

const (
	rangeWarning = iota
	outlierWarning
	scaleWarning
)

var warnings = [...]func(*Ranges, Scene, float32, *input) *finding.Finding{
	rangeWarning:   (*Ranges).outOfRange,
	outlierWarning: (*Ranges).outlier,
	scaleWarning:   (*Ranges).unscaled,
}

// Review takes in a finite observation that was not usual. It warns once of each field, and then counts.
func (r *Ranges) Review(obs []float32, scene func() Scene, log *finding.Log) {
	for n, set := range r.Schema.Inputs.Sets {
		for element := range slices.Chunk(set.Present(obs), set.Element.Size) {
			r.elements[n].Review(element, func() Scene {
				s := scene()
				s.History = nil // an element is not the same thing from one step to the next
				return s
			}, log)
		}
	}
	for i := range r.inputs {
		s, in := &r.harmless[i], &r.inputs[i]
		v := obs[in.at]
		if v >= s.low && v <= s.high {
			continue
		}
		size, times := max(v, -v), float32(outlierTimes)
		if s.low == s.high {
			times = firstMoveTimes
		}
		d := in.declared
		bounded := d.high-d.low < 1e9
		var raised [len(warnings)]bool
		raised[rangeWarning] = v < d.low-slack(d.low) || v > d.high+slack(d.high)
		farOut := r.rows > enoughRows && size/times > max(in.largest, 1)
		raised[outlierWarning] = farOut && (raised[rangeWarning] || !bounded)
		raised[scaleWarning] = r.raw && !raised[outlierWarning] && size/in.scale > largeInput
		for kind, explain := range warnings {
			if repeat := &r.repeats[len(warnings)*in.field+kind]; raised[kind] && *repeat == nil {
				f := explain(r, scene(), v, in).In(r.Schema.InputName(in.at))
				log.Add(f)
				*repeat, f.Count = f, 0
			} else if raised[kind] && kind != scaleWarning {
				(*repeat).Count++
			}
		}
		if !raised[outlierWarning] {
			in.largest = max(in.largest, size)
			if !raised[rangeWarning] {
				*s = span{min(s.low, v), max(s.high, v)}
			}
		}
	}
}

func slack(bound float32) float32 { return boundSlack * max(bound, -bound, 0.01) }

// Flush adds to the log the warnings that have come again.
func (r *Ranges) Flush(log *finding.Log) {
	for _, e := range r.elements {
		e.Flush(log)
	}
	flushRepeats(r.repeats, log)
}

func flushRepeats(repeats []*finding.Finding, log *finding.Log) {
	for _, f := range repeats {
		if f != nil && f.Count > 0 {
			log.Add(f)
			f.Count = 0
		}
	}
}

func (r *Ranges) outOfRange(s Scene, v float32, in *input) *finding.Finding {
	d := in.declared
	return finding.New(finding.Warning, "obs.range",
		fmt.Sprintf("observation %s is %s, outside its declared bounds of %s to %s",
			r.Schema.InputName(in.at), number(v), bound(d.low), bound(d.high)),
		s.before(in.at), "It is trained on as it is. If the value is right, widen the bounds.").At(s.Place)
}

func (r *Ranges) outlier(s Scene, v float32, in *input) *finding.Finding {
	effect := "The network sees it clipped to 10 deviations, and it cannot ruin the normaliser."
	if r.raw {
		effect = "The network sees it whole, since normalize.observations is off."
	}
	return finding.New(finding.Warning, "obs.outlier",
		fmt.Sprintf("observation %s is %s, and no earlier one was larger than %s",
			r.Schema.InputName(in.at), number(v), number(in.largest)),
		s.origin(), s.before(in.at), effect,
		"Look for a division by nearly zero, or a large number that stands for \"none\".").At(s.Place)
}

func (r *Ranges) unscaled(s Scene, v float32, in *input) *finding.Finding {
	return finding.New(finding.Warning, "obs.scale",
		fmt.Sprintf("observation %s is %s, and reaches the network unscaled", r.Schema.InputName(in.at), number(v)),
		"Inputs much larger than 1 saturate it, so it learns slowly or not at all.",
		"Leave normalize.observations on, or divide the field by its usual size.").At(s.Place)
}

// Constants warns of each field that has values which never changed, in any of one group's ranges.
func Constants(all []*Ranges) (found []*finding.Finding) {
	s, seen := all[0].Schema, slices.Clone(all[0].harmless)
	var rows int64
	for _, r := range all {
		rows += r.rows
		for i, other := range r.harmless {
			seen[i] = span{min(seen[i].low, other.low), max(seen[i].high, other.high)}
		}
	}
	inputs, i := all[0].inputs, 0
	for n, field := range s.Observation {
		var fixed []string
		for ; i < len(inputs) && inputs[i].field == n; i++ {
			if seen[i].low == seen[i].high && !all[0].leftBounds(i) {
				fixed = append(fixed, s.InputName(inputs[i].at)+"="+number(seen[i].low))
			}
		}
		if count := len(fixed); count > 0 && rows >= 1000 {
			if count > 6 {
				fixed = append(fixed[:5], fmt.Sprintf("and %d more", count-5))
			}
			found = append(found, finding.New(finding.Warning, "obs.constant",
				fmt.Sprintf("in group %s, %d of the %d values of %s never changed in %d observations of random play",
					s.Name, count, field.Size(), field.Name, rows),
				strings.Join(fixed, ", "),
				"If only good play changes them, all is well. Otherwise, see that they are being filled in.",
			).In(field.Name))
		}
	}
	return found
}

// leftBounds reports whether a value's field has ever been outside its declared bounds.
func (r *Ranges) leftBounds(i int) bool {
	return r.repeats[len(warnings)*r.inputs[i].field+rangeWarning] != nil
}

func number(v float32) string { return schema.Number(float64(v)) }

func bound(v float32) string {
	if max(v, -v) == math.MaxFloat32 {
		return schema.Number(math.Inf(int(v / math.MaxFloat32)))
	}
	return number(v)
}
