package display

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/report"
	"github.com/surefoot-rl/surefoot/internal/shell"
)

// In a pipe, a line is written after each tenth of the run, and at least this often.
const plainLineEvery = 30 * time.Second

// View shows a run as it trains: redrawn in place on a terminal, and as plain lines elsewhere.
type View struct {
	out      io.Writer
	terminal *os.File // nil in a pipe
	colours  *colorprofile.Writer
	title    string

	mu       sync.Mutex
	latest   report.Progress
	shown    []finding.Finding
	curves   curves
	rate     rate
	drawn    int // lines to redraw
	lineStep int64
	lineAt   time.Time
	waitAt   time.Time // when a wait was last told of, in a pipe
}

// NewView makes a view that shows nothing until its first update.
func NewView(out io.Writer, title string) *View {
	v := &View{out: out, title: shell.Printable(title), curves: curves{}}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		lipgloss.EnableLegacyWindowsANSI(file)
		v.terminal, v.colours = file, colorprofile.NewWriter(file, os.Environ())
		v.colours.Profile = max(v.colours.Profile, colorprofile.ASCII) // which keeps the cursor's moves
	}
	return v
}

// Total is the number of steps at which the run ends.
func (v *View) Total() int64 { return max(v.latest.Total, v.latest.Steps) }

// Update shows the run's progress.
func (v *View) Update(p report.Progress) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.latest.Total == 0 {
		say(v.out, "Training %s %s", strong.Render(v.title), faint.Render("("+p.Machinery+")"))
		v.lineStep, v.lineAt = p.Steps, time.Now()
	}
	v.latest = p
	v.curves.add(p)
	v.rate.add(p)
	v.showFindings()
	switch {
	case v.terminal != nil:
		v.draw()
	case p.Status == report.Interrupted:
		say(v.out, "Saving before stopping.")
	case p.Waiting != "":
		if time.Since(v.waitAt) >= plainLineEvery {
			v.waitAt = time.Now()
			Waiting(v.out, p.Waiting)
		}
	case p.Status == report.Running && (p.Steps-v.lineStep > p.Total/10 || time.Since(v.lineAt) >= plainLineEvery):
		v.lineStep, v.lineAt = p.Steps, time.Now()
		say(v.out, "%s", strings.Join(append(v.figures(), v.returns()...), "  "))
	}
}

// Tell shows some news above the run. Any goroutine may call it.
func (v *View) Tell(news string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	_, _ = io.WriteString(v.out, v.erasure())
	Waiting(v.out, news)
}

// Close shows the run's last state, and the findings that have not been shown.
func (v *View) Close(r report.Result) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.latest.Result = r
	if v.terminal != nil && v.latest.Total > 0 {
		v.curves.add(v.latest)
		v.latest.Status = report.Finished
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
	if v.shown = v.latest.Findings; len(fresh)+len(withdrawn) > 0 {
		_, _ = io.WriteString(v.out, v.erasure())
		for _, f := range withdrawn {
			say(v.out, "The %s about %s no longer holds.", named(f, ""), shell.Printable(f.Field))
		}
		Findings(v.out, fresh)
	}
}

// erasure moves the cursor back over what was drawn, and clears it.
func (v *View) erasure() string {
	if v.drawn == 0 {
		return ""
	}
	defer func() { v.drawn = 0 }()
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", v.drawn)
}

func (v *View) draw() {
	width, height, err := term.GetSize(int(v.terminal.Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	width = min(width-1, 100)
	p := v.latest
	lines := append([]string{""}, v.curves.plot(width, min(8, height-10))...)
	filled := int(float64(width) * min(1, float64(p.Steps)/float64(p.Total)))
	lines = append(lines, accent.Render(strings.Repeat("━", filled))+faint.Render(strings.Repeat("─", width-filled)),
		strings.Join(v.figures(), faint.Render(" · ")), strings.Join(v.returns(), faint.Render(" · ")))
	if p.Status == report.Interrupted {
		lines = append(lines, wary.Render("Saving before stopping."))
	} else if p.Waiting != "" && p.Status == report.Running {
		lines = append(lines, wary.Render(shell.Printable(p.Waiting)))
	}
	// One write, and no line that wraps, so that it neither flickers nor creeps.
	var frame strings.Builder
	frame.WriteString(v.erasure())
	for _, line := range append(lines, "") {
		frame.WriteString(lipgloss.NewStyle().MaxWidth(width).Render(line) + "\n")
		v.drawn++
	}
	_, _ = v.colours.WriteString(frame.String())
}

func (v *View) figures() []string {
	p := v.latest
	parts := []string{fmt.Sprintf("%d%%", int(100*min(1, float64(p.Steps)/float64(p.Total)))), humanize.Comma(p.Steps) + " of " + humanize.Comma(p.Total) + " steps"}
	if rate := v.rate.perSecond(); rate > 0 && p.Status == report.Running {
		parts = append(parts, number(rate)+" a second", span(float64(max(0, p.Total-p.Steps))/rate)+" left")
	}
	return parts
}

func (v *View) returns() (parts []string) {
	for i, name := range slices.Sorted(maps.Keys(v.latest.Groups)) {
		if g := v.latest.Groups[name]; g.MeanReturn != nil {
			style := strong.Foreground(lipgloss.ANSIColor(curveColour(i)))
			parts = append(parts, label(v.latest.Result, name, "return")+" "+style.Render(number(*g.MeanReturn)))
		}
	}
	if parts == nil {
		return []string{faint.Render("no episode has ended yet")}
	}
	return parts
}

// rate is the speed over the last few seconds.
type rate struct{ recent []report.Result }

func (r *rate) add(p report.Progress) {
	const window = 100 // updates
	r.recent = append(r.recent[max(0, len(r.recent)-window):], report.Result{Steps: p.Steps, Seconds: p.Seconds})
}

func (r *rate) perSecond() float64 {
	first, last := r.recent[0], r.recent[len(r.recent)-1]
	if last.Seconds <= first.Seconds {
		return 0
	}
	return float64(last.Steps-first.Steps) / (last.Seconds - first.Seconds)
}
