package rollout

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
)

// In a world of arenas, the host says how each match went. A round then only decides the seats and the opponent, so it
// can be shorter. A match that spans two rounds counts for the second.
const arenaRoundSteps = 200

// sideOf is the side of an agent that is being born.
func (w *world) sideOf(a *env.Agent, team string) int {
	if w.Arenas != nil {
		return w.Arenas.Sides[a.Slot]
	}
	return w.side(a.Name, a.Group, team)
}

// checkArenas refuses an opponent in a world whose second side has not appeared in a whole round.
func (w *world) checkArenas() error {
	if w.Arenas == nil || w.Arenas.TwoSided || !w.worker.Opposed || w.Step < arenaRoundSteps {
		return nil
	}
	return finding.Refuse(fmt.Sprintf("an opponent needs two sides, but the game has had only one in %d steps", w.Step),
		"In Unity, give each side's agents a Team Id of their own, in their Behavior Parameters.")
}

// followArenas is followMatch for a world of arenas.
func (w *world) followArenas() {
	m := &w.match
	w.players = slices.DeleteFunc(w.players, w.playsBothSides)
	for _, outcome := range w.Arenas.Outcomes {
		w.closeArena(outcome)
	}
	w.players = w.players[:0]
	if !w.running { // so that a tournament ends, even if no match does
		w.decided++
	}
	if w.inRounds() && w.roundIsOver() {
		w.beginMatch(m.Round.Number + 1)
	}
	m.Sides[0].bereaved, m.Sides[1].bereaved = false, false
}

// seating is a side that a controller has played.
type seating struct {
	controller *Controller
	side       int
}

// noteSeating is for a life that has just begun.
func (w *world) noteSeating(l *life) {
	if s := (seating{l.controller, l.Side}); w.Arenas != nil && !w.worker.Opposed && !slices.Contains(w.seatings, s) {
		w.seatings = append(w.seatings, s)
	}
}

// playsBothSides reports whether a player's controller is on another side too. It then neither wins nor loses, even if
// only one side's lives have just ended, or count.
func (w *world) playsBothSides(p player) bool {
	isOpposite := func(s seating) bool { return s.controller == p.controller && s.side != p.side }
	return slices.ContainsFunc(w.seatings, isOpposite)
}

// closeArena reports a match, given how it went for the first side. Its players are among those that have just ended.
func (w *world) closeArena(outcome host.Outcome) {
	c, round := w.worker, w.match.Round
	w.decided++
	if w.isVoid() {
		return
	}
	var m contest
	m.Sides[0].Team, m.Sides[1].Team = "first", "second"
	m.Sides[0].Outcomes.add(outcome, w.Step)
	if c.Scored {
		w.reportMatch(&m)
	}
	if c.Opposed && (c.Scored || c.Rival != nil) {
		w.results = append(w.results, Result{
			Sides: [2]Match{m.result(0, w.Step), m.result(1, w.Step)}, Seed: w.seedOf(round), Rival: round.Rival,
		})
	}
}
