package bao

import (
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

const southsView = `  Opponent (north): 13 on the board, 46 captured

    11   10    9    8    7    6    5    4    3    2    1    0
  ┌────┬────┬────┬────┬────┬────┬────┬────┬────┬────┬────┬────┐
  │  · │  · │  · │  · │  · │  · │  · │  · │  · │  · │ 12 │  · │ ←
  ├────┼────┼────┼────┼────┼────┼────┼────┼────┼────┼────┼────┤
  │  1 │  · │  · │  · │  · │  · │  · │  · │  · │  · │  · │  · │ →
  ╘════╧════╧════╧════╧════╧════╧════╧════╧════╧════╧════╧════╛
    23   22   21   20   19   18   17   16   15   14   13   12
  ╒════╤════╤════╤════╤════╤════╤════╤════╤════╤════╤════╤════╕
  │  · │  · │  · │  · │  · │  · │  · │  · │  · │  · │  · │  1 │ ←
  ├────┼────┼────┼────┼────┼────┼────┼────┼────┼────┼────┼────┤
  │  · │  · │  · │  · │  · │  · │  · │  · │  · │  · │  · │  1 │ →
  └────┴────┴────┴────┴────┴────┴────┴────┴────┴────┴────┴────┘
     0    1    2    3    4    5    6    7    8    9   10   11

  You (south): 2 on the board, 35 captured
  You played pit 10 and captured 5.
`

func TestShow(t *testing.T) {
	m := newMatch(t)
	m.Position = position{ring{10: 2}, ring{23: 3, 0: 2, 1: 12, 12: 1}}
	m.move(10)
	var board env.Playable = m.game
	if got := board.Show(0); got != southsView {
		t.Errorf("south sees:\n%s", got)
	}
	lastMove := "Your opponent played pit " + board.MoveName(10)
	for _, want := range []string{"You (north): 13", lastMove, "│  · │ 12 │  · │"} {
		if got := board.Show(1); !strings.Contains(got, want) {
			t.Errorf("no %q in what north sees:\n%s", want, got)
		}
	}
}
