package terminal

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/guptarohit/asciigraph"

	"github.com/surefoot-rl/surefoot/internal/core/results"
)

// curvePoints is how finely a run's steps are divided. It bounds the view's memory.
const curvePoints = 200

// curves holds each group's figure at each part of the run, or NaN where none is known.
type curves map[string][]float64

// curveColour picks among the terminal's cyan, magenta, green, yellow and blue.
func curveColour(i int) uint8 { return []uint8{6, 5, 2, 3, 4}[i%5] }

// figureOf is what shows a group's progress: its return, or else its wins against a random player, per cent.
func figureOf(g results.Group) *float64 {
	if g.AgainstRandom != nil {
		return new(100 * g.AgainstRandom.WinRate)
	}
	return g.MeanReturn
}

func (c curves) add(p results.Progress) {
	at := int(min(1, float64(p.Steps)/float64(p.Total)) * (curvePoints - 1))
	for name, g := range p.Groups {
		curve := c[name]
		for len(curve) <= at {
			curve = append(curve, math.NaN())
		}
		if figure := figureOf(g); figure != nil {
			from := at
			for from > 0 && math.IsNaN(curve[from]) {
				from--
			}
			for i := from + 1; i < at; i++ { // a straight line over the parts that had no update
				curve[i] = curve[from] + (*figure-curve[from])*float64(i-from)/float64(at-from)
			}
			curve[at] = *figure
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
		series, colours = append(series, points), append(colours, asciigraph.AnsiColor(curveColour(i)))
	}
	lines := make([]string, height)
	if low > high {
		return lines
	}
	if high-low <= 1e-9*math.Abs(high) {
		low, high = low-max(1, math.Abs(low)/10), high+max(1, math.Abs(high)/10)
	}
	chart := asciigraph.PlotMany(series, asciigraph.Height(height-2), asciigraph.LowerBound(low), asciigraph.UpperBound(high),
		asciigraph.SeriesColors(colours...), asciigraph.YAxisValueFormatter(func(v float64) string {
			text := number(v)
			return strings.Repeat(" ", max(0, labelWidth-2-len(text))) + text
		}))
	copy(lines, strings.Split(chart, "\n"))
	return lines
}
