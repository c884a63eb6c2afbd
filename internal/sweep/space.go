package sweep

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/config"
)

// axis is one --grid or --random flag: settings that vary together, and their possible values.
type axis struct {
	keys []string
	// points are listed values, each with one text for each key. With none, values are drawn from the span.
	points [][]string
	span   span
}

// span is a range of numbers, with both its ends.
type span struct {
	low, high  float64
	log, whole bool
}

const randomForms = "log:LOW:HIGH, uniform:LOW:HIGH, int:LOW:HIGH, logint:LOW:HIGH or choice:A,B,C"

func parseGrid(text string) (axis, error) {
	a, values, err := parseKeys(text, "KEY=A,B,C")
	if err != nil {
		return a, err
	}
	if _, err := parseSpan(values); err == nil {
		return a, errors.New("a range is for --random; a grid lists its values, as in 1,2,4")
	}
	return a, a.list(values)
}

func parseRandom(text string) (axis, error) {
	a, form, err := parseKeys(text, "KEY=log:1e-5:1e-2")
	if err != nil {
		return a, err
	}
	if values, ok := strings.CutPrefix(form, "choice:"); ok {
		return a, a.list(values)
	}
	a.span, err = parseSpan(form)
	return a, err
}

func parseKeys(text, example string) (a axis, rest string, err error) {
	keys, rest, ok := strings.Cut(text, "=")
	for key := range strings.SplitSeq(keys, "+") {
		a.keys = append(a.keys, strings.TrimSpace(key))
	}
	rest = strings.TrimSpace(rest)
	if !ok || rest == "" || slices.Contains(a.keys, "") {
		return a, "", errors.New("write it with no spaces, as " + example)
	}
	return a, rest, nil
}

// list reads values. Settings that move together all get each one, unless it is a tuple: (1000,250).
func (a *axis) list(text string) error {
	values, err := split(text)
	for _, value := range values {
		point := slices.Repeat([]string{value}, len(a.keys))
		if len(a.keys) > 1 && value[0] == '(' && value[len(value)-1] == ')' {
			if point, err = split(value[1 : len(value)-1]); err != nil || len(point) != len(a.keys) {
				return fmt.Errorf("%s must have one value for each of the %d settings", value, len(a.keys))
			}
		}
		a.points = append(a.points, point)
	}
	return err
}

// split cuts at the commas that are outside brackets and quotes.
func split(text string) (values []string, _ error) {
	depth := 0
	start := 0
	quote := byte(0)
	for i := 0; i < len(text) && depth >= 0; i++ {
		switch c := text[i]; {
		case quote == '"' && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && (depth > 0 || strings.TrimSpace(text[start:i]) == ""):
			quote = c
		case c == '[' || c == '{' || c == '(':
			depth++
		case c == ']' || c == '}' || c == ')':
			depth--
		case c == ',' && depth == 0:
			values = append(values, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	if depth != 0 || quote != 0 {
		return nil, errors.New("its brackets or quotes do not match")
	}
	values = append(values, strings.TrimSpace(text[start:]))
	if slices.Contains(values, "") {
		return nil, errors.New(`a value is missing beside a comma; empty text is written ""`)
	}
	return values, nil
}

func parseSpan(text string) (s span, _ error) {
	parts := strings.Split(text, ":")
	if len(parts) != 3 || !slices.Contains([]string{"log", "uniform", "int", "logint"}, parts[0]) {
		return s, errors.New("it must be " + randomForms)
	}
	s.log = strings.HasPrefix(parts[0], "log")
	s.whole = strings.HasSuffix(parts[0], "int")
	for i, end := range []*float64{&s.low, &s.high} {
		var err error
		*end, err = strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(parts[i+1]), "_", ""), 64)
		if err != nil || !(math.Abs(*end) <= 1e15) {
			return s, fmt.Errorf("%q must be a number, of size 1e15 at most", parts[i+1])
		}
	}
	switch {
	case s.low >= s.high:
		return s, errors.New("the low end must come first, and be below the high one")
	case s.log && s.low < 1e-100:
		return s, errors.New("a logarithmic range must be above 0")
	}
	return s, nil
}

// draw gives one text for each key.
func (a axis) draw(random *rand.Rand) []string {
	if a.points != nil {
		return a.points[random.IntN(len(a.points))]
	}
	return slices.Repeat([]string{a.span.text(a.span.at(random.Float64()))}, len(a.keys))
}

// at gives the number at a fraction of the way through the range. It is rounded to about four significant digits, so
// that it can be read and typed.
func (s span) at(share float64) float64 {
	high := s.high
	if s.whole {
		high++
	}
	v, grain := s.low+share*(high-s.low), high-s.low
	if s.log {
		v = s.low * math.Pow(high/s.low, share)
		grain = min(grain, v)
	}
	if s.whole {
		v = math.Floor(v)
	} else {
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'f', max(0, 3-int(math.Floor(math.Log10(grain)))), 64), 64)
	}
	return min(max(v, s.low), s.high)
}

func (s span) text(v float64) string {
	if s.whole && v == math.Trunc(v) {
		return strconv.FormatInt(int64(v), 10)
	}
	return config.Format(v)
}
