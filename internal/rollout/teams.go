package rollout

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// tally is what one step pays a team.
type tally struct {
	paid    float64 // to the team as one
	own     float64 // to its members, together
	members int
}

// share is what a member learns from, on top of its own reward.
func (t tally) share(spirit float64) float64 { return t.paid + spirit*t.own/float64(t.members) }

func (c *Collector) declareTeams(spec env.Spec) {
	c.declared = slices.Clone(spec.Teams)
	for _, team := range c.Teams {
		if !slices.Contains(c.declared, team) {
			c.declared = append(c.declared, team)
		}
	}
}

// sidedBy reports whether a team decides its members' side. A world's only team does not.
func (c *Collector) sidedBy(team string) bool { return team != "" && len(c.declared) != 1 }

// otherTeam names the one that a team plays against.
func (c *Collector) otherTeam(team string) string {
	if i := slices.IndexFunc(c.declared, func(other string) bool { return other != team }); i >= 0 {
		return c.declared[i]
	}
	return "not " + team
}

// teamOf is the team that the world gives an agent, or else the settings.
func (w *world) teamOf(a *env.Agent) string {
	c, team := w.worker, a.Team
	for i := 0; team == "" && i < len(c.Teams); i++ {
		if c.InTeam(c.Teams[i], a.Name) {
			team = c.Teams[i]
		}
	}
	return team
}

func (c *worker) noteMember(team string) {
	if team != "" {
		c.joined[""] = true
	}
	if slices.Contains(c.Teams, team) {
		c.joined[team] = true
	}
}

// payTeams credits what the last call paid to teams, and shares out what it paid to their members.
// It comes before the call's endings and births, so each name gets each reward once.
func (w *world) payTeams(agents []*env.Agent) {
	spirit, tallies := w.worker.TeamSpirit, w.worker.tallies
	if spirit == 0 && len(w.Driver.TeamRewards()) == 0 {
		return
	}
	clear(tallies)
	add := func(team string, more tally) {
		if t := tallies[team]; team != "" {
			tallies[team] = tally{t.paid + more.paid, t.own + more.own, t.members + more.members}
		}
	}
	for i := range w.lives {
		if l := &w.lives[i]; l.sound() {
			add(l.Team, tally{members: 1})
		}
	}
	for _, d := range w.departed {
		if d.Held {
			add(d.Team, tally{members: 1})
		}
	}
	for _, p := range w.Driver.TeamRewards() {
		add(p.To, tally{paid: p.Reward})
		w.checkTeamName(p.To, agents)
	}
	if spirit > 0 {
		w.poolRewards(agents, func(team string, reward float64) { add(team, tally{own: reward}) })
	}
	for i := range w.lives {
		if l := &w.lives[i]; l.sound() && l.Team != "" {
			l.Reward += tallies[l.Team].share(spirit)
			l.Return += tallies[l.Team].paid
			w.match.pay(l.Round, l.Side, tallies[l.Team].paid)
		}
	}
	for _, d := range w.departed {
		if d.Held && d.Team != "" {
			w.credit(d, tallies[d.Team].paid, tallies[d.Team].share(spirit))
		}
	}
	if w.worker.Opposed {
		w.owe(tallies)
	}
}

func (l *life) sound() bool { return l.controller != nil && !l.Spoiled }

// poolRewards gives each member's own reward to the pool, and takes the part that is shared from what it learns.
func (w *world) poolRewards(agents []*env.Agent, pool func(team string, reward float64)) {
	spirit := w.worker.TeamSpirit
	fromDeparted := func(name string, reward float64) {
		if d := w.byName[name]; d != nil && d.Held && d.Team != "" && guard.UsableReward(reward) {
			pool(d.Team, reward)
			w.credit(d, 0, -spirit*reward)
		}
	}
	for _, a := range agents {
		if a.Slot >= len(w.lives) || w.lives[a.Slot].controller == nil {
			if a.Asked {
				fromDeparted(a.Name, a.Early) // which carryOn will credit
			}
		} else if l := &w.lives[a.Slot]; l.sound() && l.Team != "" && guard.UsableReward(a.Reward) {
			pool(l.Team, a.Reward)
			l.Reward -= spirit * a.Reward
		}
	}
	for _, p := range w.Driver.LateRewards() {
		fromDeparted(p.To, p.Reward)
	}
}

// checkTeamName warns of a reward for a team that is not known to exist.
func (w *world) checkTeamName(team string, agents []*env.Agent) {
	known := w.worker.tallies[team].members > 0 || slices.Contains(w.worker.declared, team) ||
		slices.ContainsFunc(agents, func(a *env.Agent) bool { return a.Team == team }) ||
		slices.ContainsFunc(w.departed, func(d *departure) bool { return d.Team == team })
	if !known {
		w.worker.Log.Add(guard.NoSuchTeam(w.Place(""), team))
	}
}

// earlierLife closes the account of the name that has just been born. If the new life goes on with that one's match,
// as a member of its team, it is returned instead, for carryOn.
func (w *world) earlierLife(l *life) *departure {
	if w.worker.Endless && !w.refereed && l.Team != "" && w.held > 0 && !w.hasMates(l) {
		w.forgetTeam(l.Team)
	}
	d := w.byName[l.Name]
	if d != nil && (d.Team == "" || d.Team != l.Team || !d.Held || w.refereed && d.Round != l.Round) {
		w.forgetDeparture(d)
		return nil
	}
	return d
}

func (w *world) hasMates(l *life) bool {
	for i := range w.lives {
		if mate := &w.lives[i]; mate != l && mate.controller != nil && mate.Team == l.Team {
			return true
		}
	}
	return false
}

// forgetTeam is for an endless world that gives no verdicts. There, a team begins a new match when it has had
// no living member.
func (w *world) forgetTeam(team string) {
	for i := len(w.departed) - 1; i >= 0; i-- {
		if w.departed[i].Team == team {
			w.forgetDeparted(i, i+1)
		}
	}
}

// carryOn joins a member's earlier life to its new one. The earlier gets what the name was paid before the birth,
// and bootstraps from the new life's first observation. Otherwise dying would escape all that befalls the team
// later, good or bad. A recording keeps the ending that the world gave.
func (w *world) carryOn(d *departure, l *life, early float64) {
	w.credit(d, early, early)
	learnsOn := l.Stretch != nil && l.controller == d.controller && !l.controller.Verbatim
	if s := d.Stretch; learnsOn && s != nil && s.Ending == env.Terminated {
		s.BootstrapFrom(d.Shape, l.Stretch)
		d.Epilogue.Reborn = true
	}
	w.forgetDeparture(d)
}

// noteEmptyTeams warns of the settings for teams that have reached no agent.
func (c *Collector) noteEmptyTeams() {
	if !slices.ContainsFunc(c.workers, func(w *worker) bool { return w.births.Load() > 0 }) {
		return
	}
	joined := func(team string) bool {
		return slices.ContainsFunc(c.workers, func(w *worker) bool { return w.joined[team] })
	}
	for _, team := range c.Teams {
		if !joined(team) {
			c.Log.Add(guard.EmptyTeam(team))
		}
	}
	if c.TeamSpirit > 0 && len(c.Teams) == 0 && !joined("") {
		c.Log.Add(guard.NoTeams())
	}
}
