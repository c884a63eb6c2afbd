package bao

import (
	"math/rand/v2"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

func TestEachOpponentBeatsTheOneBelow(t *testing.T) {
	for _, c := range []struct {
		name         string
		weaker       env.Opponent
		games, least int
	}{{"greedy", random, 1000, 975}, {"search", greedy, 200, 170}} {
		m, wins := newMatch(t), 0
		for game := range c.games {
			seat, players := game%2, []env.Opponent{c.weaker, c.weaker}
			players[seat] = Definition.Opponents[c.name]
			m.playOut(players...)
			if m.rewards[seat] == 1 {
				wins++
			}
		}
		t.Logf("%s won %d of %d", c.name, wins, c.games)
		if wins < c.least {
			t.Errorf("%s should win at least %d", c.name, c.least)
		}
	}
}

func TestGreedyBreaksTiesAtRandom(t *testing.T) {
	m := newMatch(t)
	m.Position = position{ring{0: 2, 10: 2, 14: 2, 18: 2}, ring{23: 3, 19: 1, 4: 2, 15: 2}}
	chosen := map[int]int{}
	for range 200 {
		chosen[m.choice(greedy)]++
	}
	if len(chosen) != 2 || chosen[10] < 70 || chosen[14] < 70 {
		t.Errorf("greedy chose %v; pits 10 and 14 each take the most", chosen)
	}
}

// minimax is worth without the pruning.
func minimax(p position, pit, plies int) int {
	next, _, endless := p.after(pit)
	replies := next.Own.moves()
	if endless || replies == 0 || plies == 1 {
		return alphaBeta(p, pit, plies, -unbounded, unbounded)
	}
	least := unbounded
	for replies != 0 {
		least = min(least, -minimax(next, replies.pop(), plies-1))
	}
	return least
}

func TestPruningLosesNoBestMove(t *testing.T) {
	m := newMatch(t)
	for _, p := range wander(rand.New(rand.NewPCG(5, 6))) {
		best := -unbounded
		for moves := p.Own.moves(); moves != 0; {
			best = max(best, minimax(p, moves.pop(), searchPlies))
		}
		m.Position = p
		if pit := m.choice(search); minimax(p, pit, searchPlies) != best {
			t.Fatalf("in %v, search chose pit %d, which is not worth the best, %d", p, pit, best)
		}
	}
}

func TestOpponentsRefuseAnotherWorld(t *testing.T) {
	for name, opponent := range Definition.Opponents {
		if opponent(env.Turn{}) == nil {
			t.Errorf("%s played without a board", name)
		}
	}
}
