package terminal

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// Evaluated sums up an evaluation.
func Evaluated(w io.Writer, r results.Result) {
	for _, name := range slices.Sorted(maps.Keys(r.Groups)) {
		g := r.Groups[name]
		if g.MeanReturn == nil {
			printLine(w, "%s unknown: no life has ended.", withGroup(r, name, "Mean return"))
			continue
		}
		mean := *g.MeanReturn
		if math.Abs(mean) < 1e-9**g.StdReturn { // what rounding leaves of a zero sum
			mean = 0
		}
		over := countLives(g)
		if r.Episodes > 0 && (g.ManyLives || g.Episodes > r.Episodes) {
			over = english.Plural(int(g.Episodes), "life", "lives") + " in " + plural(r.Episodes, "episode")
		}
		printLine(w, "%s %s over %s (standard deviation %s, from %s to %s), %s steps long on average.",
			withGroup(r, name, "Mean return"), bold.Render(number(mean)), over,
			number(*g.StdReturn), number(*g.MinReturn), number(*g.MaxReturn), number(*g.MeanLength))
		games(w, g.Games)
		if g.Cut > 0 {
			printLine(w, "  %s of them stalled or reached the step limit, and count with the reward that they had.",
				humanize.Comma(g.Cut))
			printLine(w, "  To change the limit: --set max_episode_steps=N")
		}
	}
	opponent(w, r.Opponent)
	parameters(w, r, "Played with the parameters")
	customMetrics(w, r, "on average")
	countFindings(w, r.Findings)
	video(w, r)
}

// BelowTraining follows [Evaluated] if a group scored far more in training.
func BelowTraining(w io.Writer, r results.Result, group string, trained float64, next NextStep) {
	printLine(w, "%s was %s in training, where it drew its actions. An agent that takes only its best can get stuck.",
		withGroup(r, group, "The mean return"), number(trained))
	nextSteps(w, []NextStep{next})
	printLine(w, "  If that is better, export it with --noise 1 too.")
}

func opponent(w io.Writer, name string) {
	switch name {
	case "":
	case "self":
		printLine(w, "The opponent was a copy of the policy that varies its moves, which says little of its strength.")
		printLine(w, "  To play another: --set opponent=random")
	default:
		printLine(w, "The opponent was %s", shell.Printable(name))
	}
}

func video(w io.Writer, r results.Result) {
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
	printLine(w, "A video of %s is in %s (%s).", what, bold.Render(shell.Printable(v.File)), duration(v.Seconds))
}

func games(w io.Writer, g *results.Games) {
	if g == nil {
		return
	}
	who := "Won"
	if g.Wins+g.Draws+g.Losses != g.Matches {
		who = "In " + english.Plural(int(g.Matches), "match", "matches") + ", its agents won"
	}
	printLine(w, "  %s %s, drew %s, lost %s: a win rate of %s (95%% interval %s to %s).",
		who, humanize.Comma(g.Wins), humanize.Comma(g.Draws), humanize.Comma(g.Losses),
		bold.Render(percent(g.WinRate)), percent(g.WinRateInterval[0]), percent(g.WinRateInterval[1]))
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
