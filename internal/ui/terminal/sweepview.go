package terminal

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/sweep"
)

// SweepView shows a sweep as it runs, in the manner of a [View].
type SweepView struct {
	screen
	retitle func(string) string

	opened   bool
	began    time.Time
	first    float64         // the share that was done when it began
	checked  *sweep.Result   // the last to be searched for news
	failed   map[int]bool    // trials whose failure has been told
	told     map[string]bool // findings, by code and field
	lineDone float64
	lineAt   time.Time
	saving   bool
}

// NewSweepView makes a view. Findings and errors go through retitle.
func NewSweepView(out io.Writer, retitle func(string) string) *SweepView {
	return &SweepView{screen: newScreen(out), retitle: retitle, began: time.Now(), lineAt: time.Now(), failed: map[int]bool{}, told: map[string]bool{}}
}

// Update shows the sweep's progress.
func (v *SweepView) Update(l sweep.Live) {
	done := l.Done()
	if !v.opened && !l.Probing {
		v.erase()
		v.opened, v.began, v.first, v.lineDone = true, time.Now(), done, done
		say(v.out, "Sweeping %s %s", strong.Render(shell.Printable(l.Environment)), faint.Render(fmt.Sprintf("(%s of settings, %s, %d at a time)",
			plural(int64(len(l.Ranking)), "choice"), plural(int64(len(l.Seeds)), "seed"), l.Slots)))
	}
	if !l.Probing {
		v.showNews(l.Result)
	}
	switch {
	case v.terminal != nil:
		v.draw(l, done)
	case l.Saving && !v.saving:
		v.saving = true
		say(v.out, "Saving before stopping.")
	case done-v.lineDone > 0.1 || time.Since(v.lineAt) >= plainLineEvery:
		v.lineDone, v.lineAt = done, time.Now()
		say(v.out, "%s", strings.Join(v.figures(l, done), "  "))
		for _, i := range slices.Sorted(maps.Keys(l.Active)) {
			if waiting := l.Active[i].Waiting; waiting != "" {
				Waiting(v.out, l.Trials[i].Run+": "+waiting)
			}
		}
	}
}

// Close clears the view, and tells what has not been told. The result may be nil.
func (v *SweepView) Close(r *sweep.Result) {
	v.erase()
	if r != nil {
		v.showNews(r)
	}
}

// showNews names every trial that fails, and gives each kind of finding whole just once.
func (v *SweepView) showNews(r *sweep.Result) {
	if r == v.checked {
		return
	}
	v.checked = r
	for i, t := range r.Trials {
		var fresh []finding.Finding
		for _, f := range t.Findings {
			if kind := f.Code + " " + f.Field; !v.told[kind] {
				f.Message = v.retitle(f.Message)
				v.told[kind], fresh = true, append(fresh, f)
			}
		}
		name := shell.Printable(strings.TrimSpace(t.Run + " " + sweep.Describe(r.Keys, t.Settings)))
		if t.Status == sweep.Stopped && !v.failed[i] {
			v.failed[i] = true
			v.erase()
			why := v.retitle(t.Error)
			if slices.ContainsFunc(t.Findings, func(f finding.Finding) bool {
				return strings.HasPrefix(t.Error, "fault "+f.Code+":")
			}) {
				why = t.Cause() // the finding has the rest
			}
			say(v.out, "%s %s: %s", bad.Render("Failed"), name, shell.Printable(why))
		} else if fresh != nil {
			v.erase()
			say(v.out, "In %s:", name)
		}
		Findings(v.out, fresh)
	}
}

func (v *SweepView) figures(l sweep.Live, done float64) []string {
	if l.Probing {
		return []string{"Trying the settings on the world"}
	}
	counts := l.Count()
	parts := []string{fmt.Sprintf("%d%%", int(100*done)), fmt.Sprintf("%s of %s finished", humanize.Comma(counts[sweep.Finished]), plural(int64(len(l.Trials)), "trial"))}
	parts = append(parts, setbacks(counts)...)
	if done > v.first && !l.Saving {
		parts = append(parts, span(time.Since(v.began).Seconds()*(1-done)/(done-v.first))+" left")
	}
	return parts
}

func setbacks(counts map[sweep.Status]int64) (parts []string) {
	if n := counts[sweep.Pruned]; n > 0 {
		parts = append(parts, humanize.Comma(n)+" pruned")
	}
	if n := counts[sweep.Stopped]; n > 0 {
		parts = append(parts, bad.Render(humanize.Comma(n)+" failed"))
	}
	return parts
}

func (v *SweepView) draw(l sweep.Live, done float64) {
	width, height := v.size()
	var rows [][]string
	for _, i := range slices.Sorted(maps.Keys(l.Active))[:min(len(l.Active), max(0, height-8))] {
		p, t := l.Active[i], l.Trials[i]
		state := ""
		switch {
		case p.Waiting != "":
			state = wary.Render(oneLine(p.Waiting, width))
		case l.Probing:
			continue
		case p.Evaluating:
			state = "evaluating"
		case p.MeanReturn != nil:
			state = "return " + number(*p.MeanReturn)
		}
		rows = append(rows, []string{t.Run, fmt.Sprintf("%d%%", min(100, 100*p.Steps/max(t.Total, 1))), state, faint.Render(oneLine(sweep.Describe(l.Keys, t.Settings), width))})
	}
	lines := append(append([]string{""}, columns(rows, "lrll")...), bar(width, done), strings.Join(v.figures(l, done), faint.Render(" · ")))
	if l.MeanReturn != nil {
		lines = append(lines, "best so far "+strong.Render(number(*l.MeanReturn))+"  "+oneLine(sweep.Describe(l.Keys, l.Ranking[0].Settings), width))
	}
	if l.Saving {
		lines = append(lines, wary.Render("Saving before stopping."))
	}
	v.redraw(lines, width)
}
