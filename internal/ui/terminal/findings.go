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

// Findings shows each finding whole.
func Findings(w io.Writer, findings []finding.Finding) {
	for _, f := range findings {
		say(w, "%s %s", named(f, ":"), shell.Printable(f.Message))
	}
}

func named(f finding.Finding, suffix string) string {
	style := bad
	if f.Severity == finding.Warning {
		style = wary
	}
	return style.Render(shell.Printable(fmt.Sprintf("%s %s%s", f.Severity, f.Code, suffix)))
}

// without gives the findings that are not among the others.
func without(findings, others []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		return slices.ContainsFunc(others, func(other finding.Finding) bool { return other.Message == f.Message })
	})
}

// recap counts the findings, which have been shown before, by code.
func recap(w io.Writer, findings []finding.Finding) {
	var sums []finding.Finding
	for _, f := range findings {
		if i := slices.IndexFunc(sums, func(s finding.Finding) bool { return s.Code == f.Code && s.Severity == f.Severity }); i >= 0 {
			sums[i].Count, sums[i].Seconds = sums[i].Count+f.Count, sums[i].Seconds+f.Seconds
		} else {
			sums = append(sums, f)
		}
	}
	for _, f := range sums {
		cost := ""
		if f.Seconds >= 0.05 {
			cost = " and cost " + span(f.Seconds)
		}
		say(w, "The %s came %s%s; see above.", named(f, ""), plural(f.Count, "time"), cost)
	}
}

// Waiting tells of a wait that has lasted.
func Waiting(w io.Writer, text string) { say(w, "%s", wary.Render(shell.Printable(text))) }

// Checked sums up a check.
func Checked(w io.Writer, r results.Result) {
	switch {
	case r.Status == results.Finished:
		say(w, "%s in %s of random play.", strong.Render("No fault"), plural(r.Steps, "step"))
	case r.Steps > 0:
		say(w, "%s in %s of random play.", bad.Render("Faults were found"), plural(r.Steps, "step"))
	}
	if r.EnvStepsPerSecond > 0 {
		say(w, "By itself, the environment takes %s steps a second on one core.", humanize.Comma(int64(r.EnvStepsPerSecond)))
	}
	Evaluated(w, r)
}

// Replayed says what came of a replay.
func Replayed(w io.Writer, r results.Result) {
	World(w, r)
	p := r.Replay
	code := shell.Printable(p.Code)
	switch {
	case p.Met:
		say(w, "%s", strong.Render(fmt.Sprintf("Met %s again, at step %d.", code, r.Steps)))
	case r.Status == results.Finished:
		say(w, "%s The episode ran as recorded up to step %d, and that step was sound.", strong.Render(code+" did not come again."), p.Step)
		say(w, "Either it is mended, or its cause was outside this episode: chance, an earlier episode or another process.")
	default:
		say(w, "%s", strong.Render(fmt.Sprintf("%s did not come again, but another fault did.", code)))
	}
	if p.Differed != nil {
		say(w, "The world does not repeat itself exactly: with the same seed and actions, it first differed at step %d.", *p.Differed)
	}
}

// Printable is a writer through which a world's own prints cannot command a terminal.
func Printable(w io.Writer) io.Writer { return printable{w} }

type printable struct{ io.Writer }

func (p printable) Write(text []byte) (int, error) {
	_, err := io.WriteString(p.Writer, shell.Printable(string(text)))
	return len(text), err
}
