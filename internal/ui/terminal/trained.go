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
func Trained(w io.Writer, r results.Result, next [][2]string) {
	opening := map[results.Status]string{results.Finished: "Finished", results.Interrupted: "Interrupted after", results.Stopped: "Stopped by the fault after"}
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

func againstRandom(w io.Writer, r results.Result, group string) {
	g := r.Groups[group].AgainstRandom
	if g == nil {
		return
	}
	say(w, "%s %s games against a random player, since in a zero-sum game the returns show no progress:",
		label(r, group, "Played"), humanize.Comma(g.Matches))
	games(w, g)
}

// unsaved says how much of a run that ended between two updates is kept.
func unsaved(w io.Writer, r results.Result) {
	switch {
	case r.SavedSteps == nil:
	case *r.SavedSteps == 0:
		say(w, "That was before the first update, so nothing was learned, and a resume begins at step 0.")
	default:
		say(w, "It is saved as it was at its last update, so a resume goes on from step %s.", humanize.Comma(*r.SavedSteps))
	}
}

// lives counts a group's lives, which it calls episodes only if each is one.
func lives(g results.Group) string {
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
		say(w, "The policy to ship is an earlier one, of step %s, which scored clearly better than the newest.",
			strong.Render(humanize.Comma(r.Shipped.Steps)))
	}
	if r.Shipped.Draws {
		say(w, "The policy to ship draws its actions, which scored clearly better than taking the best ones.")
	}
}

// masks says which policies were trained with an action mask.
func masks(w io.Writer, r results.Result) {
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

func evaluations(w io.Writer, e *results.Evaluations) {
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
