package terminal

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// These bound the parameters that are named in the line of progress, and in a summary.
const maxParametersInProgress, maxParametersInSummary = 3, 12

// showLessons prints each lesson that has begun since the latest update. At the first, that is the present one.
func (v *View) showLessons(now map[string]results.Parameter) {
	for _, name := range slices.Sorted(maps.Keys(now)) {
		p := now[name]
		shown := max(len(p.History)-1, 0)
		if before, known := v.latest.Parameters[name]; known {
			shown = len(before.History)
		}
		for i := shown; i < len(p.History); i++ {
			v.erase()
			title := ""
			if p.History[i].Name != "" {
				title = " (" + shell.OneLine(p.History[i].Name) + ")"
			}
			printLine(v.out, "Lesson %d of %d%s, from step %s: %s is %s", i+1, p.Lessons, title,
				humanize.Comma(p.History[i].Steps), shell.Printable(name), bold.Render(shell.Printable(p.History[i].Value)))
		}
	}
}

// lessonParts says how far the parameters that advance have got.
func (v *View) lessonParts() (parts []string) {
	for _, name := range slices.Sorted(maps.Keys(v.latest.Parameters)) {
		if p := v.latest.Parameters[name]; p.Lessons > 0 {
			parts = append(parts, fmt.Sprintf("%s lesson %d of %d", shell.Printable(name), p.Lesson, p.Lessons))
		} else if p.Range != nil {
			parts = append(parts, shell.Printable(name)+" "+p.Value)
		}
	}
	return parts[:min(len(parts), maxParametersInProgress)]
}

// parameters says what the parameters were drawn from.
func parameters(w io.Writer, r results.Result, opening string) {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(r.Parameters)) {
		p := r.Parameters[name]
		text := shell.Printable(name + " " + p.Value)
		switch {
		case p.Lessons > 0:
			text += fmt.Sprintf(" (lesson %d of %d)", p.Lesson, p.Lessons)
		case p.Range != nil && p.Last:
			text += " (its whole range)"
		case p.Range != nil:
			text += " (still widening)"
		}
		all = append(all, text)
	}
	if more := len(all) - maxParametersInSummary; more > 0 {
		all = append(all[:maxParametersInSummary], fmt.Sprintf("and %d more with --json", more))
	}
	if all != nil {
		printLine(w, "%s: %s.", opening, strings.Join(all, ", "))
	}
}
