// Package terminal prints what a person reads: a run's live progress, findings, summaries and errors.
// It uses colour only if the output is a terminal. It escapes control characters in text that comes from an
// environment or a file, so that such text cannot control the terminal.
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
	bold         = lipgloss.NewStyle().Bold(true)
	faint        = lipgloss.NewStyle().Faint(true)
	accent       = lipgloss.NewStyle().Foreground(lipgloss.Cyan)
	errorStyle   = bold.Foreground(lipgloss.Red)
	warningStyle = bold.Foreground(lipgloss.Yellow)
)

func printLine(w io.Writer, format string, values ...any) {
	_, _ = lipgloss.Fprintf(w, format+"\n", values...)
}

// Error shows why a command could not be carried out.
func Error(w io.Writer, message string) {
	printLine(w, "%s %s", errorStyle.Render("error:"), shell.Printable(message))
}

// NextStep is a command that a summary suggests.
type NextStep struct{ Purpose, Command string }

func nextSteps(w io.Writer, next []NextStep) {
	width := 0
	for _, step := range next {
		width = max(width, len(step.Purpose)+1)
	}
	for _, step := range next {
		printLine(w, "  %-*s %s", width, step.Purpose+":", accent.Render(shell.Printable(step.Command)))
	}
}

// World names the world, if the command took it from a run or a recording.
func World(w io.Writer, r results.Result) {
	if r.Environment != "" {
		printLine(w, "The world is %s", shell.Printable(r.Environment))
	}
}

// customMetrics shows what the world measured and counted.
func customMetrics(w io.Writer, r results.Result, when string) {
	const maxShown = 12
	var means []string
	for _, name := range slices.Sorted(maps.Keys(r.World)) {
		means = append(means, shell.OneLine(name)+" "+number(r.World[name]))
	}
	if len(means) > maxShown {
		means = append(means[:maxShown], fmt.Sprintf("and %d more with --json", len(means)-maxShown))
	}
	if means != nil {
		printLine(w, "The world's own metrics, %s: %s.", when, strings.Join(means, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Counts)) {
		rate := 1000 * float64(r.Counts[name]) / float64(max(r.Steps, 1))
		printLine(w, "Counted %s %s: %s per thousand steps.",
			shell.OneLine(name), plural(r.Counts[name], "time"), number(rate))
	}
}

// withGroup puts a group's name before a label, unless it is the only group.
func withGroup(r results.Result, group, what string) string {
	if len(r.Groups) == 1 {
		return what
	}
	return shell.OneLine(group) + ": " + strings.ToLower(what)
}

func plural(n int64, noun string) string { return english.Plural(int(n), noun, "") }

// number formats a value with about four significant digits. The usual sizes of returns get no exponent.
func number(v float64) string {
	if size := math.Abs(v); size >= 1000 && size < 1e12 {
		return humanize.Comma(int64(math.Round(v)))
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

func duration(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(min(seconds, 1e9)) * time.Second).String()
}
