package terminal

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// maxColumns is the most players whose win rates against one another are shown.
const maxColumns = 16

// TournamentView shows how far a tournament has got.
type TournamentView struct {
	screen
	lineAt time.Time
}

// NewTournamentView makes a view that shows nothing until its first update.
func NewTournamentView(out io.Writer) *TournamentView {
	return &TournamentView{screen: newScreen(out), lineAt: time.Now().Add(firstLineAfter - plainLineEvery)}
}

// Update takes a progress whose steps are games.
func (v *TournamentView) Update(p results.Progress) {
	left := p.Seconds * float64(p.Total-p.Steps) / float64(max(p.Steps, 1))
	parts := []string{humanize.Comma(p.Steps) + " of " + plural(p.Total, "game"), duration(left) + " left"}
	if v.terminal != nil {
		width, _ := v.size()
		v.redraw([]string{progressBar(width, shareDone(p)), joinWithDots(parts)}, width)
	} else if time.Since(v.lineAt) >= plainLineEvery {
		v.lineAt = time.Now()
		printLine(v.out, "%s", strings.Join(parts, "  "))
	}
}

// Close takes the view off the screen.
func (v *TournamentView) Close() { v.erase() }

// Tournament shows a tournament's table, and lists what to type next.
func Tournament(w io.Writer, r results.Result, next []NextStep) {
	t := r.Tournament
	rows := [][]string{{"", "Player", "Rating", "95% interval", "Won", "Drew", ""}}
	for i, p := range t.Players {
		rows = append(rows, []string{
			strconv.Itoa(i + 1), oneLine(p.Name, 200), ratingText(p.Rating),
			ratingText(p.RatingInterval[0]) + " to " + ratingText(p.RatingInterval[1]),
			percent(p.WinRate), percent(float64(p.Draws) / float64(max(p.Matches, 1))), accent.Render(p.Level),
		})
	}
	printTable(w, columns(rows, "rlrrrrl"))
	if len(t.Players) <= maxColumns {
		printLine(w, "\nThe percentage of games that each row's player won against each column's:")
		printTable(w, winRates(t))
	} else {
		printLine(w, "\nThe board and --json have each pair's win rate.")
	}
	printLine(w, "")
	describeGames(w, r)
	countFindings(w, r.Findings)
	if r.Run != "" {
		printLine(w, "The table is saved in %s, for the board.", bold.Render(shell.Printable(r.Run)))
	}
	nextSteps(w, next)
}

func ratingText(rating float64) string { return strconv.FormatFloat(rating, 'f', 0, 64) }

func printTable(w io.Writer, lines []string) {
	printLine(w, "\n%s\n%s", bold.Render(lines[0]), strings.Join(lines[1:], "\n"))
}

func winRates(t *results.Tournament) []string {
	rates := map[[2]string]string{}
	for _, p := range t.Pairs {
		rates[[2]string{p.Player, p.Opponent}] = fmt.Sprintf("%3.0f", 100*p.WinRate)
		rates[[2]string{p.Opponent, p.Player}] = fmt.Sprintf("%3.0f", 100*p.Reversed().WinRate)
	}
	rows := [][]string{{""}}
	for i, p := range t.Players {
		rows[0] = append(rows[0], strconv.Itoa(i+1))
		row := []string{strconv.Itoa(i + 1)}
		for _, opponent := range t.Players {
			row = append(row, rates[[2]string{p.Name, opponent.Name}])
		}
		rows = append(rows, row)
	}
	return columns(rows, strings.Repeat("r", len(rows)))
}

func describeGames(w io.Writer, r results.Result) {
	t := r.Tournament
	if all := len(t.Players) * (len(t.Players) - 1) / 2; len(t.Pairs) < all {
		printLine(w, "%s", warningStyle.Render(fmt.Sprintf("It ended after %d of its %d pairs.", len(t.Pairs), all)))
	}
	printLine(w, "Played %s in %s: %s for each pair, half from each seat. The first seat won %s, and the second %s.",
		plural(t.FirstSeat.Matches, "game"), duration(r.Seconds), humanize.Comma(t.Games),
		percent(t.FirstSeat.WinRate), percent(t.FirstSeat.Reversed().WinRate))
	if t.Opening > 0 {
		printLine(w, "Each game began with %s at random, so that the games differ.", plural(t.Opening, "step"))
	}
}
