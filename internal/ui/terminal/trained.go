package terminal

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// Trained sums up a run, and lists what to type next, each with its purpose.
func Trained(w io.Writer, r results.Result, isPython bool, next []NextStep) {
	opening := map[results.Status]string{
		results.Finished:    "Finished",
		results.Interrupted: "Interrupted after",
		results.Stopped:     "Stopped by the fault after",
	}
	World(w, r)
	line := bold.Render(fmt.Sprintf("%s %s steps", opening[r.Status], humanize.Comma(r.Steps)))
	if r.Steps > 0 {
		line += fmt.Sprintf(" in %s (%s a second)", duration(r.Seconds), humanize.Comma(int64(r.StepsPerSecond)))
	}
	printLine(w, "%s.", line)
	unsaved(w, r)
	for _, name := range slices.Sorted(maps.Keys(r.Groups)) {
		if g := r.Groups[name]; g.MeanReturn != nil {
			printLine(w, "%s %s, after %s.",
				withGroup(r, name, "Recent mean return"), bold.Render(number(*g.MeanReturn)), countLives(g))
		}
		againstRandom(w, r, name)
		heldOut(w, r, name)
		if _, explored := r.Groups[name].Metrics["exploration"]; explored {
			printLine(w, "%s more for part of the run, to find rare rewards. The returns are the world's own.",
				withGroup(r, name, "It explored"))
		}
	}
	selfPlay(w, r.SelfPlay)
	parameters(w, r, "Parameters at the end")
	if r.TooShort {
		printLine(w, "The return has not clearly risen yet. The run is too short to tell whether it will.")
	}
	evaluations(w, r.Evaluations)
	shipped(w, r)
	masks(w, r, isPython)
	if r.ActsOnGPU {
		printLine(w, "It acted on %s, as well as learning there.", shell.Printable(r.GPU))
	}
	if r.OverlapSaving > 0 {
		printLine(w, "The worlds waited for each update. --set overlap=true could save about %.0f%% of the time.",
			100*r.OverlapSaving)
	}
	customMetrics(w, r, "at the end")
	countFindings(w, r.Findings)
	printLine(w, "The run is saved in %s", bold.Render(shell.Printable(r.Run)))
	nextSteps(w, next)
}

func againstRandom(w io.Writer, r results.Result, group string) {
	g := r.Groups[group].AgainstRandom
	if g == nil {
		return
	}
	printLine(w, "%s %s games against a random player, since returns show no progress in a zero-sum game:",
		withGroup(r, group, "Played"), humanize.Comma(g.Matches))
	games(w, g)
}

func selfPlay(w io.Writer, s *results.SelfPlay) {
	if s != nil && s.Rating != nil {
		printLine(w, "The learner's Elo rating is %s, from %s against its past selves. It began at 0.",
			bold.Render(ratingText(*s.Rating)), english.Plural(int(s.Matches), "match", "matches"))
	}
}

// unsaved says how much of a run that ended between two updates is kept.
func unsaved(w io.Writer, r results.Result) {
	switch {
	case r.SavedSteps == nil:
	case *r.SavedSteps == 0:
		printLine(w, "That was before the first update, so nothing was learned. A resume begins at step 0.")
	default:
		printLine(w, "It is saved as it was at its last update, so a resume goes on from step %s.",
			humanize.Comma(*r.SavedSteps))
	}
}

// countLives gives a group's number of lives. It calls them episodes if each episode had only one.
func countLives(g results.Group) string {
	if g.ManyLives {
		return english.Plural(int(g.Episodes), "life", "lives")
	}
	return plural(g.Episodes, "episode")
}

// shipped says how the policy to ship differs from the newest one taking its best actions.
func shipped(w io.Writer, r results.Result) {
	if r.Shipped == nil {
		return
	}
	if r.Shipped.Steps < *cmp.Or(r.SavedSteps, &r.Steps) {
		printLine(w, "The run's policy is an earlier one, from step %s. It scored clearly better than the newest.",
			bold.Render(humanize.Comma(r.Shipped.Steps)))
	}
	if r.Shipped.Draws {
		printLine(w, "The run's policy samples its actions. That scored clearly better than taking the best ones.")
	}
}

// masks says which policies were trained with an action mask.
func masks(w io.Writer, r results.Result, isPython bool) {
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
	printLine(w, "Training used the world's action mask%s, so the policy needs that mask wherever it runs.", whose)
	if isPython {
		printLine(w, "  To train without it: --set python.mask=none")
	}
}

func evaluations(w io.Writer, e *results.Evaluations) {
	if e == nil {
		return
	}
	line := fmt.Sprintf("The last evaluation scored %s at step %s",
		bold.Render(number(e.MeanReturn)), humanize.Comma(e.Steps))
	if e.Reached {
		line += ", which reaches the target"
	}
	if e.BestReturn > e.MeanReturn {
		line += fmt.Sprintf(". The best was %s, at step %s", number(e.BestReturn), humanize.Comma(e.BestSteps))
	}
	printLine(w, "%s.", line)
}
