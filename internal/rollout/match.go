package rollout

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// Match is how one episode went for one controller.
// In an endless world, it is the lives that ended on one step.
type Match struct {
	// Wins, Draws and Losses count the controller's agents, by what the world said. If it said nothing, they drew.
	Wins, Draws, Losses int64
	// Told means that the world said who won.
	Told bool
	// Shared means that the agents had one result between them, as a team has.
	Shared bool
	// If there is an opponent, Lead is this side's returns less the other's, and Total is both together.
	Lead, Total float64
}

type doneMatch struct {
	Match
	controller *Controller
}

// player is a life that has ended in the match under way.
type player struct {
	Life
	name, team  string
	group, side int
	controller  *Controller // if it never acted, nil until seatUnplayed
	outcome     host.Outcome
	step        int64 // on which it ended
	unplayed    bool  // it ended before it had acted
}

// counts reports whether the life of a number is one of those to report.
func (c *Collector) counts(number int64) bool { return c.Lives == 0 || number < c.Lives }

// addEarlyReward adds to a new life's return what it has been paid already, if that is part of a game's score.
func (w *world) addEarlyReward(a *env.Agent, l *life) {
	if !w.worker.Scored || !w.worker.Opposed || l.Spoiled {
		return
	}
	l.Return = a.Early
	if !guard.UsableReward(a.Early) {
		w.spoil(a, l, pendingFault{Finding: w.scene(a, l).Reward(a.Early)})
	}
}

// addPlayer enters a life that has ended in the match under way.
func (w *world) addPlayer(d *departure, outcome host.Outcome) {
	w.players = append(w.players, player{
		Life: d.Life, name: d.Name, team: d.Team, group: d.Group, side: d.Side,
		controller: d.controller, outcome: outcome, step: w.Step,
	})
	if !w.worker.Endless { // where the match is over with this step
		d.player = len(w.players)
	}
}

// followMatch comes after a call has been taken in, and closes the match if the call ended it.
func (w *world) followMatch(cut bool) {
	for a := range w.Driver.Unplayed {
		if guard.UsableReward(a.Early) && w.worker.counts(w.births-1) {
			w.players = append(w.players, player{
				Life: Life{Return: a.Early, Cut: cut}, name: a.Name, team: w.teamOf(a), group: a.Group,
				outcome: w.Outcomes[a.Slot], step: w.Step, unplayed: true,
			})
		}
	}
	w.hearVerdict()
	if w.running && !w.worker.Endless {
		return
	}
	if !w.worker.Endless {
		w.played++
	}
	void := w.broken || w.tainted && w.worker.Opposed
	if !void && len(w.players) > 0 {
		w.seatUnplayed()
		w.applyVerdict()
		w.reportMatch()
	}
	w.verdict = env.Verdict{}
	w.players = w.players[:0]
}

// seatUnplayed finds controllers for the players of a game who never got to act, and reports a life for those who
// have no other. A game has an opponent, or is zero-sum. Anyone else who ends before acting, such as a car
// that joins on the last step, is left out.
func (w *world) seatUnplayed() {
	c := w.worker
	if c.Opposed && !c.Endless {
		w.addAbsentSide()
	}
	if !slices.ContainsFunc(w.players, func(p player) bool { return p.unplayed }) {
		return
	}
	byName := map[string]player{}
	var total, size float64
	for _, p := range w.players {
		total += p.Return
		size += math.Abs(p.Return)
		if byName[p.name].controller == nil {
			byName[p.name] = p
		}
	}
	isGame := c.Opposed || !c.Endless && size > 0 && math.Abs(total) <= 1e-6*size
	for i := range w.players {
		p := &w.players[i]
		if earlier := byName[p.name]; p.unplayed && earlier.controller != nil {
			p.controller, p.side = earlier.controller, earlier.side
		} else if p.unplayed && isGame {
			w.seat(p)
		}
	}
	w.players = slices.DeleteFunc(w.players, func(p player) bool { return p.controller == nil })
}

// seat gives a controller to a player who never acted. One who can have none, such as a third side, is left out.
func (w *world) seat(p *player) {
	p.side = w.side(p.name, p.group, p.team)
	controller, err := w.worker.PolicyMapping(w.birth(p.name, p.group, p.team, p.side))
	if err != nil {
		return
	}
	needed := p.Return != 0 || p.outcome != host.Unknown
	if w.worker.Opposed {
		needed = !slices.ContainsFunc(w.players, func(q player) bool {
			return q.controller == controller && !q.unplayed
		})
	}
	p.controller = controller
	if needed {
		w.ended = append(w.ended, doneLife{p.Life, controller, -1})
	}
}

