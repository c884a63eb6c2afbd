package board

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
)

// A longer line of metrics is passed over, as are a line's values past maxMetrics.
const maxLine, maxMetrics = 1 << 18, 500

// A metric's name is its section, a slash, and its own name. A group's section is "group/" and its name.
const rateMetric = "run/steps_per_second"

// line is one line of metrics.
type line struct {
	steps, seconds float64
	values         map[string]float64
}

// parseLine gives nil for what is not a whole line of metrics.
func parseLine(text []byte) *line {
	var raw struct {
		Steps               *float64
		Seconds             float64
		Rate                *float64 `json:"steps_per_second"`
		Time, Counts, World map[string]any
		Parameters          map[string]any
		Groups              map[string]map[string]any
	}
	if json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &raw) != nil || raw.Steps == nil {
		return nil
	}
	l := &line{steps: *raw.Steps, seconds: raw.Seconds, values: make(map[string]float64, 24)}
	if raw.Rate != nil {
		l.values[rateMetric] = *raw.Rate
	}
	l.add("time/", raw.Time)
	for _, name := range slices.Sorted(maps.Keys(raw.Groups)) {
		l.add("group/"+name+"/", raw.Groups[name])
	}
	l.add("parameters/", raw.Parameters)
	l.add("world/", raw.World)
	l.add("counts/", raw.Counts)
	return l
}

func (l *line) add(section string, values map[string]any) {
	names := maps.Keys(values)
	if len(l.values)+len(values) > maxMetrics { // the same ones must be kept of every line
		names = slices.Values(slices.Sorted(names)[:max(0, maxMetrics-len(l.values))])
	}
	for name := range names {
		if v, ok := values[name].(float64); ok {
			l.values[section+name] = v
		}
	}
}

// meanReturn weighs the groups by their lives, as a result does.
func (l *line) meanReturn() *float64 {
	var mean, lives float64
	for _, name := range slices.Sorted(maps.Keys(l.values)) {
		if group, ok := strings.CutSuffix(name, "/mean_return"); ok && strings.HasPrefix(name, "group/") {
			weight := max(l.values[group+"/episodes"], 1)
			lives += weight
			mean = mean*(1-weight/lives) + l.values[name]*(weight/lives)
		}
	}
	if lives == 0 || math.IsNaN(mean) || math.IsInf(mean, 0) {
		return nil
	}
	return &mean
}

// rating is the run's in self-play, which each of its groups that learn gives.
func (l *line) rating() *float64 {
	for _, name := range slices.Sorted(maps.Keys(l.values)) {
		if strings.HasPrefix(name, "group/") && strings.HasSuffix(name, "/rating") {
			return new(l.values[name])
		}
	}
	return nil
}
