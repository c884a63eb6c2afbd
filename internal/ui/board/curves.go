package board

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

const maxPoints = 2000

// window is the part of a run that is wanted, and in what detail.
type window struct {
	bySeconds bool
	from, to  float64
	points    int
	// quick leaves out what needs a pass over the file.
	quick bool
}

func parseWindow(query url.Values) (w window, err error) {
	number := func(name string, fallback float64) float64 {
		if !query.Has(name) {
			return fallback
		}
		v, problem := strconv.ParseFloat(query.Get(name), 64)
		if problem != nil || math.IsNaN(v) {
			err = refuse(http.StatusBadRequest, "%s is %q, which is not a number", name, query.Get(name))
		}
		return v
	}
	w = window{
		bySeconds: query.Get("axis") == "seconds",
		from:      number("from", math.Inf(-1)),
		to:        number("to", math.Inf(1)),
		quick:     query.Has("quick"),
	}
	w.points = int(min(max(number("points", 500), 2), maxPoints))
	return w, err
}

func (w window) x(l *line) float64 {
	if w.bySeconds {
		return l.seconds
	}
	return l.steps
}

// curve is lines of one run's metrics, by column.
type curve struct {
	ID      string             `json:"id"`
	Steps   []float64          `json:"steps"`
	Seconds []float64          `json:"seconds"`
	Metrics map[string]*column `json:"figures"`
	// Sampled means that there are lines between these.
	Sampled bool `json:"sampled"`
}

// column has NaN where a line lacks the metric.
type column []float64

// MarshalJSON keeps seven digits, which is more than a chart shows.
func (c column) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 10*len(c)), '[')
	for i, v := range c {
		if i > 0 {
			text = append(text, ',')
		}
		if math.IsNaN(v) {
			text = append(text, "null"...)
		} else {
			text = strconv.AppendFloat(text, v, 'g', 7, 64)
		}
	}
	return append(text, ']'), nil
}

// curves writes a line of JSON for each run, so that only one is in memory at a time.
func (b *Board) curves(w http.ResponseWriter, request *http.Request) {
	runs, tooMany := b.named(request)
	wanted, err := parseWindow(request.URL.Query())
	if err = cmp.Or(tooMany, err); err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	out := bufio.NewWriterSize(w, 1<<16)
	for _, r := range runs {
		select {
		case b.reading <- struct{}{}:
		case <-request.Context().Done():
			return
		}
		c := r.curve(request.Context(), wanted)
		<-b.reading
		if json.NewEncoder(out).Encode(c) != nil {
			return
		}
	}
	_ = out.Flush()
}

// curve reads lines at even distances through the file, so its cost follows the points and not the file's size.
func (r *run) curve(ctx context.Context, w window) curve {
	c := curve{ID: r.id, Steps: []float64{}, Seconds: []float64{}, Metrics: map[string]*column{}}
	m, err := openMetrics(r.file(rundir.MetricsFile))
	if err != nil {
		return c
	}
	defer m.close()
	var evaluations []int64
	if !w.quick && r.entry().evaluates {
		evaluations = r.evaluations.update(ctx, m)
	}
	first := m.narrow(w)
	last, end := m.last()
	if last == nil {
		end = m.size
	}
	// A line is read if one of the points falls within it. Elsewhere it jumps to the next point or evaluation.
	stride := max((end-first)/int64(w.points), 1)
	for next := first; next < end && ctx.Err() == nil; {
		at := first + (next-first+stride-1)/stride*stride
		if i, _ := slices.BinarySearch(evaluations, next); i < len(evaluations) {
			at = min(at, evaluations[i])
		}
		if _, after, whole := m.upToNewline(next); whole && after > at {
			at = next
		} else if whole && after < end {
			c.Sampled = true
		}
		l, after := m.from(min(at, end))
		c.add(l)
		next = max(after, at+1)
	}
	c.add(last)
	return c
}

// narrow makes the file end just past a window, and gives an offset just before it.
// That keeps one line beyond each end, so that the curve reaches the chart's edges.
func (m *metricsFile) narrow(w window) (first int64) {
	if !math.IsInf(w.from, -1) {
		first = max(m.seek(func(l *line) bool { return w.x(l) >= w.from })-1, 0) // the start of the line before
	}
	if !math.IsInf(w.to, 1) {
		if l, end := m.from(m.seek(func(l *line) bool { return w.x(l) > w.to })); l != nil {
			m.size = end
		}
	}
	return min(first, m.size)
}

// add keeps steps rising, whatever happened to the file while it was read.
func (c *curve) add(l *line) {
	n := len(c.Steps)
	if l == nil || n > 0 && l.steps <= c.Steps[n-1] {
		return
	}
	c.Steps = append(c.Steps, l.steps)
	c.Seconds = append(c.Seconds, l.seconds)
	for _, values := range c.Metrics {
		*values = append(*values, math.NaN())
	}
	for name, v := range l.values {
		if c.Metrics[name] == nil && len(c.Metrics) < maxMetrics {
			c.Metrics[name] = new(slices.Repeat(column{math.NaN()}, n+1))
		}
		if values := c.Metrics[name]; values != nil {
			(*values)[n] = v
		}
	}
}
