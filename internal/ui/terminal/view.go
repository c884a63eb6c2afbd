package terminal

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// In a pipe, a line is written after each tenth of the run, and at least this often. The first lines
// come sooner, so that a slow world is seen to move.
const plainLineEvery, firstLineAfter = 30 * time.Second, 2 * time.Second

// View shows a run as it trains: redrawn in place on a terminal, and as plain lines elsewhere.
type View struct {
	screen
	title string

	mu       sync.Mutex
	latest   results.Progress
	shown    []finding.Finding
	curves   curves
	rate     rate
	lineStep int64
	lineAt   time.Time
	lineGap  time.Duration // the longest until the next line
	waitAt   time.Time     // when a wait was last told of, in a pipe
}

// NewView makes a view that shows nothing until its first update.
func NewView(out io.Writer, title string) *View {
	return &View{screen: newScreen(out), title: shell.Printable(title), curves: curves{}, lineGap: firstLineAfter}
}

// Total is the number of steps at which the run ends.
func (v *View) Total() int64 { return max(v.latest.Total, v.latest.Steps) }

// Update shows the run's progress.
func (v *View) Update(p results.Progress) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.latest.Total == 0 {
		say(v.out, "Training %s %s", strong.Render(v.title), faint.Render("("+p.Machinery+")"))
		v.lineStep, v.lineAt = p.Steps, time.Now()
	} else if p.GPU != "" && v.latest.GPU == "" { // its group has only now appeared
		v.erase()
		say(v.out, "Learning on %s", shell.Printable(p.GPU))
	}
	for name, g := range p.Groups {
		if (g.AgainstRandom == nil) != (v.latest.Groups[name].AgainstRandom == nil) { // it is another figure's now
			delete(v.curves, name)
		}
	}
	v.latest = p
	v.curves.add(p)
	v.rate.add(p)
	v.showFindings()
	switch {
	case v.terminal != nil:
		v.draw()
	case p.Status == results.Interrupted:
		say(v.out, "Saving before stopping.")
	case p.Waiting != "":
		if time.Since(v.waitAt) >= plainLineEvery {
			v.waitAt = time.Now()
			Waiting(v.out, p.Waiting)
		}
	case p.Status == results.Running && (p.Steps-v.lineStep > p.Total/10 || time.Since(v.lineAt) >= v.lineGap):
		v.lineStep, v.lineAt, v.lineGap = p.Steps, time.Now(), min(2*v.lineGap, plainLineEvery)
		say(v.out, "%s", strings.Join(append(v.figures(), v.returns()...), "  "))
	}
}

// Tell shows some news above the run. Any goroutine may call it.
func (v *View) Tell(news string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.erase()
	Waiting(v.out, news)
}

// Close shows the run's last state, and the findings that have not been shown.
func (v *View) Close(r results.Result) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.latest.Result = r
	if v.terminal != nil && v.latest.Total > 0 {
		v.curves.add(v.latest)
		v.latest.Status = results.Finished
		v.draw()
		v.drawn = 0
	}
	v.showFindings()
}

func (v *View) showFindings() {
	fresh, withdrawn := without(v.latest.Findings, v.shown), without(v.shown, v.latest.Findings)
	if v.latest.Run == "" { // a failure's result does not list what came before it
		withdrawn = nil
	}
	v.shown = v.latest.Findings
	if len(fresh)+len(withdrawn) > 0 {
		v.erase()
		for _, f := range withdrawn {
			say(v.out, "The %s about %s no longer holds.", named(f, ""), shell.Printable(f.Field))
		}
		Findings(v.out, fresh)
	}
}

func (v *View) draw() {
	width, height := v.size()
	p := v.latest
	lines := append([]string{""}, v.curves.plot(width, min(8, height-10))...)
	lines = append(lines, bar(width, float64(p.Steps)/float64(p.Total)),
		strings.Join(v.figures(), faint.Render(" · ")), strings.Join(v.returns(), faint.Render(" · ")))
	if p.Status == results.Interrupted {
		lines = append(lines, wary.Render("Saving before stopping."))
	} else if p.Waiting != "" && p.Status == results.Running {
		lines = append(lines, wary.Render(shell.Printable(p.Waiting)))
	}
	v.redraw(lines, width)
}

func (v *View) figures() []string {
	p := v.latest
	parts := []string{fmt.Sprintf("%d%%", int(100*min(1, float64(p.Steps)/float64(p.Total)))), humanize.Comma(p.Steps) + " of " + humanize.Comma(p.Total) + " steps"}
	if rate := v.rate.perSecond(); rate > 0 && p.Status == results.Running {
		parts = append(parts, number(rate)+" a second", span(float64(max(0, p.Total-p.Steps))/rate)+" left")
	}
	return parts
}

func (v *View) returns() (parts []string) {
	for i, name := range slices.Sorted(maps.Keys(v.latest.Groups)) {
		g, style := v.latest.Groups[name], strong.Foreground(lipgloss.ANSIColor(curveColour(i)))
		if g.AgainstRandom != nil {
			rate := style.Render(fmt.Sprintf("%.0f%%", 100*g.AgainstRandom.WinRate))
			parts = append(parts, label(v.latest.Result, name, "wins")+" "+rate+" against random")
		} else if g.MeanReturn != nil {
			parts = append(parts, label(v.latest.Result, name, "return")+" "+style.Render(number(*g.MeanReturn)))
		}
	}
	if parts == nil {
		return []string{faint.Render("no return yet")}
	}
	return parts
}

// rate is the speed over the last few seconds.
type rate struct{ recent []results.Result }

func (r *rate) add(p results.Progress) {
	const window = 100 // updates
	r.recent = append(r.recent[max(0, len(r.recent)-window):], results.Result{Steps: p.Steps, Seconds: p.Seconds})
}

func (r *rate) perSecond() float64 {
	first, last := r.recent[0], r.recent[len(r.recent)-1]
	if last.Seconds <= first.Seconds {
		return 0
	}
	return float64(last.Steps-first.Steps) / (last.Seconds - first.Seconds)
}
