package unity

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
)

// drawsItself picks the samplers that Unity has too. The game draws from those each time that it reads the parameter,
// so each training area gets values of its own, and no reset is needed for new ones.
func drawsItself(s curriculum.Sampler) bool {
	hasWidth := func(r curriculum.Range) bool { return r[0] < r[1] }
	return s.Kind == curriculum.Uniform && slices.ContainsFunc(s.Ranges, hasWidth) ||
		s.Kind == curriculum.Gaussian && len(s.Ranges) == 0
}

// checkParameters refuses what the game's channel cannot carry.
func checkParameters(plan curriculum.Plan) error {
	isText := func(value any) bool {
		_, is := value.(string)
		return is
	}
	for _, p := range plan {
		if strings.ContainsFunc(p.Name, func(r rune) bool { return r > unicode.MaxASCII }) {
			return finding.Refuse(fmt.Sprintf("parameters.%s cannot reach a Unity game, which reads names as ASCII", p.Name))
		}
		for _, lesson := range p.Lessons {
			if slices.ContainsFunc(lesson.Choices, isText) {
				return finding.Refuse(fmt.Sprintf("parameters.%s is text, and a Unity game's parameters are numbers", p.Name))
			}
		}
	}
	return nil
}

// appendParameters adds the side channel's records for an episode's values. True is 1, and false is 0.
func appendParameters(out []byte, values map[string]any, seed seeds.Seed) []byte {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		number := 0.0
		switch v := values[name].(type) {
		case curriculum.Sampler:
			out = appendSampler(out, name, v, seedOf(seed.Named(name)))
			continue
		case float64:
			number = v
		case int:
			number = float64(v)
		case bool:
			if v {
				number = 1
			}
		}
		out = mlagents.AppendConstant(out, name, number)
	}
	return out
}

func appendSampler(out []byte, name string, s curriculum.Sampler, seed int32) []byte {
	if s.Kind == curriculum.Gaussian {
		return mlagents.AppendGaussian(out, name, seed, s.Mean, s.Deviation)
	}
	var ends []float32
	for _, r := range s.Ranges {
		ends = append(ends, float32(r[0]), float32(r[1]))
	}
	return mlagents.AppendUniform(out, name, seed, ends)
}
