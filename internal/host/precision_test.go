package host

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

func TestPrecisionWarnsOnlyOfDifferencesThatMatter(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	choice := func() float64 { return float64(rng.IntN(3)) }
	for name, c := range map[string]struct {
		// value is the field's second. With news, its first changes.
		value func(step float64) float64
		news  bool
		want  string
	}{
		"a timestamp":   {func(float64) float64 { return 1.7e9 + choice() }, true, "from 1700000000 to 1700000002"},
		"just too wide": {func(float64) float64 { return 1<<24 + choice() }, true, "steps of 2"},
		"a latitude":    {func(float64) float64 { return 48.85 + 1e-6*choice() }, false, "subtract an offset"},
		"a clock on any day": {
			func(step float64) float64 { return 1.7e9 + 1e6*math.Floor(step/20) + step }, true, "changes by about 1 near",
		},
		"exact":             {func(float64) float64 { return 1e7 + choice() }, false, ""},
		"fine enough":       {func(float64) float64 { return 1e5 + rng.Float64() }, false, ""},
		"constant":          {func(float64) float64 { return 1.7e9 + 0.3 }, false, ""},
		"jitter at rest":    {func(float64) float64 { return 0.42 + 1e-9*rng.Float64() }, true, ""},
		"a unit's rounding": {func(float64) float64 { return 1 + 2e-16*choice() }, false, ""},
		"settling":          {func(step float64) float64 { return 5 + math.Exp(-step/3) }, false, ""},
		"not finite":        {func(float64) float64 { return []float64{math.NaN(), 1e300, 1}[rng.IntN(3)] }, false, ""},
	} {
		var p Precision
		var log finding.Log
		for step := range 1000 {
			values := []float64{0, c.value(float64(step))}
			if c.news {
				values[0] = rng.Float64()
			}
			p.Look(&World{}, 0, "default", env.Floats("at", 2), values, &log)
		}
		found := log.List()
		if c.want == "" && len(found) > 0 {
			t.Errorf("%s: %v", name, found)
		}
		isRight := len(found) == 1 && found[0].Field == "at[1]" && strings.Contains(found[0].Message, c.want)
		if c.want != "" && !isRight {
			t.Errorf("%s: no %q in %v", name, c.want, found)
		}
	}
}
