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

const mostRows = 20

// Swept shows a sweep's ranking, and lists what to type next.
func Swept(w io.Writer, r *sweep.Result, next [][2]string) {
	header := []string{"Rank"}
	for _, key := range r.Keys {
		header = append(header, oneLine(key, 40))
	}
	rows := [][]string{append(header, "Mean return", "95% interval", "Runs", "")}
	for _, e := range r.Ranking[:min(len(r.Ranking), mostRows)] {
		rows = append(rows, rankingRow(r, e))
	}
	lines := columns(rows, "r"+strings.Repeat("l", len(r.Keys))+"rrll")
	say(w, "\n%s\n%s", strong.Render(lines[0]), strings.Join(lines[1:], "\n"))
	if more := len(r.Ranking) - mostRows; more > 0 {
		say(w, "%s", faint.Render(fmt.Sprintf("And %s more, in %s.", humanize.Comma(int64(more)), sweep.CSVFile)))
	}
	say(w, "\n%s", r.Verdict)
	counts := r.Count()
	opening := "Finished"
	if r.Status == sweep.Interrupted {
		opening = "Interrupted after"
	} else if r.Unfinished {
		opening = "Stopped after"
	}
	line := strong.Render(fmt.Sprintf("%s %s of %s", opening, humanize.Comma(counts[sweep.Finished]), plural(int64(len(r.Trials)), "trial")))
	if others := setbacks(counts); others != nil {
		line += " (" + strings.Join(others, ", ") + ")"
	}
	say(w, "%s. A trial's score is its mean over %s.", line, plural(int64(r.Episodes), "episode"))
	recap(w, r.Findings)
	for _, note := range r.Notes {
		say(w, "%s", wary.Render(shell.Printable(note)))
	}
	table := ""
	if r.HasTable {
		table = ", with this table in " + sweep.CSVFile
	}
	say(w, "The sweep is saved in %s%s", strong.Render(shell.Printable(r.Run)), table)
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
	score, interval, runs := "", "", r.Trials[e.Trials[0]].Run
	if e.MeanReturn != nil {
		score = number(*e.MeanReturn)
	}
	if e.Interval != nil {
		interval = number(e.Interval[0]) + " to " + number(e.Interval[1])
	}
	if len(e.Trials) > 1 {
		runs = strings.TrimRight(runs, "0123456789") + "*"
	}
	return append(row, score, interval, faint.Render(runs), remark(r, e))
}

func remark(r *sweep.Result, e sweep.Entry) string {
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
		return bad.Render(fmt.Sprintf("%d of %d failed:", failures, len(e.Trials))) + " " + oneLine(cause, 60)
	}
	return "unfinished"
}

// oneLine makes a user's text fit a cell.
func oneLine(text string, most int) string {
	letters := []rune(strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(shell.Printable(text)))
	if len(letters) > most {
		return string(letters[:max(most-1, 0)]) + "…"
	}
	return string(letters)
}

// columns lines up rows. Each column is set to the left or the right, by its letter in sides.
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
			if gap := strings.Repeat(" ", widths[i]-lipgloss.Width(text)); sides[i] == 'r' {
				line.WriteString(gap + text + "  ")
			} else {
				line.WriteString(text + gap + "  ")
			}
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return lines
}
