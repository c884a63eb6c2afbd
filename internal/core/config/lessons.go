package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
)

const lessonsKey, widenKey = "lessons", "widen_from"

var (
	gateKeys = []string{"advance_at", "measure", "min_episodes", "group", "smoothing"}
	// parameterKeys are all that a parameter's table may have.
	parameterKeys = slices.Concat(samplerKinds, gateKeys,
		[]string{"within", "weights", lessonsKey, "names", widenKey, "widen_steps", "retreat_at"})
)

const (
	// defaultLives is min_episodes, for a gate that goes by the return.
	defaultLives      = 50
	defaultWidenSteps = 10
)

// readParameter reads the value of a parameters.NAME setting.
func readParameter(value any) (p curriculum.Parameter, err error) {
	table, isTable := value.(map[string]any)
	t := keyTable(maps.Clone(table))
	kind := ""
	if isTable {
		if kind, err = t.kind(append(slices.Clone(samplerKinds), lessonsKey)); err != nil {
			return p, err
		}
	}
	switch {
	case kind == lessonsKey:
		return readLessons(t)
	case t[widenKey] != nil:
		return readWidening(t, kind)
	}
	only, err := readLesson(value)
	return curriculum.Parameter{Lessons: []curriculum.Sampler{only}}, err
}

func readLessons(t keyTable) (p curriculum.Parameter, err error) {
	given, _ := t.take(lessonsKey)
	lessons, _ := given.([]any)
	if len(lessons) == 0 {
		return p, errors.New("lessons must be a list of values or samplers, from the first lesson to the last")
	}
	for i, lesson := range lessons {
		sampler, err := readLesson(lesson)
		if err != nil {
			return p, fmt.Errorf("in lesson %d, %w", i+1, err)
		}
		p.Lessons = append(p.Lessons, sampler)
	}
	if p.Gates, err = readGates(t, len(lessons)-1); err != nil {
		return p, err
	}
	if names, given := t.take("names"); given {
		if p.Names, err = readLessonNames(names, len(lessons)); err != nil {
			return p, err
		}
	}
	return p, t.refuseRest(lessonsKey)
}

func readLessonNames(value any, count int) (names []string, err error) {
	list, _ := value.([]any)
	for _, element := range list {
		if name, isText := element.(string); isText {
			names = append(names, name)
		}
	}
	if len(list) != count || len(names) != count {
		return nil, fmt.Errorf("names must be a list of %d texts, one for each lesson", count)
	}
	return names, nil
}

// readGates reads so many. Each of their keys has one value for all, or a list with one for each.
func readGates(t keyTable, count int) ([]curriculum.Gate, error) {
	each := make([]keyTable, count)
	for i := range each {
		each[i] = keyTable{}
	}
	for _, key := range gateKeys {
		value, _ := t.take(key)
		list, isList := value.([]any)
		if isList && len(list) != count {
			return nil, fmt.Errorf("%s has %d values; it needs one for all the lessons, or %d: one for each but the last",
				key, len(list), count)
		}
		for i := range each {
			if each[i][key] = value; isList {
				each[i][key] = list[i]
			}
		}
	}
	var gates []curriculum.Gate
	share := 0.0 // of the latest gate that goes by progress
	for i, own := range each {
		if own["measure"] == "progress" && own["advance_at"] == nil {
			own["advance_at"] = float64(i+1) / float64(count+1)
		}
		g, err := readGate(own)
		if err != nil {
			return nil, err
		}
		if g.ByProgress {
			if g.At < 0 || g.At >= 1 || g.At <= share && g.Lives == 0 {
				return nil, errors.New("with measure=progress, advance_at must list rising shares of the run, " +
					"between 0 and 1; leave it out for lessons of equal length")
			}
			share = g.At
		}
		gates = append(gates, g)
	}
	return gates, nil
}

func readGate(t keyTable) (g curriculum.Gate, err error) {
	switch measure, _ := t.take("measure"); measure {
	case nil, "return":
		g.Lives = defaultLives
	case "progress":
		g.ByProgress = true
	default:
		return g, errors.New("measure must be return or progress")
	}
	at, _ := t.take("advance_at")
	if at == nil {
		return g, errors.New("it needs advance_at, the mean return at which it moves on")
	}
	if g.At, err = readNumber("advance_at", at); err != nil {
		return g, err
	}
	if lives, _ := t.take("min_episodes"); lives != nil {
		if g.Lives, err = readCount("min_episodes", lives, 0); err != nil {
			return g, err
		}
	}
	if group, _ := t.take("group"); group != nil {
		var isText bool
		if g.Group, isText = group.(string); !isText {
			return g, errors.New("group must be a group's name, in quotes")
		}
	}
	if smoothing, _ := t.take("smoothing"); smoothing != nil {
		if g.Smoothing, err = readNumber("smoothing", smoothing); err != nil || g.Smoothing < 0 || g.Smoothing >= 1 {
			return g, errors.New("smoothing must be a number from 0 to just under 1")
		}
	}
	return g, nil
}

func readCount(key string, value any, least float64) (int64, error) {
	const most = 1_000_000
	v, err := readNumber(key, value)
	if err != nil || v != math.Trunc(v) || v < least || v > most {
		return 0, fmt.Errorf("%s must be a whole number from %v to %d", key, least, most)
	}
	return int64(v), nil
}

func readWidening(t keyTable, kind string) (p curriculum.Parameter, err error) {
	whole, err := readSampler(t, kind)
	if err != nil {
		return p, err
	}
	if len(whole.Ranges) != 1 || whole.Kind == curriculum.Gaussian {
		return p, errors.New(widenKey + " needs one range to widen to, as uniform, log_uniform or integers")
	}
	w := &curriculum.Widening{Moves: defaultWidenSteps}
	p = curriculum.Parameter{Lessons: []curriculum.Sampler{whole}, Widening: w}
	from, _ := t.take(widenKey)
	if _, isRange := from.([]any); !isRange {
		from = []any{from, from}
	}
	if w.From, err = readRange(widenKey, whole.Kind, from); err != nil {
		return p, err
	}
	if limits := whole.Ranges[0]; w.From[0] < limits[0] || w.From[1] > limits[1] {
		return p, fmt.Errorf("%s must lie within %s, which is the widest that it gets", widenKey, kind)
	}
	if t["measure"] == "progress" {
		return p, errors.New("a range widens by the return; to go by progress, write lessons whose values are ranges")
	}
	if w.Gate, err = readGate(t); err != nil {
		return p, err
	}
	if steps, given := t.take("widen_steps"); given {
		moves, err := readCount("widen_steps", steps, 1)
		if err != nil {
			return p, err
		}
		w.Moves = int(moves)
	}
	if retreat, given := t.take("retreat_at"); given {
		at, err := readNumber("retreat_at", retreat)
		if err != nil || at > w.Gate.At {
			return p, errors.New("retreat_at must be a number, and not above advance_at")
		}
		w.RetreatAt = &at
	}
	return p, t.refuseRest(widenKey)
}
