// Package curriculum draws each episode's parameters, and moves a run through its lessons.
//
// A [Plan] is what the settings say. A [Stage] is how far a run has got in it, and changes only at an update, where
// the [Teacher] reviews the lives that have ended. A plan, a stage and an episode's seed decide that episode's values.
package curriculum

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/seeds"
)

// probeShare is the share of episodes that are played at one end of a range that widens, to test that end.
const probeShare = 0.4

// Plan is a run's parameters, in the order of their names.
type Plan []Parameter

// Parameter is one parameters.NAME setting.
type Parameter struct {
	Name string
	// Lessons has at least one. Gates[i] is what ends Lessons[i], so the last has none.
	Lessons []Sampler
	Gates   []Gate
	// Names is nil, or has one for each lesson.
	Names []string
	// Widening, if set, narrows the one range of its only lesson.
	Widening *Widening
}

// Gate is what a run must reach to move on.
type Gate struct {
	// At is a mean return, or with ByProgress a share of the run's steps.
	At         float64
	ByProgress bool
	// Lives is how many must have ended first. The mean is taken over so many.
	Lives int64
	// Group is whose lives count. If it is empty, those of every group that learns do.
	Group string
	// Smoothing is the weight of the earlier figure, each time that the mean return is taken again.
	Smoothing float64
}

// Widening is automatic domain randomisation (OpenAI, 2019): each end of a range moves out whenever the
// policy does well at that end.
type Widening struct {
	From Range
	// Moves is how many it takes an end to reach its limit.
	Moves int
	Gate  Gate
	// RetreatAt, if set, is the mean return under which an end moves back.
	RetreatAt *float64
}

// Stage is how far each parameter has got. It is never changed. The zero Stage is the end of every plan.
type Stage struct {
	// Number counts the changes before it.
	Number int64            `json:"number"`
	Levels map[string]Level `json:"levels"`
}

// Level is a parameter's lesson, from 0, or how many moves each end of its range has made.
type Level struct {
	Lesson int    `json:"lesson,omitempty"`
	Ends   [2]int `json:"ends,omitzero"`
}

// Origin is what an episode's lives are credited to.
type Origin struct {
	// Stage is the Number of the one that it began in.
	Stage int64
	// Probe is 0, unless it tests an end of a range.
	Probe int
}

func probeOf(parameter, end int) int { return 1 + 2*parameter + end }

// Supersedes reports whether a stage has other lessons than an earlier one.
func (s Stage) Supersedes(earlier Stage) bool {
	if s.Number == earlier.Number || earlier.Levels == nil {
		return false
	}
	for name, level := range s.Levels {
		if level.Lesson != earlier.Levels[name].Lesson {
			return true
		}
	}
	return false
}

// moves is how many it takes one end of the range to reach its limit.
func (p Parameter) moves(end int) int {
	if p.Widening == nil {
		return 0
	}
	distance := math.Abs(p.Lessons[0].Ranges[0][end] - p.Widening.From[end])
	if distance == 0 || p.Lessons[0].Kind == Integers {
		return int(min(distance, float64(p.Widening.Moves)))
	}
	return p.Widening.Moves
}

func (p Parameter) lastLevel() Level {
	return Level{Lesson: len(p.Lessons) - 1, Ends: [2]int{p.moves(0), p.moves(1)}}
}

// advances reports whether it has more than one level.
func (p Parameter) advances() bool { return p.lastLevel() != Level{} }

// fit gives the nearest level that it has, since the settings may have been changed.
func (p Parameter) fit(l Level) Level {
	last := p.lastLevel()
	l.Lesson = min(max(l.Lesson, 0), last.Lesson)
	for end := range l.Ends {
		l.Ends[end] = min(max(l.Ends[end], 0), last.Ends[end])
	}
	return l
}

func (p Parameter) levelIn(s Stage) Level {
	if l, has := s.Levels[p.Name]; has {
		return p.fit(l)
	}
	return p.lastLevel()
}

func (p Parameter) sampler(l Level) Sampler {
	s := p.Lessons[l.Lesson]
	if p.Widening == nil {
		return s
	}
	now := p.Widening.From
	for end, made := range l.Ends {
		if made > 0 {
			now[end] = s.between(now[end], s.Ranges[0][end], float64(made)/float64(p.moves(end)))
		}
		if s.Kind == Integers {
			now[end] = math.Round(now[end])
		}
	}
	s.Ranges = []Range{now}
	return s
}

// probes lists the ends of ranges that could yet move.
func (plan Plan) probes(s Stage) (probes []int) {
	for i, p := range plan {
		for end, made := range p.levelIn(s).Ends {
			if made < p.moves(end) || made > 0 && p.Widening.RetreatAt != nil {
				probes = append(probes, probeOf(i, end))
			}
		}
	}
	return probes
}

// Draw gives an episode's values, which are nil for an empty plan. Each parameter has a random stream of its own.
func (plan Plan) Draw(s Stage, episode seeds.Seed) (map[string]any, Origin) {
	if len(plan) == 0 {
		return nil, Origin{}
	}
	var source rand.PCG
	values, origin := make(map[string]any, len(plan)), Origin{Stage: s.Number}
	if probes := plan.probes(s); probes != nil && s.Levels != nil {
		episode.Named("probe").Start(&source)
		if unit(&source) < probeShare {
			origin.Probe = probes[int(unit(&source)*float64(len(probes)))]
		}
	}
	for i, p := range plan {
		sampler := p.sampler(p.levelIn(s))
		for end := range 2 {
			if origin.Probe == probeOf(i, end) {
				at := sampler.Ranges[0][end]
				sampler.Ranges = []Range{{at, at}}
			}
		}
		episode.Named("parameters").Named(p.Name).Start(&source)
		values[p.Name] = sampler.draw(&source)
	}
	return values, origin
}

// IsRandom reports whether the episodes of a stage may differ in their values.
func (plan Plan) IsRandom(s Stage) bool {
	return slices.ContainsFunc(plan, func(p Parameter) bool { return !p.Lessons[p.levelIn(s).Lesson].isConstant() })
}
