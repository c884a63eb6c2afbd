package guard

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

const (
	// These are distances beyond a bound, as shares of that between the bounds.
	clearlyOutside, farOutside = 0.1, 3
	// minFar values far outside the bounds are more than a stray few.
	minFar = 8
)

// Shades finds the floats of images that are outside their bounds. The network cannot tell those from the bounds.
type Shades struct {
	pipeline *preprocess.Pipeline
	repeats  []*finding.Finding // for each image, the warning that has been given, with its count since
}

// NewShades follows a pipeline's images.
func NewShades(p *preprocess.Pipeline) *Shades {
	return &Shades{pipeline: p, repeats: make([]*finding.Finding, len(p.Sources))}
}

// Check takes a finite observation as the world gives it. It warns once of each image that has a value outside its
// bounds, and then counts. It returns a fault if so many are outside that the picture is lost.
func (s *Shades) Check(obs []float32, scene func() Scene, log *finding.Log) *finding.Finding {
	for n := range s.pipeline.Sources {
		source := &s.pipeline.Sources[n]
		if source.Of.Kind != env.KindFloats {
			continue
		}
		values := obs[source.At:][:source.Of.Size()]
		low, high := source.Of.Bounds(0)
		i := firstOutside(values, low-slack(low), high+slack(high))
		switch {
		case i < 0:
		case isLost(values, low, high):
			return saturated(scene(), source.Of, values)
		case s.repeats[n] == nil:
			s.repeats[n] = clipped(scene(), source.Of, source.At+i, values[i])
			log.Add(s.repeats[n])
			s.repeats[n].Count = 0
		default:
			s.repeats[n].Count++
		}
	}
	return nil
}

// Flush adds to the log the warnings that have come again.
func (s *Shades) Flush(log *finding.Log) { flushRepeats(s.repeats, log) }

func firstOutside(values []float32, low, high float32) int {
	for i, v := range values {
		if v < low || v > high {
			return i
		}
	}
	return -1
}

// isLost reports whether most of a picture is beyond its bounds, or most of what is not a dark background.
// A picture of only two shades loses nothing by that.
func isLost(values []float32, low, high float32) bool {
	var outside, lit, far int
	var farShade float32
	var farShadesDiffer bool
	for _, v := range values {
		beyond := max(low-v, v-high) / (high - low)
		if v != low {
			lit++
		}
		if beyond > clearlyOutside {
			outside++
		}
		if beyond > farOutside {
			farShadesDiffer = farShadesDiffer || far > 0 && v != farShade
			farShade = v
			far++
		}
	}
	return 2*outside > len(values) || farShadesDiffer && far >= minFar && 2*far > lit
}

func clipped(s Scene, f env.Field, i int, v float32) *finding.Finding {
	low, high := f.Bounds(0)
	name := s.Schema.World.InputName(i)
	return finding.New(finding.Warning, "obs.range",
		fmt.Sprintf("observation %s is %s, outside its declared bounds of %s to %s",
			name, number(v), number(low), number(high)),
		fmt.Sprintf("The field is read as an image, so the network sees it as %s.", number(min(max(v, low), high))),
		"If the value is right, scale the field to fit its bounds.").At(s.Place).In(name)
}

func saturated(s Scene, f env.Field, values []float32) *finding.Finding {
	low, high := f.Bounds(0)
	least, most, outside := values[0], values[0], 0
	for _, v := range values {
		least, most = min(least, v), max(most, v)
		if v < low || v > high {
			outside++
		}
	}
	advice := "Scale the field to fit its bounds."
	if low == 0 && high == 1 && least >= 0 && most <= 255 {
		advice = "If its values run from 0 to 255, declare that, or divide them by 255."
	}
	return finding.New(finding.Fault, "obs.range",
		fmt.Sprintf("image %s has values from %s to %s, far outside its declared bounds of %s to %s",
			f.Name, number(least), number(most), number(low), number(high)),
		s.origin(),
		fmt.Sprintf("The network would see %d of its %d values as those bounds, and lose the picture.",
			outside, len(values)),
		advice).At(s.Place).In(f.Name)
}
