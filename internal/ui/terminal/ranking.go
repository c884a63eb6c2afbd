package terminal

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/sweep"
)

const maxRows = 20

// Swept shows a sweep's ranking, and lists what to type next.
func Swept(w io.Writer, r *sweep.Result, next []NextStep) {
	header := []string{"Rank"}
	for _, key := range r.Keys {
		header = append(header, oneLine(key, 40))
	}
	rows := [][]string{append(header, "Mean return", "95% interval", "Runs", "")}
	for _, e := range r.Ranking[:min(len(r.Ranking), maxRows)] {
		rows = append(rows, rankingRow(r, e))
	}
	lines := columns(rows, "r"+strings.Repeat("l", len(r.Keys))+"rrll")
	printLine(w, "\n%s\n%s", bold.Render(lines[0]), strings.Join(lines[1:], "\n"))
	if more := len(r.Ranking) - maxRows; more > 0 {
		printLine(w, "%s", faint.Render(fmt.Sprintf("And %s more, in %s.", humanize.Comma(int64(more)), sweep.CSVFile)))
	}
	printLine(w, "\n%s", r.Verdict)
	opening := "Finished"
	if r.Status == sweep.Interrupted {
		opening = "Interrupted after"
	} else if r.Unfinished {
		opening = "Stopped after"
	}
	line := bold.Render(opening + " " + finishedOfAll(r))
	if others := prunedAndFailed(r); others != nil {
		line += " (" + strings.Join(others, ", ") + ")"
	}
	printLine(w, "%s. A trial's score is its mean over %s.", line, plural(int64(r.Episodes), "episode"))
	countFindings(w, r.Findings)
	for _, note := range r.Notes {
		printLine(w, "%s", warningStyle.Render(shell.Printable(note)))
	}
	table := ""
	if r.HasTable {
		table = ", with this table in " + sweep.CSVFile
	}
	printLine(w, "The sweep is saved in %s%s", bold.Render(shell.Printable(r.Run)), table)
	nextSteps(w, next)
}

func rankingRow(r *sweep.Result, e sweep.Entry) []string {
	row := []string{""}
	if e.Rank != nil {
		row[0] = strconv.Itoa(*e.Rank)
	}
	for _, key := range r.Keys {
		row = append(row, oneLine(sweep.Text(e.Settings[key]), 40))
	}
	var score, interval string
	runs := r.Trials[e.Trials[0]].Run
	if e.MeanReturn != nil {
		score = number(*e.MeanReturn)
	}
	if e.Interval != nil {
		interval = number(e.Interval[0]) + " to " + number(e.Interval[1])
	}
	if len(e.Trials) > 1 {
		runs = strings.TrimRight(runs, "0123456789") + "*"
	}
	return append(row, score, interval, faint.Render(runs), statusCell(r, e))
}

func statusCell(r *sweep.Result, e sweep.Entry) string {
	switch e.Status {
	case sweep.Finished:
		if e.Leading && len(r.Seeds) > 1 && len(r.Ranking) > 1 && r.Ranking[1].Rank != nil {
			return accent.Render("leading")
		}
		return ""
	case sweep.Pruned:
		return "pruned at " + plural(e.Steps, "step")
	case sweep.Stopped:
		failures, cause := 0, ""
		for _, i := range e.Trials {
			if t := r.Trials[i]; t.Status == sweep.Stopped {
				failures++
				cause, _, _ = strings.Cut(t.Cause(), ": ")
			}
		}
		count := fmt.Sprintf("%d of %d failed:", failures, len(e.Trials))
		return errorStyle.Render(count) + " " + oneLine(cause, 60)
	}
	return "unfinished"
}

// oneLine makes a user's text fit in a table's cell.
func oneLine(text string, maxLetters int) string {
	letters := []rune(shell.OneLine(text))
	if len(letters) > maxLetters {
		return string(letters[:max(maxLetters-1, 0)]) + "…"
	}
	return string(letters)
}

// columns aligns the cells of a table. For each column, sides has l to align it left or r to align it right.
func columns(rows [][]string, sides string) (lines []string) {
	widths := make([]int, len(sides))
	for _, row := range rows {
		for i, text := range row {
			widths[i] = max(widths[i], lipgloss.Width(text))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, text := range row {
			gap := strings.Repeat(" ", widths[i]-lipgloss.Width(text))
			if sides[i] == 'r' {
				line.WriteString(gap + text + "  ")
			} else {
				line.WriteString(text + gap + "  ")
			}
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return lines
}
