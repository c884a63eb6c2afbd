// Package bao is a mancala for two players on four rows of twelve pits. Its rules are those of
// Tchadji in its M'pale form, and not of Bao la Kiswahili, which has four rows of eight.
//
// Some moves never end, and some games go round for ever. The world proves both, with no limit
// on steps, scores them as draws, and counts them as endless_moves and endless_games.
package bao

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// Definition is the game. It pays 1 for a win, 0 for a draw and -1 for a loss, and offers the
// opponents greedy and search.
var Definition = env.Definition{
	Name:      "bao",
	Summary:   "A 4x12 mancala for two. A win pays 1 and a loss -1.",
	New:       func(env.Options) (env.Env, error) { return &game{}, nil },
	Opponents: map[string]env.Opponent{"greedy": greedy, "search": search},
	Tuned: map[string]string{
		"dqn": `steps = 3_000_000
			worlds = 64
			learning_rate = 5e-4
			dqn = {batch = 256, buffer = 1_000_000, learn_every = 64, sync_every = 10_000, epsilon_share = 0.2}`,
		"ppo": `steps = 1_000_000
			opponent = "self"`,
	},
}

// maxSeen is the largest count that an observation tells apart.
const maxSeen = 11

// seats are the players' names, by slot. South moves first.
var seats = [2]string{"south", "north"}

type outcome uint8

const (
	playing outcome = iota
	won             // by the player who moved last
	endlessMove
	endlessGame
)

// table is the part of a game's state that has a fixed size.
type table struct {
	Position     position
	Plies        int64
	LastPit      uint8
	LastCaptured uint8
	Outcome      outcome
}

type game struct {
	table
	// earlier holds, for each seat, the positions that it has moved from since the last
	// capture. Seeds never come back, so none before that can recur.
	earlier [2][]position
}

func (*game) Spec() env.Spec {
	return env.Spec{MaxAgents: 1, Groups: []env.Group{{
		Name:        env.DefaultGroup,
		Observation: []env.Field{env.Categories("pits", maxSeen+1, 2*pits)},
		Action:      []env.Head{env.Discrete("pit", pits)},
	}}}
}

func (g *game) Reset(_ uint64, f *env.Frame) error {
	g.table = table{Position: opening()}
	g.forget()
	for _, name := range seats {
		f.Join(name, env.DefaultGroup)
	}
	g.observe(f.Ask(g.mover()))
	return nil
}

func (g *game) Step(f *env.Frame) error {
	mover := g.mover()
	pit := int(f.Action(mover)[0])
	if !g.Position.Own.moves().has(pit) {
		return fmt.Errorf("bao: %s may not play pit %d; its pits hold %v", seats[mover], pit, g.Position.Own)
	}
	g.play(pit)
	switch g.Outcome {
	case playing:
		g.observe(f.Ask(g.mover()))
		return nil
	case won:
		f.Reward(mover, 1)
		f.Reward(1-mover, -1)
	case endlessMove:
		f.Count("endless_moves")
	case endlessGame:
		f.Count("endless_games")
	}
	f.Over(env.Terminated)
	return nil
}

func (g *game) mover() int { return int(g.Plies & 1) }

func (g *game) play(pit int) {
	next, captured, endless := g.Position.after(pit)
	g.earlier[g.mover()] = append(g.earlier[g.mover()], g.Position)
	if captured > 0 {
		g.forget()
	}
	g.table = table{Position: next, Plies: g.Plies + 1, LastPit: uint8(pit), LastCaptured: uint8(captured)}
	switch {
	case endless:
		g.Outcome = endlessMove
	case next.Own.moves() == 0:
		g.Outcome = won
	case slices.Contains(g.earlier[g.mover()], next):
		g.Outcome = endlessGame
	}
}

func (g *game) forget() {
	for seat := range g.earlier {
		g.earlier[seat] = g.earlier[seat][:0]
	}
}

func (g *game) observe(obs []float32, legal []bool) {
	moves := g.Position.Own.moves()
	for pit := range pits {
		obs[pit] = float32(min(g.Position.Own[pit], maxSeen))
		obs[pits+pit] = float32(min(g.Position.Other[pit], maxSeen))
		legal[pit] = moves.has(pit)
	}
}
