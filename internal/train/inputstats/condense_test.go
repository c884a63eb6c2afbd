package inputstats_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train/inputstats"
)

func TestWhatStandsOutInALargeFieldIsNamed(t *testing.T) {
	// Each value is evenly -size or size. The ordinary ones have size 1, and the bounds -2 and 2.
	for name, c := range map[string]struct {
		count int
		sizes map[int]float64
		rows  []string
	}{
		"nothing odd":       {40, map[int]float64{3: 2, 4: 0.02}, []string{"f"}},
		"large and small":   {40, map[int]float64{7: 5000, 39: 1e-4}, []string{"f", "7", "39"}},
		"out of its bounds": {40, map[int]float64{5: 3}, []string{"f", "5"}},
		"always zero":       {40, map[int]float64{5: 0}, []string{"f"}},
		"a small field":     {3, nil, []string{"0", "1", "2"}},
	} {
		each := make([]rundir.Summary, c.count)
		for i := range each {
			size, odd := c.sizes[i]
			if !odd {
				size = 1
			}
			each[i] = rundir.Summary{Kind: "floats", Min: -size, Max: size, Std: size, Bounds: &[2]float64{-2, 2}}
		}
		var rows []string
		for _, s := range inputstats.Condense("f", each, func(i int) string { return fmt.Sprint(i) }) {
			rows = append(rows, s.Name)
		}
		if !slices.Equal(rows, c.rows) {
			t.Errorf("%s: the rows are %q, and should be %q", name, rows, c.rows)
		}
	}
}

func TestTheRestAreDescribedTogether(t *testing.T) {
	each := make([]rundir.Summary, 200)
	for i := range each { // constants: 80 of 1, 80 of 3, and 40 that grow from 10,000
		v := float64(1 + i%2*2)
		if i >= 160 {
			v = float64(10_000 + i - 160)
		}
		each[i] = rundir.Summary{Kind: "floats", Min: v, Max: v, Mean: v}
	}
	name := func(i int) string { return fmt.Sprint(i) }
	if rows := inputstats.Condense("f", each, name); len(rows) != 33 || rows[1].Name != "168" || rows[0].Max != 10_007 {
		t.Errorf("it should name the 32 largest, and leave the others in the first row: %+v", rows[:2])
	}
	rest := inputstats.Condense("f", each[:161], name)[0]
	if rest.Count != 160 || rest.Min != 1 || rest.Max != 3 || rest.Mean != 2 || math.Abs(rest.Std-1) > 1e-12 {
		t.Errorf("got %+v", rest)
	}
}
