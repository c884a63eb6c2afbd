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

// Recording gives what shows a recording's progress, in a line every few seconds.
func Recording(w io.Writer) func(results.Progress) {
	shown := time.Now()
	return func(p results.Progress) {
		if time.Since(shown) >= 5*time.Second {
			say(w, "Recorded %s so far. Ctrl-C keeps them, and stops.", plural(p.Steps, "step"))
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
		say(w, "Nothing was recorded.")
		return
	}
	count := r.Recorded.Episodes
	all := results.Group{Episodes: count, ManyLives: count > 1 && count != r.Episodes}
	say(w, "Recorded %s, of %s in all, to %s", lives(all), plural(r.Recorded.Steps, "step"), strong.Render(shell.Printable(path)))
	if len(r.Withheld) > 0 {
		say(w, "So that it can be passed on, it leaves out %s.", shell.Printable(english.WordSeries(r.Withheld, "and")))
	}
	say(w, "  Learn from it: %s", accent.Render(shell.Printable(next)))
}

func heldOut(w io.Writer, r results.Result, group string) {
	score := r.Groups[group].HeldOut
	if score == nil {
		return
	}
	line := fmt.Sprintf("%s %s steps:", label(r, group, "On the held-out"), humanize.Comma(score.Steps))
	if score.Agreement != nil {
		line += " it makes " + strong.Render(percent(*score.Agreement)) + " of the recorded choices;"
	}
	if score.Error != nil {
		line += " its continuous actions are off by " + strong.Render(number(*score.Error)) + ", on a scale of -1 to 1;"
	}
	say(w, "%s its loss is %s.", line, number(score.Loss))
}
