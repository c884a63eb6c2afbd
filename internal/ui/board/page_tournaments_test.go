//go:build !race

package board_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// The tournament in testdata was stored by version 1 of the format, and must open in every later release.
func showsATournament(p page) {
	stored, err := os.ReadFile(filepath.Join("testdata", "v1-tournament", rundir.TournamentFile))
	p.must(err)
	p.write("torn/"+rundir.TournamentFile, string(stored[:100]))
	p.write("cup/"+rundir.TournamentFile, strings.ReplaceAll(string(stored), `"greedy"`, fmt.Sprintf("%q", markup)))

	p.open("tournament=cup") // with no run beside it
	table, err := rundir.ReadTournament(filepath.Join(p.dir, "cup"))
	p.must(err)
	var names []string
	for _, player := range table.Players {
		names = append(names, player.Name)
	}
	p.reads(".ranking .player", strings.Join(names, "|"))
	p.reads(".level", "hard|medium|easy")
	p.shows(".pairs code", markup)
	first := table.Pairs[0]
	p.shows(".pairs tbody tr:first-child td", fmt.Sprintf("|%.0f%%|", 100*first.WinRate))
	p.shows(".pairs tbody tr:nth-child(2) td", fmt.Sprintf("%.0f%%||", 100*first.Reversed().WinRate))
	p.until(`!window.struck && document.images.length === 1`)

	p.train("a", "bao", surefoot.Settings{"steps": 6000, "worlds": 4, "ppo.batch": 1000, "ppo.epochs": 1, "net.hidden": 8})
	p.open("view=curves")
	p.shows(".main h3", "Elo rating")
	p.shows("#summary dt", "Elo rating")
	p.open("view=tournaments&tournament=torn")
	p.shows("#view", "is damaged")
}
