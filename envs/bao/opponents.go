package bao

import (
	"errors"

	"github.com/surefoot-rl/surefoot/env"
)

const (
	// searchPlies counts the move being chosen.
	searchPlies = 4
	// winning is worth more than any lead in seeds.
	winning   = 1000
	unbounded = 2 * winning
)

// greedy takes the largest capture.
func greedy(turn env.Turn) error {
	return choose(turn, func(p position, pit, _ int) int {
		_, captured, _ := p.after(pit)
		return captured
	})
}

// search takes the move that leads to the best lead in seeds, a few plies on.
func search(turn env.Turn) error {
	return choose(turn, func(p position, pit, best int) int {
		return alphaBeta(p, pit, searchPlies, best, unbounded)
	})
}

// choose plays the move with the highest score, which need only be exact when it is above the
// best so far. Trying the moves in a random order breaks ties evenly.
func choose(turn env.Turn, score func(p position, pit, best int) int) error {
	g, ok := turn.World.(*game)
	if !ok {
		return errors.New("bao's opponents play only in the built-in bao")
	}
	order := make([]int, 0, pits)
	for moves := g.Position.Own.moves(); moves != 0; {
		order = append(order, moves.pop())
	}
	turn.Rand.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	best := -unbounded
	for _, pit := range order {
		if s := score(g.Position, pit, best); s > best {
			best = s
			turn.Action[0] = float32(pit)
		}
	}
	return nil
}

// alphaBeta is the value of a move to the player who makes it. It is exact between
// floor and ceiling. Repeated positions are not looked for.
func alphaBeta(p position, pit, plies, floor, ceiling int) int {
	next, _, endless := p.after(pit)
	if endless {
		return 0
	}
	replies := next.Own.moves()
	if replies == 0 {
		return winning + plies // sooner is better
	}
	if plies == 1 {
		return next.Other.seeds() - next.Own.seeds()
	}
	for replies != 0 && ceiling > floor {
		ceiling = min(ceiling, -alphaBeta(next, replies.pop(), plies-1, -ceiling, -floor))
	}
	return ceiling
}
