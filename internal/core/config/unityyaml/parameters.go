package unityyaml

import (
	"slices"
	"strconv"

	"github.com/surefoot-rl/surefoot/internal/core/config"
)

// smoothing is the weight of the earlier figure, with signal_smoothing.
const smoothing = 0.25

func (f *file) readParameters(n *node) {
	for _, entry := range f.entries(n) {
		problemsBefore, notesBefore := len(f.problems), len(f.notes)
		var value any
		if slices.ContainsFunc(entry.children, func(child *node) bool { return child.key == "curriculum" }) {
			value = f.readCurriculum(entry)
		} else {
			value = f.readSampler(entry)
		}
		key := "parameters." + entry.key
		if f.isOverridden(key) {
			f.notes = f.notes[:notesBefore]
		}
		if len(f.problems) > problemsBefore || len(f.problems) >= maxProblems || f.isOverridden(key) {
			continue
		}
		scratch := config.Defaults(config.DefaultAlgo)
		scratch.Parameters = map[string]any{entry.key: value}
		if err := scratch.CheckParameter(entry.key); err != nil {
			f.refuse(entry, "%v", err)
			continue
		}
		f.settings[key] = value
	}
}

// value keeps a whole number whole, for a world that can tell.
func (r *reader) value(n *node, fallback float64) any {
	if n != nil {
		if whole, err := strconv.ParseInt(n.text, 10, 64); err == nil {
			return whole
		}
	}
	return r.number(n, fallback)
}

// readSampler gives a number, or a sampler's table.
func (f *file) readSampler(n *node) (sampler any) {
	if n == nil || n.kind != mapping {
		return f.value(n, 0)
	}
	outer := f.open(n)
	kindNode := outer.need(n, "sampler_type")
	kind := f.choice(kindNode, "uniform", "gaussian", "multirangeuniform", constant)
	t := f.open(outer.need(n, "sampler_parameters"))
	outer.close()
	if kindNode == nil || kindNode.text != kind { // its parameters would all be refused too
		return nil
	}
	switch kind {
	case "uniform":
		sampler = map[string]any{"uniform": []any{f.number(t.get("min_value"), 0), f.number(t.get("max_value"), 1)}}
	case "gaussian":
		sampler = map[string]any{"gaussian": []any{f.number(t.get("mean"), 1), f.number(t.get("st_dev"), 1)}}
	case "multirangeuniform":
		sampler = map[string]any{"uniform": f.readIntervals(t.get("intervals"))}
	default:
		sampler = f.value(t.get("value"), 0)
	}
	if seed := t.get("seed"); f.count(seed, -1) != -1 && kind != constant {
		f.note(seed, "A sampler's seed follows from the run's.")
	}
	t.close()
	return sampler
}

func (f *file) readIntervals(n *node) (intervals []any) {
	if n == nil {
		return []any{0.0, 1.0}
	}
	for _, interval := range f.elements(n) {
		var ends []any
		for _, end := range f.elements(interval) {
			ends = append(ends, f.number(end, 0))
		}
		intervals = append(intervals, ends)
	}
	return intervals
}

// gate is a lesson's completion_criteria, under the keys of a parameter's table.
type gate map[string]any

func (f *file) readCurriculum(n *node) any {
	t := f.open(n)
	entries := f.elements(t.need(n, "curriculum"))
	t.close()
	var lessons, names []any
	var gates []gate
	for i, entry := range entries {
		lesson := f.open(entry)
		names = append(names, f.text(lesson.get("name"), ""))
		lessons = append(lessons, f.readSampler(lesson.need(entry, "value")))
		if i < len(entries)-1 {
			gates = append(gates, f.readGate(lesson.need(entry, "completion_criteria"), gates))
		} else {
			f.note(lesson.get("completion_criteria"), "The last lesson's are not used, as in ML-Agents.")
		}
		lesson.close()
	}
	if len(lessons) == 1 {
		return lessons[0]
	}
	parameter := map[string]any{"lessons": lessons, "names": names}
	for _, key := range []string{"measure", "advance_at", "min_episodes", "group", "smoothing"} {
		var values []any
		for _, g := range gates {
			values = append(values, g[key])
		}
		if distinct := slices.Compact(slices.Clone(values)); len(distinct) == 1 {
			parameter[key] = distinct[0]
		} else {
			parameter[key] = values
		}
	}
	return parameter
}

func (f *file) readGate(n *node, earlier []gate) gate {
	if n == nil {
		return nil
	}
	t := f.open(n)
	at, lives := f.number(t.get("threshold"), 0), f.count(t.get("min_lesson_length"), 0)
	g := gate{"measure": "return", "advance_at": at, "min_episodes": lives, "smoothing": 0.0}
	g["group"] = f.readMeasuredGroup(t.need(n, "behavior"))
	smooths := f.flag(t.get("signal_smoothing"), true)
	if measure := t.get("measure"); f.choice(measure, "reward", "progress") == "progress" {
		g["measure"] = "progress"
		isPassed := func(g gate) bool { return g["measure"] == "progress" && g["advance_at"].(float64) >= at }
		if lives == 0 && (at == 0 || slices.ContainsFunc(earlier, isPassed)) {
			g["min_episodes"] = int64(1) // since a lesson must have some length
		}
		if len(f.behaviours) > 1 {
			f.note(measure, "Progress is the share of the whole run's steps, and not of one behaviour's.")
		}
	} else if smooths {
		g["smoothing"] = smoothing
	}
	if reset := t.get("require_reset"); !f.flag(reset, false) {
		f.note(&node{key: "require_reset"}, "The game is always reset as a lesson begins.")
	}
	t.close()
	return g
}

// readMeasuredGroup gives no name if the file has only that behaviour, so that it suits any environment.
func (f *file) readMeasuredGroup(n *node) string {
	name := f.text(n, "")
	switch {
	case n == nil || f.defaults != nil || len(f.behaviours) == 0:
	case f.find(name) == nil:
		f.refuse(n, "the file has no such behaviour; the nearest is %s", f.nearestBehaviour(name))
	case len(f.behaviours) == 1:
		return ""
	}
	return name
}
