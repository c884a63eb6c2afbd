// Package terminal writes for a person: the live view of a run, findings, summaries and errors.
// Colour goes only to a terminal, and users' text is never obeyed by one.
package terminal

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// The terminal's own colours suit its background, light or dark.
var (
	strong = lipgloss.NewStyle().Bold(true)
	faint  = lipgloss.NewStyle().Faint(true)
	accent = lipgloss.NewStyle().Foreground(lipgloss.Cyan)
	bad    = strong.Foreground(lipgloss.Red)
	wary   = strong.Foreground(lipgloss.Yellow)
)

func say(w io.Writer, format string, values ...any) {
	_, _ = lipgloss.Fprintf(w, format+"\n", values...)
}

// Error shows why a command could not be carried out.
func Error(w io.Writer, message string) {
	say(w, "%s %s", bad.Render("error:"), shell.Printable(message))
}

// nextSteps lists commands, each after its purpose.
func nextSteps(w io.Writer, next [][2]string) {
	width := 0
	for _, step := range next {
		width = max(width, len(step[0])+1)
	}
	for _, step := range next {
		say(w, "  %-*s %s", width, step[0]+":", accent.Render(shell.Printable(step[1])))
	}
}

// World names the world, if the command took it from a run or a recording.
func World(w io.Writer, r results.Result) {
	if r.Environment != "" {
		say(w, "The world is %s", shell.Printable(r.Environment))
	}
}

// ownNumbers shows what the world measured and counted.
func ownNumbers(w io.Writer, r results.Result, when string) {
	const most = 12
	var means []string
	for _, name := range slices.Sorted(maps.Keys(r.World)) {
		means = append(means, shell.Printable(name)+" "+number(r.World[name]))
	}
	if len(means) > most {
		means = append(means[:most], fmt.Sprintf("and %d more with --json", len(means)-most))
	}
	if means != nil {
		say(w, "The world's own numbers, %s: %s.", when, strings.Join(means, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Counts)) {
		rate := 1000 * float64(r.Counts[name]) / float64(max(r.Steps, 1))
		say(w, "Counted %s %s: %s per thousand steps.", shell.Printable(name), plural(r.Counts[name], "time"), number(rate))
	}
}

// label names the group, unless it is the only one.
func label(r results.Result, group, what string) string {
	if len(r.Groups) == 1 {
		return what
	}
	return shell.Printable(group) + ": " + strings.ToLower(what)
}

func plural(n int64, noun string) string { return english.Plural(int(n), noun, "") }

// number gives about four figures, and no exponent for the sizes that returns usually have.
func number(v float64) string {
	if size := math.Abs(v); size >= 1000 && size < 1e12 {
		return humanize.Comma(int64(math.Round(v)))
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

func span(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(min(seconds, 1e9)) * time.Second).String()
}
