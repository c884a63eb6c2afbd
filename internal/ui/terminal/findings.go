package terminal

import (
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// Findings prints each finding with its full message.
func Findings(w io.Writer, findings []finding.Finding) {
	for _, f := range findings {
		printLine(w, "%s %s", findingName(f, ":"), shell.Printable(f.Message))
	}
}

func findingName(f finding.Finding, suffix string) string {
	style := errorStyle
	if f.Severity == finding.Warning {
		style = warningStyle
	}
	return style.Render(shell.Printable(fmt.Sprintf("%s %s%s", f.Severity, f.Code, suffix)))
}

// without gives the findings that are not among the others.
func without(findings, others []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		return slices.ContainsFunc(others, func(other finding.Finding) bool { return other.Message == f.Message })
	})
}

// countFindings prints how often each code occurred. The full messages have been printed already.
func countFindings(w io.Writer, findings []finding.Finding) {
	var sums []finding.Finding
	for _, f := range findings {
		isSameKind := func(sum finding.Finding) bool { return sum.Code == f.Code && sum.Severity == f.Severity }
		if i := slices.IndexFunc(sums, isSameKind); i >= 0 {
			sums[i].Count += f.Count
			sums[i].Seconds += f.Seconds
		} else {
			sums = append(sums, f)
		}
	}
	for _, f := range sums {
		cost := ""
		if f.Seconds >= 0.05 {
			cost = " and cost " + duration(f.Seconds)
		}
		printLine(w, "The %s happened %s%s; see above.", findingName(f, ""), plural(f.Count, "time"), cost)
	}
}

// Waiting prints a message about a long wait.
func Waiting(w io.Writer, text string) {
	printLine(w, "%s", warningStyle.Render(shell.Printable(text)))
}

// Checked sums up a check.
func Checked(w io.Writer, r results.Result) {
	switch {
	case r.Status == results.Finished:
		printLine(w, "%s in %s of random play.", bold.Render("No fault"), plural(r.Steps, "step"))
	case r.Steps > 0:
		printLine(w, "%s in %s of random play.", errorStyle.Render("Faults were found"), plural(r.Steps, "step"))
	}
	if r.EnvStepsPerSecond > 0 {
		printLine(w, "By itself, the environment takes %s steps a second on one core.",
			humanize.Comma(int64(r.EnvStepsPerSecond)))
	}
	Evaluated(w, r)
}

// Replayed prints the outcome of a replay.
func Replayed(w io.Writer, r results.Result) {
	World(w, r)
	p := r.Replay
	code := shell.Printable(p.Code)
	switch {
	case p.Met:
		printLine(w, "%s", bold.Render(fmt.Sprintf("Reproduced %s, at step %d.", code, r.Steps)))
	case r.Status == results.Finished:
		printLine(w, "%s The episode ran as recorded up to step %d, and that step had no fault.",
			bold.Render(code+" did not happen again."), p.Step)
		printLine(w, "Either it is fixed, or it was caused by chance, an earlier episode or another process.")
	default:
		printLine(w, "%s", bold.Render(code+" did not happen again, but another fault did."))
	}
	if p.Differed != nil {
		printLine(w, "The world is not deterministic: with the same seed and actions, it first differed at step %d.",
			*p.Differed)
	}
}

// Printable wraps a writer to escape control characters, so that a world's output cannot control the terminal.
func Printable(w io.Writer) io.Writer { return printable{w} }

type printable struct{ io.Writer }

func (p printable) Write(text []byte) (int, error) {
	_, err := io.WriteString(p.Writer, shell.Printable(string(text)))
	return len(text), err
}
