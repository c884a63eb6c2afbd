package terminal

import (
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// Recording returns a function that prints a recording's progress, at most once every five seconds.
func Recording(w io.Writer) func(results.Progress) {
	shown := time.Now()
	return func(p results.Progress) {
		if time.Since(shown) >= 5*time.Second {
			printLine(w, "Recorded %s so far. Ctrl-C saves them and stops.", plural(p.Steps, "step"))
			shown = time.Now()
		}
	}
}

// Recorded sums up a recording.
func Recorded(w io.Writer, r results.Result, path, next string) {
	if r.Status == results.Finished {
		Evaluated(w, r)
	}
	if r.Recorded == nil || r.Recorded.Episodes == 0 {
		printLine(w, "Nothing was recorded.")
		return
	}
	count := r.Recorded.Episodes
	all := results.Group{Episodes: count, ManyLives: count > 1 && count != r.Episodes}
	printLine(w, "Recorded %s, of %s in all, to %s",
		countLives(all), plural(r.Recorded.Steps, "step"), bold.Render(shell.Printable(path)))
	if len(r.Withheld) > 0 {
		printLine(w, "To be safe to share, it leaves out %s.",
			shell.Printable(english.WordSeries(r.Withheld, "and")))
	}
	printLine(w, "  Learn from it: %s", accent.Render(shell.Printable(next)))
}

func heldOut(w io.Writer, r results.Result, group string) {
	score := r.Groups[group].HeldOut
	if score == nil {
		return
	}
	line := fmt.Sprintf("%s %s steps:", withGroup(r, group, "On the held-out"), humanize.Comma(score.Steps))
	if score.Agreement != nil {
		line += " it makes " + bold.Render(percent(*score.Agreement)) + " of the recorded choices;"
	}
	if score.Error != nil {
		line += " its continuous actions are off by " + bold.Render(number(*score.Error)) +
			", on a scale of -1 to 1;"
	}
	printLine(w, "%s its loss is %s.", line, number(score.Loss))
}
