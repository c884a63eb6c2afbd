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

// SweepView shows a sweep as it runs, in the same way as a [View] shows a run.
type SweepView struct {
	screen
	rewrite func(string) string

	opened        bool // the heading has been printed
	began         time.Time
	doneAtStart   float64         // the share of the sweep that was done before this command
	lastResult    *sweep.Result   // the last one that was searched for failures and findings
	shownFailures map[int]bool    // by the trial's index
	shownFindings map[string]bool // by code and field

	// These are for plain lines, if the output is not a terminal.
	lineDone    float64 // the share that was done at the last line
	lineAt      time.Time
	shownSaving bool
}

// NewSweepView makes a view. It applies rewrite to each finding and error before it prints them.
func NewSweepView(out io.Writer, rewrite func(string) string) *SweepView {
	return &SweepView{
		screen:        newScreen(out),
		rewrite:       rewrite,
		began:         time.Now(),
		lineAt:        time.Now(),
		shownFailures: map[int]bool{},
		shownFindings: map[string]bool{},
	}
}

// Update shows the sweep's progress.
func (v *SweepView) Update(l sweep.Live) {
	done := l.Done()
	if !v.opened && !l.Probing {
		v.erase()
		v.opened = true
		v.began = time.Now()
		v.doneAtStart, v.lineDone = done, done
		size := fmt.Sprintf("(%s of settings, %s, %d at a time)",
			plural(int64(len(l.Ranking)), "choice"), plural(int64(len(l.Seeds)), "seed"), l.Slots)
		printLine(v.out, "Sweeping %s %s", bold.Render(shell.Printable(l.Environment)), faint.Render(size))
	}
	if !l.Probing {
		v.showFailuresAndFindings(l.Result)
	}
	switch {
	case v.terminal != nil:
		v.draw(l, done)
	case l.Saving && !v.shownSaving:
		v.shownSaving = true
		printLine(v.out, "Saving before stopping.")
	case done-v.lineDone > 0.1 || time.Since(v.lineAt) >= plainLineEvery:
		v.lineDone = done
		v.lineAt = time.Now()
		printLine(v.out, "%s", strings.Join(v.progressParts(l, done), "  "))
		for _, i := range slices.Sorted(maps.Keys(l.Active)) {
			if waiting := l.Active[i].Waiting; waiting != "" {
				Waiting(v.out, l.Trials[i].Run+": "+waiting)
			}
		}
	}
}

// Close clears the view, and prints any new failures and findings. The result may be nil.
func (v *SweepView) Close(r *sweep.Result) {
	v.erase()
	if r != nil {
		v.showFailuresAndFindings(r)
	}
}

// showFailuresAndFindings names every trial that fails. It prints each kind of finding only once.
func (v *SweepView) showFailuresAndFindings(r *sweep.Result) {
	if r == v.lastResult {
		return
	}
	v.lastResult = r
	for i, t := range r.Trials {
		var fresh []finding.Finding
		for _, f := range t.Findings {
			if kind := f.Code + " " + f.Field; !v.shownFindings[kind] {
				f.Message = v.rewrite(f.Message)
				v.shownFindings[kind] = true
				fresh = append(fresh, f)
			}
		}
		name := shell.Printable(strings.TrimSpace(t.Run + " " + sweep.Describe(r.Keys, t.Settings)))
		if t.Status == sweep.Stopped && !v.shownFailures[i] {
			v.shownFailures[i] = true
			v.erase()
			why := v.rewrite(t.Error)
			if slices.ContainsFunc(t.Findings, func(f finding.Finding) bool {
				return strings.HasPrefix(t.Error, "fault "+f.Code+":")
			}) {
				why = t.Cause() // the finding is printed in full elsewhere
			}
			printLine(v.out, "%s %s: %s", errorStyle.Render("Failed"), name, shell.Printable(why))
		} else if fresh != nil {
			v.erase()
			printLine(v.out, "In %s:", name)
		}
		Findings(v.out, fresh)
	}
}

func (v *SweepView) progressParts(l sweep.Live, done float64) []string {
	if l.Probing {
		return []string{"Trying the settings on the world"}
	}
	parts := []string{fmt.Sprintf("%d%%", int(100*done)), finishedOfAll(l.Result) + " finished"}
	parts = append(parts, prunedAndFailed(l.Result)...)
	if done > v.doneAtStart && !l.Saving {
		parts = append(parts, duration(time.Since(v.began).Seconds()*(1-done)/(done-v.doneAtStart))+" left")
	}
	return parts
}

// finishedOfAll gives a text such as "3 of 9 trials".
func finishedOfAll(r *sweep.Result) string {
	return humanize.Comma(r.Count()[sweep.Finished]) + " of " + plural(int64(len(r.Trials)), "trial")
}

func prunedAndFailed(r *sweep.Result) (parts []string) {
	counts := r.Count()
	if n := counts[sweep.Pruned]; n > 0 {
		parts = append(parts, humanize.Comma(n)+" pruned")
	}
	if n := counts[sweep.Stopped]; n > 0 {
		parts = append(parts, errorStyle.Render(humanize.Comma(n)+" failed"))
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
			state = warningStyle.Render(oneLine(p.Waiting, width))
		case l.Probing:
			continue
		case p.Evaluating:
			state = "evaluating"
		case p.MeanReturn != nil:
			state = "return " + number(*p.MeanReturn)
		}
		percentDone := fmt.Sprintf("%d%%", min(100, 100*p.Steps/max(t.Total, 1)))
		settings := oneLine(sweep.Describe(l.Keys, t.Settings), width)
		rows = append(rows, []string{t.Run, percentDone, state, faint.Render(settings)})
	}
	lines := append([]string{""}, columns(rows, "lrll")...)
	lines = append(lines, progressBar(width, done), joinWithDots(v.progressParts(l, done)))
	if l.MeanReturn != nil {
		settings := oneLine(sweep.Describe(l.Keys, l.Ranking[0].Settings), width)
		lines = append(lines, "best so far "+bold.Render(number(*l.MeanReturn))+"  "+settings)
	}
	if l.Saving {
		lines = append(lines, warningStyle.Render("Saving before stopping."))
	}
	v.redraw(lines, width)
}
