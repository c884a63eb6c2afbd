package curriculum

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
)

// Results describes the parameters as they are at the end of the plan.
func (plan Plan) Results() map[string]results.Parameter {
	if len(plan) == 0 {
		return nil
	}
	all := map[string]results.Parameter{}
	for _, p := range plan {
		all[p.Name] = p.result(p.lastLevel())
	}
	return all
}

func (p Parameter) result(l Level) results.Parameter {
	sampler := p.sampler(l)
	r := results.Parameter{Value: sampler.String(), Last: l == p.lastLevel()}
	if len(p.Lessons) > 1 {
		r.Lesson, r.Lessons = l.Lesson+1, len(p.Lessons)
	}
	if p.Widening != nil {
		r.Range = new([2]float64(sampler.Ranges[0]))
	}
	return r
}

// Results describes the parameters as they are now.
func (t *Teacher) Results() map[string]results.Parameter {
	all := t.plan.Results()
	for _, p := range t.plan {
		s := t.Standings[p.Name]
		if s == nil {
			continue
		}
		r := p.result(s.Level)
		for lesson, steps := range s.Began[:r.Lesson] {
			r.History = append(r.History, results.Lesson{Value: p.Lessons[lesson].String(), Steps: steps})
			if p.Names != nil {
				r.History[lesson].Name = p.Names[lesson]
			}
		}
		all[p.Name] = r
	}
	return all
}

// Metrics gives the numbers to chart, each under its parameter's name, a slash and its own.
func (t *Teacher) Metrics() map[string]float64 {
	metrics := map[string]float64{}
	for _, p := range t.plan {
		level := p.levelIn(t.stage)
		sampler := p.sampler(level)
		for name, v := range sampler.metrics() {
			metrics[p.Name+"/"+name] = v
		}
		if len(p.Lessons) > 1 {
			metrics[p.Name+"/lesson"] = float64(level.Lesson + 1)
		}
		s := t.Standings[p.Name]
		if s == nil {
			continue
		}
		for end, name := range p.tallyNames() {
			if counted := &s.Tallies[end]; counted.Lives > 0 {
				metrics[p.Name+"/"+name] = counted.mean()
			}
		}
	}
	return metrics
}

func (p Parameter) tallyNames() []string {
	if p.Widening != nil {
		return []string{"return_at_low", "return_at_high"}
	}
	return []string{"return"}
}

func (s Sampler) metrics() map[string]float64 {
	switch {
	case s.Kind == Gaussian:
		return map[string]float64{"value": s.Mean}
	case s.Kind != Choice:
		all := s.Ranges[0]
		for _, r := range s.Ranges {
			all = Range{min(all[0], r[0]), max(all[1], r[1])}
		}
		return map[string]float64{"low": all[0], "high": all[1]}
	case !s.isConstant():
		return nil
	}
	switch v := s.Choices[0].(type) {
	case int:
		return map[string]float64{"value": float64(v)}
	case float64:
		return map[string]float64{"value": v}
	}
	return nil
}

// Unfinished warns of each parameter whose last level has had no training, in a run that has ended at a step.
// The groups are those that the run has met.
func (t *Teacher) Unfinished(steps int64, groups []string) (warnings []*finding.Finding) {
	for _, p := range t.plan {
		s := t.Standings[p.Name]
		if s == nil || s.Level == p.lastLevel() && (s.Changed < steps || p.Widening != nil) {
			continue
		}
		now, last := p.sampler(s.Level), p.sampler(p.lastLevel())
		headline := fmt.Sprintf("the run ended in lesson %d of %d of parameters.%s, which is %v",
			s.Lesson+1, len(p.Lessons), p.Name, now)
		scoring := fmt.Sprintf("eval plays the last lesson, %v, in which the policy has not trained.", last)
		if p.Widening != nil {
			headline = fmt.Sprintf("the run ended while parameters.%s was still widening, at %v", p.Name, now)
			scoring = fmt.Sprintf("eval plays the whole range, %v.", last)
		} else if s.Level == p.lastLevel() {
			headline = fmt.Sprintf("the run ended just as parameters.%s reached its last lesson", p.Name)
		}
		lines := append(s.obstacles(p, groups), scoring)
		warnings = append(warnings, finding.New(finding.Warning, "lesson.unfinished", headline, lines...).In(p.Name))
	}
	return warnings
}

// obstacles says what has kept a parameter from moving on, and what to do.
func (s *standing) obstacles(p Parameter, groups []string) (lines []string) {
	g, setting := p.gate(s.Level), "parameters."+p.Name
	if g.Group != "" && !slices.Contains(groups, g.Group) {
		return []string{fmt.Sprintf("%s.group is %q, and the run's groups are %q.", setting, g.Group, groups)}
	}
	advice := "Resume with more steps"
	for end, counted := range s.Tallies {
		where := fmt.Sprintf("Since step %s", humanize.Comma(s.Changed))
		if p.Widening != nil && s.Ends[end] < p.moves(end) {
			where = fmt.Sprintf("At its %s end, %s", [2]string{"low", "high"}[end], Show(p.sampler(s.Level).Ranges[0][end]))
		} else if end > 0 || s.Lesson == len(p.Gates) {
			continue
		}
		if !g.ByProgress && counted.Lives > 0 && counted.mean() < g.At {
			lines = append(lines, fmt.Sprintf("%s, the mean return has come to %s, and it moves on at %s.",
				where, Show(counted.mean()), Show(g.At)))
			advice = fmt.Sprintf("Resume with more steps, with smaller changes, or with a lower %s.advance_at", setting)
		} else {
			lines = append(lines, fmt.Sprintf("%s, too few lives have ended for it to move on: %s.",
				where, humanize.Comma(counted.Lives)))
		}
	}
	return append(lines, advice+".")
}

// Describe writes an episode's values in a line.
func Describe(values map[string]any) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+"="+Show(values[name]))
	}
	return strings.Join(pairs, ", ")
}
