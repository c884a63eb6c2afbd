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

	mu     sync.Mutex
	latest results.Progress
	shown  []finding.Finding
	curves curves
	rate   rate

	// These decide when the next plain line is written, if the output is not a terminal.
	lineStep  int64         // the step of the last line
	lineAt    time.Time     // the time of the last line
	lineGap   time.Duration // the longest time until the next line
	stopLines int           // how many were last written about stopping
	waitAt    time.Time     // when a long wait was last reported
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
		Translated(v.out, p.Translated)
		printLine(v.out, "Training %s %s", bold.Render(v.title), faint.Render("("+shell.Printable(p.Machinery)+")"))
		if len(p.Suited) > 0 {
			printLine(v.out, "%s", faint.Render("Defaults changed to suit the environment: "+strings.Join(p.Suited, ", ")))
		}
		for _, note := range p.Notes {
			printLine(v.out, "%s", note)
		}
		v.lineStep = p.Steps
		v.lineAt = time.Now()
	} else if p.Network != v.latest.Network { // a group with images or a central critic has just appeared
		v.erase()
		printLine(v.out, "Using %s", shell.Printable(p.Network))
	}
	if v.latest.Total > 0 && p.GPU != "" && v.latest.GPU == "" { // a group that learns on a GPU has just appeared
		v.erase()
		printLine(v.out, "Learning on %s", shell.Printable(p.GPU))
	}
	for name, g := range p.Groups {
		// A curve starts again when it switches between the return and the win rate or the rating.
		rated := ratingOf(p.Result) != nil && ratingOf(v.latest.Result) == nil
		if rated || (g.AgainstRandom == nil) != (v.latest.Groups[name].AgainstRandom == nil) {
			delete(v.curves, name)
		}
	}
	v.showLessons(p.Parameters)
	v.latest = p
	v.curves.add(p)
	v.rate.add(p)
	v.showFindings()
	switch {
	case v.terminal != nil:
		v.draw()
	case p.Status == results.Interrupted:
		v.sayStopping()
	case p.Waiting != "":
		if time.Since(v.waitAt) >= plainLineEvery {
			v.waitAt = time.Now()
			Waiting(v.out, p.Waiting)
		}
	case p.Status == results.Running && (p.Steps-v.lineStep > p.Total/10 || time.Since(v.lineAt) >= v.lineGap):
		v.lineStep = p.Steps
		v.lineAt = time.Now()
		v.lineGap = min(2*v.lineGap, plainLineEvery)
		line := strings.Join(slices.Concat(v.progressParts(), v.returns(), []string{p.Learning}), "  ")
		printLine(v.out, "%s", strings.TrimSpace(line))
	}
}

// stoppingLines says what an interrupted run is doing.
func (v *View) stoppingLines() []string {
	if v.latest.Learning == "" {
		return []string{"Saving before stopping."}
	}
	return []string{
		v.latest.Learning + ", and then saving.",
		"To stop now, and lose what came after the last checkpoint, press Ctrl-C again.",
	}
}

// sayStopping writes stoppingLines when they are new, and now and then afterwards.
func (v *View) sayStopping() {
	lines := v.stoppingLines()
	if len(lines) == v.stopLines && time.Since(v.lineAt) < plainLineEvery {
		return
	}
	v.stopLines, v.lineAt = len(lines), time.Now()
	for _, line := range lines {
		printLine(v.out, "%s", line)
	}
}

// Notify prints a message above the progress view. Any goroutine may call it.
func (v *View) Notify(message string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.erase()
	Waiting(v.out, message)
}

