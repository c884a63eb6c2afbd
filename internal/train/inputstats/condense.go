package inputstats

import (
	"cmp"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

const (
	// A field or a head with more values than this gets one summary, and one each for up to so many outliers.
	maxApart = 32
	// A value stands out if it is this many times the typical size, or this small a share of it.
	oddRatio = 100
)

// Condense names the summaries of a field's values. Of a large field it keeps those that stand out, after one
// that describes the rest.
func Condense(field string, each []rundir.Summary, nameOf func(i int) string) []rundir.Summary {
	if len(each) <= maxApart {
		for i := range each {
			each[i].Name = nameOf(i)
		}
		return each
	}
	typical, odd := typicalSize(each), []int{}
	for i := range each {
		if oddness(each[i], typical) > oddRatio {
			odd = append(odd, i)
		}
	}
	slices.SortStableFunc(odd, func(a, b int) int {
		return cmp.Compare(oddness(each[b], typical), oddness(each[a], typical))
	})
	odd = odd[:min(len(odd), maxApart, len(each)-2)]
	slices.Sort(odd)
	summaries, rest := make([]rundir.Summary, 1), make([]rundir.Summary, 0, len(each))
	for i, s := range each {
		if slices.Contains(odd, i) {
			s.Name = nameOf(i)
			summaries = append(summaries, s)
		} else {
			rest = append(rest, s)
		}
	}
	summaries[0] = pool(rest)
	summaries[0].Name = field
	return summaries
}

func sizeOf(s rundir.Summary) float64 { return max(math.Abs(s.Min), math.Abs(s.Max)) }

// typicalSize is the median, without the values that are always zero.
func typicalSize(each []rundir.Summary) float64 {
	sizes := make([]float64, 0, len(each))
	for _, s := range each {
		if sizeOf(s) > 0 {
			sizes = append(sizes, sizeOf(s))
		}
	}
	if len(sizes) == 0 {
		return 0
	}
	slices.Sort(sizes)
	return sizes[(len(sizes)-1)/2]
}

// oddness is how many times larger or smaller than typical a real input is. One that is outside its bounds
// gets just enough to stand out.
func oddness(s rundir.Summary, typical float64) (ratio float64) {
	if s.Kind != string(env.KindFloats) {
		return 0
	}
	if size := sizeOf(s); size > 0 {
		ratio = max(size/typical, typical/size)
	}
	slack := func(bound float64) float64 { return 1e-3 * max(math.Abs(bound), 0.01) }
	if b := s.Bounds; b != nil && (s.Min < b[0]-slack(b[0]) || s.Max > b[1]+slack(b[1])) {
		ratio = max(ratio, oddRatio+1)
	}
	return ratio
}

// pool describes values together, each of which was seen equally often.
func pool(each []rundir.Summary) rundir.Summary {
	all, n := each[0], float64(len(each))
	all.Count = len(each)
	all.Typical = typicalSize(each)
	all.Mean, all.Std = 0, 0
	bounds, bounded := [2]float64{math.Inf(1), math.Inf(-1)}, true
	for _, s := range each {
		all.Min, all.Max = min(all.Min, s.Min), max(all.Max, s.Max)
		all.Mean += s.Mean
		if s.Bounds == nil {
			bounded = false
		} else {
			bounds = [2]float64{min(bounds[0], s.Bounds[0]), max(bounds[1], s.Bounds[1])}
		}
	}
	all.Mean /= n
	for _, s := range each {
		all.Std += s.Std*s.Std + (s.Mean-all.Mean)*(s.Mean-all.Mean)
	}
	all.Std = math.Sqrt(all.Std / n)
	all.Bounds = nil
	if bounded {
		all.Bounds = &bounds
	}
	return all
}
