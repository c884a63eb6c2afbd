// Package inputstats summarises a group's recent observations and actions for the status file and the board,
// so that a value on the wrong scale is easy to see.
package inputstats

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

const (
	// A sample holds so many steps, or fewer if they would come to more than so many values.
	maxSteps, maxValues = 1024, 1 << 18
	// A continuous action's range is cut into realBins, and a choice's into no more than choiceBins.
	realBins, choiceBins = 15, 64
)

// Sample holds some of a group's recent steps.
type Sample struct {
	schema          *schema.Schema
	obs, actions    []float32
	capacity, added int

	pipeline *preprocess.Pipeline
	pixels   []byte // of one step
	drawn    []rundir.ImageView
}

// New makes an empty sample.
func New(p *preprocess.Pipeline) *Sample {
	s := p.Schema
	return &Sample{schema: s, pipeline: p, capacity: max(8, min(maxSteps, maxValues/(s.Inputs.Size+s.Heads.Size())))}
}

// Add takes steps from all over a batch, in place of the oldest. It takes no more than a quarter of the sample.
func (s *Sample) Add(batch []*trajectory.Segment) {
	s.keepImages(batch)
	steps := 0
	for _, segment := range batch {
		steps += segment.Len()
	}
	stride := (steps * 4 / s.capacity) | 1
	obsSize, actionSize := s.schema.Inputs.Size, s.schema.Heads.Size()
	at := 0
	for _, segment := range batch {
		for ; at < segment.Len(); at += stride {
			if s.added < s.capacity {
				s.obs = append(s.obs, make([]float32, obsSize)...)
				s.actions = append(s.actions, make([]float32, actionSize)...)
			}
			row := s.added % s.capacity
			s.added++
			copy(s.obs[row*obsSize:][:obsSize], segment.Obs[at*obsSize:])
			s.schema.ToWorld(s.actions[row*actionSize:], segment.Action[at*actionSize:])
		}
		at -= segment.Len()
	}
}

// Stats describes the sample.
func (s *Sample) Stats() rundir.InputStats {
	stats := rundir.InputStats{
		Steps:        min(s.added, s.capacity),
		Observations: fields(s.schema, "", s.obs),
		Actions:      []rundir.Summary{},
		Images:       s.images(),
	}
	at := 0
	for _, h := range s.schema.Action {
		p := part{name: h.Name, kind: string(h.Kind), size: h.Size(), bounds: h.Bounds}
		p.nameOf = func(i int) string { return s.schema.OutputName(at + i) }
		p.bins = func(low, high float64) int {
			if h.Kind == env.KindContinuous {
				return realBins
			}
			return min(int(high-low)+1, choiceBins)
		}
		stats.Actions = append(stats.Actions, p.describe(s.actions, at, s.schema.Heads.Size())...)
		at += h.Size()
	}
	return stats
}

// fields describes rows of observations, or of a set's elements.
func fields(s *schema.Schema, prefix string, rows []float32) []rundir.Summary {
	summaries := []rundir.Summary{}
	at, sets := 0, 0
	for _, f := range s.Observation {
		p := part{name: prefix + f.Name, kind: string(f.Kind), size: f.Size()}
		p.nameOf = func(i int) string { return prefix + s.InputName(at+i) }
		var present []float32
		if f.HasElements() {
			p.kind, p.size = "count", 1
			p.bounds = func(int) (float32, float32) { return 0, float32(f.Most()) }
			for row := range slices.Chunk(rows, s.Inputs.Size) {
				present = append(present, s.Inputs.Sets[sets].Present(row)...)
			}
		} else if len(f.Low) > 0 && len(f.High) > 0 {
			p.bounds = f.Bounds
		}
		summaries = append(summaries, p.describe(rows, at, s.Inputs.Size)...)
		if f.HasElements() {
			summaries = append(summaries, fields(s.Elements[sets], f.Name+".", present)...)
			sets++
		}
		at += f.Size()
	}
	return summaries
}

// part is a field or a head. bounds and bins may be nil.
type part struct {
	name, kind string
	size       int
	nameOf     func(i int) string
	bounds     func(i int) (low, high float32)
	bins       func(low, high float64) int
}

// describe reads the part from a place in each row.
func (p part) describe(rows []float32, at, width int) []rundir.Summary {
	if len(rows) == 0 {
		return nil
	}
	each, values := make([]rundir.Summary, p.size), make([]float32, 0, len(rows)/width)
	for i := range each {
		values = values[:0]
		for row := range slices.Chunk(rows, width) {
			values = append(values, row[at+i])
		}
		each[i] = moments(values)
		each[i].Kind, each[i].Bounds = p.kind, p.boundsOf(i)
	}
	summaries := Condense(p.name, each, p.nameOf)
	for i, s := range summaries {
		if p.bins == nil || s.Bounds == nil {
			continue
		}
		values = values[:0]
		for row := range slices.Chunk(rows, width) {
			values = append(values, row[at+i:][:max(s.Count, 1)]...)
		}
		summaries[i].Shares = shares(values, *s.Bounds, p.bins(s.Bounds[0], s.Bounds[1]))
	}
	return summaries
}

// boundsOf gives nil for a value that lacks either bound.
func (p part) boundsOf(i int) *[2]float64 {
	if p.bounds == nil {
		return nil
	}
	low, high := p.bounds(i)
	if low <= -math.MaxFloat32 || high >= math.MaxFloat32 {
		return nil
	}
	return &[2]float64{float64(low), float64(high)}
}

func moments(values []float32) rundir.Summary {
	s := rundir.Summary{Min: float64(slices.Min(values)), Max: float64(slices.Max(values))}
	n := float64(len(values))
	for _, v := range values {
		s.Mean += float64(v)
	}
	s.Mean /= n
	for _, v := range values {
		s.Std += (float64(v) - s.Mean) * (float64(v) - s.Mean)
	}
	s.Std = math.Sqrt(s.Std / n)
	return s
}

func shares(values []float32, bounds [2]float64, bins int) []float64 {
	all, width := make([]float64, bins), max(bounds[1]-bounds[0], math.SmallestNonzeroFloat32)
	for _, v := range values {
		all[min(max(int((float64(v)-bounds[0])/width*float64(bins)), 0), bins-1)]++
	}
	for i := range all {
		all[i] /= float64(len(values))
	}
	return all
}