// Close shows the run's last state, and the findings that have not been shown.
func (v *View) Close(r results.Result) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.showLessons(r.Parameters)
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
	fresh := without(v.latest.Findings, v.shown)
	withdrawn := without(v.shown, v.latest.Findings)
	for _, f := range slices.Clone(fresh) { // a warning whose figures have been brought up to date is not news
		isSame := func(other finding.Finding) bool { return other.Code == f.Code && other.Field == f.Field }
		if f.Severity == finding.Warning && slices.ContainsFunc(withdrawn, isSame) {
			fresh, withdrawn = slices.DeleteFunc(fresh, isSame), slices.DeleteFunc(withdrawn, isSame)
		}
	}
	if v.latest.Run == "" { // the result of a failed command omits earlier findings, though they still hold
		withdrawn = nil
	}
	v.shown = v.latest.Findings
	if len(fresh)+len(withdrawn) > 0 {
		v.erase()
		for _, f := range withdrawn {
			printLine(v.out, "The %s about %s no longer applies.", findingName(f, ""), shell.Printable(f.Field))
		}
		Findings(v.out, fresh)
	}
}

func (v *View) draw() {
	width, height := v.size()
	p := v.latest
	lines := append([]string{""}, v.curves.plot(width, min(8, height-10))...)
	lines = append(lines, progressBar(width, shareDone(p)), joinWithDots(v.progressParts()), joinWithDots(v.returns()))
	switch {
	case p.Status == results.Interrupted:
		for _, line := range v.stoppingLines() {
			lines = append(lines, warningStyle.Render(line))
		}
	case p.Waiting != "" && p.Status == results.Running:
		lines = append(lines, warningStyle.Render(shell.Printable(p.Waiting)))
	case p.Learning != "" && p.Status == results.Running:
		lines = append(lines, faint.Render(p.Learning))
	}
	v.redraw(lines, width)
}

func shareDone(p results.Progress) float64 { return min(1, float64(p.Steps)/float64(p.Total)) }

func joinWithDots(parts []string) string { return strings.Join(parts, faint.Render(" · ")) }

func (v *View) progressParts() []string {
	p := v.latest
	parts := []string{
		fmt.Sprintf("%d%%", int(100*shareDone(p))),
		humanize.Comma(p.Steps) + " of " + humanize.Comma(p.Total) + " steps",
	}
	if rate := v.rate.perSecond(); rate > 0 && p.Status == results.Running {
		parts = append(parts, number(rate)+" a second", duration(float64(max(0, p.Total-p.Steps))/rate)+" left")
	}
	return parts
}

func (v *View) returns() (parts []string) {
	if rating := ratingOf(v.latest.Result); rating != nil {
		style := bold.Foreground(lipgloss.ANSIColor(curveColour(len(v.latest.Groups) - 1)))
		return append([]string{"rating " + style.Render(ratingText(*rating))}, v.lessonParts()...)
	}
	for i, name := range slices.Sorted(maps.Keys(v.latest.Groups)) {
		g := v.latest.Groups[name]
		style := bold.Foreground(lipgloss.ANSIColor(curveColour(i)))
		if g.AgainstRandom != nil {
			rate := style.Render(fmt.Sprintf("%.0f%%", 100*g.AgainstRandom.WinRate))
			parts = append(parts, withGroup(v.latest.Result, name, "wins")+" "+rate+" against random")
		} else if g.MeanReturn != nil {
			parts = append(parts, withGroup(v.latest.Result, name, "return")+" "+style.Render(number(*g.MeanReturn)))
		}
	}
	if parts == nil {
		parts = []string{faint.Render("no return yet")}
	}
	return append(parts, v.lessonParts()...)
}

// rate is the speed over the last few seconds in which steps were taken, and any long updates between those.
type rate struct{ recent []results.Result }

func (r *rate) add(p results.Progress) {
	const window = 100 // updates
	if n := len(r.recent); n > 1 && r.recent[n-1].Steps == p.Steps {
		r.recent[n-1].Seconds = p.Seconds
		return
	}
	r.recent = append(r.recent[max(0, len(r.recent)-window):], results.Result{Steps: p.Steps, Seconds: p.Seconds})
}

func (r *rate) perSecond() float64 {
	first, last := r.recent[0], r.recent[len(r.recent)-1]
	if last.Seconds <= first.Seconds {
		return 0
	}
	return float64(last.Steps-first.Steps) / (last.Seconds - first.Seconds)
}
