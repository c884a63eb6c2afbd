// Package display writes for a person: the live view of a run, findings, summaries and errors.
// Colour goes only to a terminal, and users' text is never obeyed by one.
package display

import (
	"cmp"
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

	"github.com/surefoot-rl/surefoot/internal/report"
	"github.com/surefoot-rl/surefoot/internal/shell"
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

// Trained sums up a run, and lists what to type next, each with its purpose.
func Trained(w io.Writer, r report.Result, next [][2]string) {
	opening := map[report.Status]string{report.Finished: "Finished", report.Interrupted: "Interrupted after", report.Stopped: "Stopped by the fault after"}
	World(w, r)
	line := strong.Render(fmt.Sprintf("%s %s steps", opening[r.Status], humanize.Comma(r.Steps)))
	if r.Steps > 0 {
		line += fmt.Sprintf(" in %s (%s a second)", span(r.Seconds), humanize.Comma(int64(r.StepsPerSecond)))
	}
	say(w, "%s.", line)
	unsaved(w, r)
	for _, name := range slices.Sorted(maps.Keys(r.Groups)) {
		if g := r.Groups[name]; g.MeanReturn != nil {
			say(w, "%s %s, after %s.", label(r, name, "Recent mean return"), strong.Render(number(*g.MeanReturn)), lives(g))
		}
		againstRandom(w, r, name)
		heldOut(w, r, name)
	}
	evaluations(w, r.Evaluations)
	shipped(w, r)
	masks(w, r)
	ownNumbers(w, r, "at the end")
	recap(w, r.Findings)
	say(w, "The run is saved in %s", strong.Render(shell.Printable(r.Run)))
	nextSteps(w, next)
}

func againstRandom(w io.Writer, r report.Result, group string) {
	g := r.Groups[group].AgainstRandom
	if g == nil {
		return
	}
	say(w, "%s %s games against a random player, since in a zero-sum game the returns show no progress:",
		label(r, group, "Played"), humanize.Comma(g.Matches))
	games(w, g)
}

// unsaved says how much of a run that ended between two updates is kept.
func unsaved(w io.Writer, r report.Result) {
	switch {
	case r.SavedSteps == nil:
	case *r.SavedSteps == 0:
		say(w, "That was before the first update, so nothing was learned, and a resume begins at step 0.")
	default:
		say(w, "It is saved as it was at its last update, so a resume goes on from step %s.", humanize.Comma(*r.SavedSteps))
	}
}

// lives counts a group's lives, which it calls episodes only if each is one.
func lives(g report.Group) string {
	if g.ManyLives {
		return english.Plural(int(g.Episodes), "life", "lives")
	}
	return plural(g.Episodes, "episode")
}

// shipped says how the policy to ship differs from the newest one taking its best actions.
func shipped(w io.Writer, r report.Result) {
	if r.Shipped == nil {
		return
	}
	if r.Shipped.Steps < *cmp.Or(r.SavedSteps, &r.Steps) {
		say(w, "The policy to ship is an earlier one, of step %s, which scored clearly better than the newest.",
			strong.Render(humanize.Comma(r.Shipped.Steps)))
	}
	if r.Shipped.Draws {
		say(w, "The policy to ship draws its actions, which scored clearly better than taking the best ones.")
	}
}

// masks says which policies were trained with an action mask.
func masks(w io.Writer, r report.Result) {
	var masked []string
	for _, name := range slices.Sorted(maps.Keys(r.Groups)) {
		if r.Groups[name].Masked {
			masked = append(masked, shell.Printable(name))
		}
	}
	if masked == nil {
		return
	}
	whose := ""
	if len(r.Groups) > 1 {
		whose = " for " + english.WordSeries(masked, "and")
	}
	say(w, "Training used the world's action mask%s, so the policy needs that mask wherever it runs.", whose)
	say(w, "  To train a Python world without it: --set python.mask=none")
}

func evaluations(w io.Writer, e *report.Evaluations) {
	if e == nil {
		return
	}
	line := fmt.Sprintf("Evaluated %s at step %s", strong.Render(number(e.MeanReturn)), humanize.Comma(e.Steps))
	if e.Reached {
		line += ", which reaches the target"
	}
	if e.BestReturn > e.MeanReturn {
		line += fmt.Sprintf(". The best was %s, at step %s", number(e.BestReturn), humanize.Comma(e.BestSteps))
	}
	say(w, "%s.", line)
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
func World(w io.Writer, r report.Result) {
	if r.Environment != "" {
		say(w, "The world is %s", shell.Printable(r.Environment))
	}
}

// Evaluated sums up an evaluation.
func Evaluated(w io.Writer, r report.Result) {
	for _, name := range slices.Sorted(maps.Keys(r.Groups)) {
		g := r.Groups[name]
		if g.MeanReturn == nil {
			say(w, "%s unknown: no life has ended.", label(r, name, "Mean return"))
			continue
		}
		over := lives(g)
		if r.Episodes > 0 && (g.ManyLives || g.Episodes > r.Episodes) {
			over = english.Plural(int(g.Episodes), "life", "lives") + " in " + plural(r.Episodes, "episode")
		}
		say(w, "%s %s over %s (deviation %s, from %s to %s), %s steps long on average.",
			label(r, name, "Mean return"), strong.Render(number(*g.MeanReturn)), over,
			number(*g.StdReturn), number(*g.MinReturn), number(*g.MaxReturn), number(*g.MeanLength))
		games(w, g.Games)
		if g.Cut > 0 {
			say(w, "  %s of them stalled or reached the step limit, and count as they stood. To change that: --set max_episode_steps=N", humanize.Comma(g.Cut))
		}
	}
	ownNumbers(w, r, "on average")
	recap(w, r.Findings)
	video(w, r)
}

func video(w io.Writer, r report.Result) {
	v := r.Video
	if v == nil {
		return
	}
	what := fmt.Sprintf("the first %d episodes", v.Episodes)
	if v.Episodes == 1 {
		what = "the first episode"
	}
	if v.Cut {
		what += ", cut short,"
	}
	say(w, "A video of %s is in %s (%s).", what, strong.Render(shell.Printable(v.File)), span(v.Seconds))
}

func games(w io.Writer, g *report.Games) {
	if g == nil {
		return
	}
	who := "Won"
	if g.Wins+g.Draws+g.Losses != g.Matches {
		who = "In " + english.Plural(int(g.Matches), "match", "matches") + ", its agents won"
	}
	say(w, "  %s %s, drew %s, lost %s: a win rate of %s (95%% interval %s to %s).",
		who, humanize.Comma(g.Wins), humanize.Comma(g.Draws), humanize.Comma(g.Losses),
		strong.Render(percent(g.WinRate)), percent(g.WinRateInterval[0]), percent(g.WinRateInterval[1]))
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// ownNumbers shows what the world measured and counted.
func ownNumbers(w io.Writer, r report.Result, when string) {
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
func label(r report.Result, group, what string) string {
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
