package terminal

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/guptarohit/asciigraph"

	"github.com/surefoot-rl/surefoot/internal/core/results"
)

// curvePoints is how finely a run's steps are divided. It bounds the view's memory.
const curvePoints = 200

// curves holds each group's learning curve. A point is NaN if its value is not known.
type curves map[string][]float64

// curveColour picks among the terminal's cyan, magenta, green, yellow and blue.
func curveColour(i int) uint8 { return []uint8{6, 5, 2, 3, 4}[i%5] }

// ratingOf is nil unless the run plays itself, and has a rating by now.
func ratingOf(r results.Result) *float64 {
	if r.SelfPlay == nil {
		return nil
	}
	return r.SelfPlay.Rating
}

// progressValue is what a group's curve shows: the run's rating or the group's percentage of wins against
// a random player if there is one, and otherwise its mean return.
func progressValue(r results.Result, g results.Group) *float64 {
	if rating := ratingOf(r); rating != nil {
		return rating
	}
	if g.AgainstRandom != nil {
		return new(100 * g.AgainstRandom.WinRate)
	}
	return g.MeanReturn
}

func (c curves) add(p results.Progress) {
	at := int(shareDone(p) * (curvePoints - 1))
	for name, g := range p.Groups {
		curve := c[name]
		for len(curve) <= at {
			curve = append(curve, math.NaN())
		}
		if value := progressValue(p.Result, g); value != nil {
			from := at
			for from > 0 && math.IsNaN(curve[from]) {
				from--
			}
			for i := from + 1; i < at; i++ { // interpolate over the points that had no update
				curve[i] = curve[from] + (*value-curve[from])*float64(i-from)/float64(at-from)
			}
			curve[at] = *value
		}
		c[name] = curve
	}
}

// plot draws the curves against the whole run, in exactly this many lines.
func (c curves) plot(width, height int) []string {
	const labelWidth = 10
	columns := width - labelWidth - 2
	if height < 3 || columns < 10 {
		return nil
	}
	var series [][]float64
	var colours []asciigraph.AnsiColor
	low, high := math.Inf(1), math.Inf(-1)
	for i, name := range slices.Sorted(maps.Keys(c)) {
		var points []float64
		for column := 0; column*(curvePoints-1)/(columns-1) < len(c[name]); column++ {
			v := c[name][column*(curvePoints-1)/(columns-1)]
			points = append(points, v)
			if !math.IsNaN(v) {
				low, high = min(low, v), max(high, v)
			}
		}
		series = append(series, points)
		colours = append(colours, asciigraph.AnsiColor(curveColour(i)))
	}
	lines := make([]string, height)
	if low > high {
		return lines
	}
	if high-low <= 1e-9*math.Abs(high) { // a flat curve still needs a range
		low -= max(1, math.Abs(low)/10)
		high += max(1, math.Abs(high)/10)
	}
	axisLabel := func(v float64) string { return fmt.Sprintf("%*s", labelWidth-2, number(v)) }
	chart := asciigraph.PlotMany(series,
		asciigraph.Height(height-2), asciigraph.LowerBound(low), asciigraph.UpperBound(high),
		asciigraph.SeriesColors(colours...), asciigraph.YAxisValueFormatter(axisLabel))
	copy(lines, strings.Split(chart, "\n"))
	return lines
}
