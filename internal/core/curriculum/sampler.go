package curriculum

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// Kind is a way of drawing values. It is also the name of its setting.
type Kind string

// A constant is a Choice of one.
const (
	Uniform    Kind = "uniform"
	LogUniform Kind = "log_uniform"
	Integers   Kind = "integers"
	Gaussian   Kind = "gaussian"
	Choice     Kind = "choice"
)

// Range is a low end and a high one.
type Range [2]float64

// Sampler draws one parameter's values. A report replays by drawing them again, so its arithmetic must not change.
type Sampler struct {
	Kind Kind
	// Ranges are drawn from in proportion to their sizes. A Gaussian may have one, to which it is clipped.
	Ranges          []Range
	Mean, Deviation float64
	// Choices are each an int, a float64, a bool or a string. Weights is nil if they are equally likely.
	Choices []any
	Weights []float64
}

// Constant is the sampler of one value.
func Constant(value any) Sampler { return Sampler{Kind: Choice, Choices: []any{value}} }

func (s Sampler) isConstant() bool { return len(s.Choices) == 1 }

// draw converts each product before it is added, so that no processor fuses the two.
func (s Sampler) draw(source *rand.PCG) any {
	switch s.Kind {
	case Choice:
		return s.Choices[pick(source, len(s.Choices), s.weight)]
	case Gaussian:
		normal := math.Sqrt(-2*math.Log(1-unit(source))) * math.Cos(2*math.Pi*unit(source))
		v := s.Mean + float64(s.Deviation*normal)
		for _, r := range s.Ranges {
			v = r.clip(v)
		}
		return v
	}
	r := s.Ranges[pick(source, len(s.Ranges), s.size)]
	if s.Kind == Integers {
		return int(r.clip(r[0] + math.Floor(unit(source)*(r[1]-r[0]+1))))
	}
	return r.clip(s.between(r[0], r[1], unit(source)))
}

func (r Range) String() string {
	if r[0] == r[1] {
		return Show(r[0])
	}
	return Show(r[0]) + " to " + Show(r[1])
}

func (r Range) clip(v float64) float64 { return min(max(v, r[0]), r[1]) }

func (s Sampler) weight(choice int) float64 {
	if s.Weights == nil {
		return 1
	}
	return s.Weights[choice]
}

func (s Sampler) size(i int) float64 {
	low, high := s.Ranges[i][0], s.Ranges[i][1]
	switch s.Kind {
	case Integers:
		return high - low + 1
	case LogUniform:
		return math.Log(high) - math.Log(low)
	}
	return high - low
}

// between is the number at a share of the way from one to another, on the sampler's own scale.
func (s Sampler) between(from, to, share float64) float64 {
	switch {
	case share == 1:
		return to
	case s.Kind == LogUniform:
		return from * math.Pow(to/from, share)
	}
	return from + float64(share*(to-from))
}

// unit draws from [0, 1).
func unit(source *rand.PCG) float64 { return float64(source.Uint64()>>11) / (1 << 53) }

// pick draws one of n things by their weights, or evenly if all are 0.
func pick(source *rand.PCG, n int, weight func(int) float64) int {
	total, share := 0.0, unit(source)
	for i := range n {
		total += weight(i)
	}
	picked, left := int(share*float64(n)), float64(share*total)
	for i := 0; i < n && left >= 0; i++ {
		if w := weight(i); w > 0 {
			picked, left = i, left-w
		}
	}
	return picked
}

// String describes the values to a person.
func (s Sampler) String() string {
	const maxShown = 6
	var parts []string
	for _, r := range s.Ranges {
		parts = append(parts, r.String())
	}
	for _, v := range s.Choices[:min(len(s.Choices), maxShown)] {
		parts = append(parts, Show(v))
	}
	if more := len(s.Choices) - maxShown; more > 0 {
		parts = append(parts, fmt.Sprint(more, " more"))
	}
	if s.Kind == Gaussian {
		return strings.Join(append([]string{Show(s.Mean) + " ± " + Show(s.Deviation)}, parts...), " within ")
	}
	return strings.Join(parts, " or ")
}

// Show writes a value for a person.
func Show(value any) string {
	v, isFloat := value.(float64)
	switch {
	case !isFloat:
		return fmt.Sprint(value)
	case v == math.Trunc(v) && math.Abs(v) <= 1e15:
		return fmt.Sprint(int64(v))
	}
	return fmt.Sprintf("%.5g", v)
}
