package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
)

// maxParameterSize bounds a parameter's numbers, so that whole ones are exact as float64s.
const maxParameterSize = 1e15

var samplerKinds = []string{
	string(curriculum.Uniform), string(curriculum.LogUniform), string(curriculum.Integers),
	string(curriculum.Gaussian), string(curriculum.Choice),
}

// keyTable is a table that is being read. Each key is taken out of it, so that any left over can be refused.
type keyTable map[string]any

func (t keyTable) take(key string) (value any, given bool) {
	value, given = t[key]
	delete(t, key)
	return value, given
}

// kind finds the one key, among those that say what the table is.
func (t keyTable) kind(kinds []string) (string, error) {
	for _, key := range slices.Sorted(maps.Keys(t)) {
		if !slices.Contains(parameterKeys, key) {
			return "", fmt.Errorf("it has no setting %.60q; the nearest is %s", key, nearestParameterKey(key))
		}
	}
	found := slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return t[kind] == nil })
	switch len(found) {
	case 0:
		return "", errors.New("it needs one of " + joinWithOr(kinds))
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("it has both %s and %s; to replace one with the other, give the whole parameter, "+
		"as in parameters.NAME={%[1]s=[...]}", found[0], found[1])
}

func nearestParameterKey(key string) string {
	otherNames := map[string]string{
		"normal": "gaussian", "range": "uniform", "int": "integers", "randint": "integers", "values": "choice",
		"curriculum": "lessons", "threshold": "advance_at", "min_lesson_length": "min_episodes", "behavior": "group",
		"signal_smoothing": "smoothing",
	}
	if own, known := otherNames[key]; known {
		return own
	}
	return Nearest(key, parameterKeys)
}

func (t keyTable) refuseRest(kind string) error {
	if len(t) == 0 {
		return nil
	}
	key := slices.Min(slices.Collect(maps.Keys(t)))
	if slices.Contains(gateKeys, key) && kind != lessonsKey && kind != widenKey {
		return fmt.Errorf("%s belongs beside %s or %s", key, lessonsKey, widenKey)
	}
	return fmt.Errorf("%s does not go with %s", key, kind)
}

// readLesson reads a constant, or a table that holds only a sampler.
func readLesson(value any) (curriculum.Sampler, error) {
	table, isTable := value.(map[string]any)
	if !isTable {
		constant, err := readValue(value)
		return curriculum.Constant(constant), err
	}
	t := keyTable(maps.Clone(table))
	kind, err := t.kind(samplerKinds)
	if err != nil {
		return curriculum.Sampler{}, err
	}
	s, err := readSampler(t, kind)
	if err != nil {
		return s, err
	}
	return s, t.refuseRest(kind)
}

func readValue(value any) (any, error) {
	switch v := value.(type) {
	case bool:
		return v, nil
	case string:
		if strings.ContainsRune(v, 0) {
			return nil, errors.New("its text cannot hold a zero byte")
		}
		if strings.HasPrefix(v, "{") || strings.HasPrefix(v, "[") {
			return nil, errors.New("it is not a valid table or list; write one as in {uniform=[0,5]}")
		}
		return v, nil
	case int64:
		_, err := readNumber("a value", v)
		return int(v), err
	case float64:
		return readNumber("a value", v)
	}
	return nil, errors.New("a value must be a number, text, true or false; " +
		"to draw from a range or a list, write {uniform=[0,5]} or {choice=[1,2,3]}")
}

func readNumber(what string, value any) (float64, error) {
	v, isNumber := value.(float64)
	if whole, isWhole := value.(int64); isWhole {
		v, isNumber = float64(whole), true
	}
	if !isNumber || !(math.Abs(v) <= maxParameterSize) {
		return 0, fmt.Errorf("%s must be a number, of size %v at most", what, maxParameterSize)
	}
	return v, nil
}

func readPair(key, form string, value any) (pair curriculum.Range, err error) {
	list, _ := value.([]any)
	if len(list) != len(pair) {
		return pair, fmt.Errorf("%s must be two numbers: %s", key, form)
	}
	for i := 0; i < len(pair) && err == nil; i++ {
		pair[i], err = readNumber("each part of "+key, list[i])
	}
	return pair, err
}

// readRange reads a range of the numbers that a kind of sampler draws.
func readRange(key string, kind curriculum.Kind, value any) (curriculum.Range, error) {
	r, err := readPair(key, "[LOW, HIGH]", value)
	switch {
	case err != nil:
	case r[0] > r[1]:
		err = fmt.Errorf("%s must have its low end first", key)
	case kind == curriculum.LogUniform && r[0] < 1e-100:
		err = fmt.Errorf("%s must be above 0", key)
	case kind == curriculum.Integers && (r[0] != math.Trunc(r[0]) || r[1] != math.Trunc(r[1])):
		err = fmt.Errorf("%s must have whole numbers for its ends", key)
	}
	return r, err
}

func readSampler(t keyTable, kind string) (s curriculum.Sampler, err error) {
	s.Kind = curriculum.Kind(kind)
	value, _ := t.take(kind)
	switch s.Kind {
	case curriculum.Choice:
		return readChoice(t, value)
	case curriculum.Gaussian:
		return readGaussian(t, value)
	}
	ranges, _ := value.([]any)
	if len(ranges) == 0 || nestsWithin(value, 1) {
		ranges = []any{value}
	}
	s.Ranges = make([]curriculum.Range, len(ranges))
	for i := 0; i < len(ranges) && err == nil; i++ {
		s.Ranges[i], err = readRange(kind, s.Kind, ranges[i])
	}
	return s, err
}

func readGaussian(t keyTable, value any) (curriculum.Sampler, error) {
	pair, err := readPair(string(curriculum.Gaussian), "[MEAN, STANDARD DEVIATION]", value)
	s := curriculum.Sampler{Kind: curriculum.Gaussian, Mean: pair[0], Deviation: pair[1]}
	if err == nil && s.Deviation < 0 {
		err = errors.New("its standard deviation must be at least 0")
	}
	if within, given := t.take("within"); given && err == nil {
		s.Ranges = make([]curriculum.Range, 1)
		s.Ranges[0], err = readRange("within", s.Kind, within)
	}
	return s, err
}

func readChoice(t keyTable, value any) (s curriculum.Sampler, err error) {
	choices, _ := value.([]any)
	if len(choices) == 0 {
		return s, errors.New("choice must be a list of values")
	}
	s = curriculum.Sampler{Kind: curriculum.Choice, Choices: make([]any, len(choices))}
	for i := 0; i < len(choices) && err == nil; i++ {
		s.Choices[i], err = readValue(choices[i])
	}
	given, weighted := t.take("weights")
	if !weighted || err != nil {
		return s, err
	}
	weights, _ := given.([]any)
	s.Weights = make([]float64, len(weights))
	for i := 0; i < len(weights) && err == nil; i++ {
		s.Weights[i], err = readNumber("each weight", weights[i])
	}
	if err == nil && (len(weights) != len(choices) || slices.Min(s.Weights) < 0 || slices.Max(s.Weights) == 0) {
		err = fmt.Errorf("weights must be %d numbers, one for each choice, none below 0 and not all 0", len(choices))
	}
	return s, err
}