// addAbsentSide stands in for a side of a game that the world ended without ever naming it.
func (w *world) addAbsentSide() {
	first, twoGroups := w.players[0], w.worker.twoGroups
	byTeam := w.worker.sidedBy(first.team)
	isOther := func(p player) bool {
		if byTeam {
			return p.team != first.team
		}
		return twoGroups && p.group != first.group || !twoGroups && p.name != first.name
	}
	if slices.ContainsFunc(w.players, isOther) {
		return
	}
	absent := player{name: "the other side", group: first.group, step: w.Step, unplayed: true}
	absent.Cut = first.Cut
	if byTeam {
		absent.team = w.worker.otherTeam(first.team)
	}
	if twoGroups {
		absent.group = 1 - min(first.group, 1)
	}
	w.players = append(w.players, absent)
}

// reportMatch reports the match to each controller that took part.
func (w *world) reportMatch() {
	var controllers []*Controller
	for _, p := range w.players {
		if slices.Contains(controllers, p.controller) {
			continue
		}
		controllers = append(controllers, p.controller)
		if w.worker.Opposed {
			w.matches = append(w.matches, doneMatch{sideResult(w.players, p.side), p.controller})
		} else {
			w.matches = append(w.matches, doneMatch{roleResult(w.players, p.controller), p.controller})
		}
	}
}

// sideResult is how a match went for one of two sides. The latest outcome that the world gave
// decides, whichever side it was for.
func sideResult(players []player, side int) Match {
	var ownTotal, otherTotal float64
	var own, other outcomes
	for _, p := range players {
		if p.side == side {
			ownTotal += p.Return
			own.add(p)
		} else {
			otherTotal += p.Return
			other.add(p)
		}
	}
	if other.told() && (!own.told() || other.step > own.step) {
		own = outcomes{wins: other.losses, draws: other.draws}
		if other.wins > 0 {
			own = outcomes{losses: 1}
		}
	}
	m := Match{Told: own.told(), Shared: true, Lead: ownTotal - otherTotal, Total: ownTotal + otherTotal}
	switch {
	case own.wins > 0:
		m.Wins = 1
	case own.losses > 0:
		m.Losses = 1
	default:
		m.Draws = 1
	}
	return m
}

// roleResult is how a match went for agents that may be one team, several, or each on its own.
func roleResult(players []player, controller *Controller) Match {
	latest := map[string]player{}
	var last outcomes
	for _, p := range players {
		if p.controller != controller {
			continue
		}
		last.add(p)
		if p.outcome != host.Unknown || latest[p.name].outcome == host.Unknown {
			latest[p.name] = p
		}
	}
	each, oneByOne := Match{Told: last.told()}, false
	for _, p := range latest {
		switch p.outcome {
		case host.Won:
			each.Wins++
		case host.Lost:
			each.Losses++
		case host.Drew, host.Unknown:
			each.Draws++
			continue
		}
		oneByOne = oneByOne || p.step < last.step
	}
	if oneByOne || !last.told() {
		each.Shared = !oneByOne
		return each
	}
	shared := max(last.wins, last.draws, last.losses) == last.wins+last.draws+last.losses
	return Match{Wins: last.wins, Draws: last.draws, Losses: last.losses, Told: true, Shared: shared}
}

// outcomes is what the world said of some players, on the latest step on which it said who won.
type outcomes struct{ step, wins, draws, losses int64 }

func (s *outcomes) told() bool { return s.wins+s.draws+s.losses > 0 }

// add takes the players in the order in which they ended.
func (s *outcomes) add(p player) {
	if p.outcome != host.Unknown && p.step > s.step {
		*s = outcomes{step: p.step}
	}
	switch p.outcome {
	case host.Won:
		s.wins++
	case host.Lost:
		s.losses++
	case host.Drew:
		s.draws++
	case host.Unknown:
	}
}

// Played is the number of whole episodes that have been scored. An endless world has none.
func (c *Collector) Played() (episodes int64) {
	for _, w := range c.worlds {
		episodes += w.played
	}
	return episodes
}
