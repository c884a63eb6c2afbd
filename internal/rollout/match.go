package rollout

import (
	"cmp"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// Match is how one match went for one controller, or one side.
// In an endless world that is not played in rounds, it is the lives that ended on one step.
type Match struct {
	// Wins, Draws and Losses count the controller's agents, by what the world said. If it said nothing, they drew.
	Wins, Draws, Losses int64
	// Told means that the world said who won.
	Told bool
	// Shared means that the agents had one result between them, as a team has.
	Shared bool
	// Sided means that they played one side against another. Lead is then this side's returns less the other's,
	// and Total is both together.
	Sided       bool
	Lead, Total float64
}

// Margin is 1 if a side won, -1 if it lost, and 0 for a draw. It goes by returns unless the world tells who wins.
func (m Match) Margin(worldTells bool) int {
	if worldTells {
		return cmp.Compare(m.Wins, m.Losses)
	}
	return cmp.Compare(m.Lead, 0)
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

// addPlayer enters a life that has ended in the match under way.
func (w *world) addPlayer(d *departure, outcome host.Outcome) {
	w.players = append(w.players, player{
		Life: d.Life, name: d.Name, team: d.Team, group: d.Group, side: d.Side,
		controller: d.controller, outcome: outcome, step: w.Step,
	})
	if !w.worker.Endless { // where it may outlast the match
		d.player = len(w.players)
	}
}

// addUnplayed enters the agents that the last call ended before they had acted.
func (w *world) addUnplayed(cut bool) {
	for a := range w.Driver.Unplayed {
		if early := w.takeEarly(a); guard.UsableReward(early) && w.worker.counts(w.births-1) {
			w.players = append(w.players, player{
				Life: Life{Return: early, Cut: cut}, name: a.Name, team: w.teamOf(a), group: a.Group,
				outcome: w.Outcomes[a.Slot], step: w.Step, unplayed: true,
			})
		}
	}
}

// addSurvivors enters the lives that outlast a round.
func (w *world) addSurvivors() {
	for i := 0; i < len(w.lives) && w.worker.Scored; i++ {
		if l := &w.lives[i]; l.sound() && l.Round == w.match.Round {
			w.players = append(w.players, player{
				name: l.Name, team: l.Team, group: l.Group, side: l.Side, controller: l.controller, step: w.Step,
			})
		}
	}
}

// closeStep reports the lives that have just ended as a match of their own.
func (w *world) closeStep() {
	if len(w.players) > 0 && !w.isVoid() {
		var m contest
		w.seatUnplayed()
		for _, p := range w.players {
			m.enter(p)
		}
		w.reportMatch(&m)
	}
	w.players = w.players[:0]
}

// seatUnplayed finds controllers for the players of a game who never got to act, and reports a life for those who
// have no other. A game has an opponent, or is zero-sum. Anyone else who ends before acting, such as a car
// that joins on the last step, is left out.
func (w *world) seatUnplayed() {
	c := w.worker
	if !c.Scored { // only their sides matter
		for i, p := range w.players {
			w.players[i].side = w.side(p.name, p.group, p.team)
		}
		return
	}
	if c.Opposed && !c.Endless && len(w.players) > 0 {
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
	controller, err := w.worker.PolicyMapping(w.birth(p.name, p.group, p.team, p.side, w.match.Round))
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
func (w *world) reportMatch(m *contest) {
	for i, p := range w.players {
		if m.Verdict.Given && p.team != "" {
			w.players[i].outcome, w.players[i].step = outcomeOf(m.Verdict, p.team), w.Step
		}
	}
	var controllers []*Controller
	for _, p := range w.players {
		if slices.Contains(controllers, p.controller) {
			continue
		}
		controllers = append(controllers, p.controller)
		isOpposite := func(q player) bool { return q.controller == p.controller && q.side != p.side }
		var result Match // a policy that plays both teams neither wins nor loses
		switch {
		case w.worker.Opposed || m.twoTeams() && !slices.ContainsFunc(w.players, isOpposite):
			result = m.result(p.side, w.Step)
		case !m.twoTeams():
			result = roleResult(w.players, p.controller)
		}
		w.matches = append(w.matches, doneMatch{result, p.controller})
	}
}

// roleResult is how a match went for agents that may be one team, several, or each on its own.
func roleResult(players []player, controller *Controller) Match {
	latest := map[string]player{}
	var last outcomes
	for _, p := range players {
		if p.controller != controller {
			continue
		}
		last.add(p.outcome, p.step)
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
		oneByOne = oneByOne || p.step < last.Step
	}
	if oneByOne || !last.told() {
		each.Shared = !oneByOne
		return each
	}
	shared := max(last.Wins, last.Draws, last.Losses) == last.Wins+last.Draws+last.Losses
	return Match{Wins: last.Wins, Draws: last.Draws, Losses: last.Losses, Told: true, Shared: shared}
}

// Played is the number of whole episodes that have been scored. An endless world has none.
func (c *Collector) Played() (episodes int64) {
	for _, w := range c.worlds {
		episodes += w.played
	}
	return episodes
}
