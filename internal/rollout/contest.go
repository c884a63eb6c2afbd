package rollout

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// A match is an episode. An endless world that has sides is played in rounds instead, each of which is a match.
// If the world calls Win or Tie, that ends a round. If it never has, a round ends when one side has nobody left,
// or else after roundSteps steps, or roundLives times the longest life.
const roundSteps, roundLives = 1000, 4

// Result is how a match between two sides went.
type Result struct {
	Sides [2]Match
	// Seed and Rival are those of its births.
	Seed  seeds.Seed
	Rival int64
	// Steps are the world's. Digest is the same for matches in which the world said the same.
	Steps  int64
	Digest uint32
}

// round is what decides who acts for a life, besides the life itself. Checkpoints store its fields by name.
type round struct {
	Number int64 // within the episode
	Rival  int64
}

// contest is the match under way. Checkpoints store its fields by name.
type contest struct {
	Round   round
	Began   int64 // the world's step
	Digest  uint32
	Verdict env.Verdict
	// Sides ends with everyone who is on neither of the first two.
	Sides [3]side
	// Owed is what their teams have been paid, by the names of the agents that have joined and have yet to act.
	Owed map[string]float64
}

type side struct {
	Team string // of its latest member
	// Return sums what its members have been paid in the match, and Size the magnitudes.
	Return, Size float64
	Outcomes     outcomes
	bereaved     bool // a member has ended on this step
}

func (s *side) pay(reward float64) {
	s.Return += reward
	s.Size += math.Abs(reward)
}

// pay counts a reward for a life, unless that is left over from an earlier round.
func (m *contest) pay(r round, side int, reward float64) {
	if r == m.Round {
		m.Sides[side].pay(reward)
	}
}

func (m *contest) noteEnd(l *life, outcome host.Outcome, step int64) {
	if l.Round == m.Round {
		m.Sides[l.Side].Outcomes.add(outcome, step)
		m.Sides[l.Side].bereaved = true
	}
}

// enter counts a player whose rewards have not been counted as they came.
func (m *contest) enter(p player) {
	s := &m.Sides[p.side]
	s.pay(p.Return)
	s.Outcomes.add(p.outcome, p.step)
	if p.team != "" {
		s.Team = p.team
	}
}

// twoTeams reports whether the sides are two teams, with nobody else.
func (m *contest) twoTeams() bool {
	first, second := m.Sides[0].Team, m.Sides[1].Team
	return first != "" && second != "" && first != second && m.Sides[2] == side{}
}

// result is how it has gone for a side, by a step. The latest outcome that the world gave decides,
// whichever side it was for.
func (m *contest) result(place int, step int64) Match {
	var own, other outcomes
	var r Match
	size := 0.0
	for i, s := range m.Sides {
		if m.Verdict.Given && s.Team != "" {
			s.Outcomes = outcomes{}
			s.Outcomes.add(outcomeOf(m.Verdict, s.Team), step)
		}
		r.Total += s.Return
		size += s.Size
		if i == place {
			own = s.Outcomes
			r.Lead += s.Return
		} else {
			other.merge(s.Outcomes)
			r.Lead -= s.Return
		}
	}
	if math.Abs(r.Lead) <= 1e-12*size { // equal rewards that came in another order
		r.Lead = 0
	}
	if other.told() && (!own.told() || other.Step > own.Step) {
		own = outcomes{Wins: other.Losses, Draws: other.Draws}
		if other.Wins > 0 {
			own = outcomes{Losses: 1}
		}
	}
	r.Told, r.Shared, r.Sided = own.told(), true, true
	switch {
	case own.Wins > 0:
		r.Wins = 1
	case own.Losses > 0:
		r.Losses = 1
	default:
		r.Draws = 1
	}
	return r
}

func outcomeOf(v env.Verdict, team string) host.Outcome {
	switch v.Winner {
	case "":
		return host.Drew
	case team:
		return host.Won
	}
	return host.Lost
}

// outcomes is what the world said of some players, on the latest step on which it said who won.
type outcomes struct{ Step, Wins, Draws, Losses int64 }

func (s *outcomes) told() bool { return s.Wins+s.Draws+s.Losses > 0 }

func (s *outcomes) add(outcome host.Outcome, step int64) {
	switch outcome {
	case host.Won:
		s.merge(outcomes{Step: step, Wins: 1})
	case host.Lost:
		s.merge(outcomes{Step: step, Losses: 1})
	case host.Drew:
		s.merge(outcomes{Step: step, Draws: 1})
	case host.Unknown:
	}
}

func (s *outcomes) merge(more outcomes) {
	if more.Step > s.Step {
		*s = more
	} else if more.Step == s.Step {
		*s = outcomes{s.Step, s.Wins + more.Wins, s.Draws + more.Draws, s.Losses + more.Losses}
	}
}

// seedOf is the seed of one of the episode's rounds.
func (w *world) seedOf(r round) seeds.Seed {
	if r.Number == 0 {
		return seeds.Seed(w.Seed)
	}
	return seeds.Seed(w.Seed).Named("round").Numbered(uint64(r.Number))
}

// beginMatch begins an episode's first round, or a later one.
func (w *world) beginMatch(number int64) {
	next := contest{Round: round{Number: number}, Began: w.Step}
	if rival := w.worker.Rival; rival != nil {
		next.Round.Rival = rival(w.seedOf(next.Round))
	}
	if number > 0 {
		next.Sides[0].Team, next.Sides[1].Team = w.match.Sides[0].Team, w.match.Sides[1].Team
	}
	w.match, w.players = next, w.players[:0]
}

// inRounds reports whether the world is endless, and is played in rounds.
func (w *world) inRounds() bool {
	c := w.worker
	if w.Arenas != nil {
		return c.Rounds || c.Opposed
	}
	return c.Endless && (c.Rounds || w.refereed || len(c.declared) > 1 || w.match.twoTeams())
}

// followMatch comes between a call's endings and its births, and closes the match if the call ended it.
func (w *world) followMatch(cut bool) {
	c, m := w.worker, &w.match
	m.Digest = 31*m.Digest + w.digest
	if w.Arenas != nil {
		w.followArenas()
		return
	}
	if v := w.Driver.Verdict(); v.Given {
		m.Verdict = v
		if c.Endless && !w.refereed { // its earlier rounds were no matches
			w.refereed, w.decided = true, 0
		}
	}
	if c.Scored || c.Rival != nil && !w.running {
		w.addUnplayed(cut)
	}
	switch {
	case !c.Endless && !w.running:
		w.closeMatch()
		w.played++
	case w.roundIsOver():
		w.addSurvivors()
		w.closeMatch()
		w.decided++
		w.beginMatch(m.Round.Number + 1)
	case c.Endless && c.Scored && !w.inRounds():
		w.closeStep()
	}
	m.Sides[0].bereaved, m.Sides[1].bereaved = false, false
}

func (w *world) roundIsOver() bool {
	m, wipedOut := &w.match, false
	if !w.inRounds() { // it may be endless all the same
		return w.worker.Rounds && w.Step-m.Began >= endlessAfter(w.longest)
	}
	for i := range 2 {
		isMember := func(l life) bool { return l.controller != nil && l.Side == i }
		wipedOut = wipedOut || m.Sides[i].bereaved && !w.refereed && !slices.ContainsFunc(w.lives, isMember)
	}
	least := int64(roundSteps)
	if w.Arenas != nil {
		least = arenaRoundSteps
	}
	tooLong := !w.refereed && w.Step-m.Began >= max(least, roundLives*w.longest)
	return !w.running || m.Verdict.Given || wipedOut || tooLong
}

// isVoid reports whether a fault has left the match with no result.
func (w *world) isVoid() bool { return w.broken || len(w.faults) > 0 && w.worker.Opposed }

// closeMatch reports the match, if anyone is waiting for it.
func (w *world) closeMatch() {
	c, m := w.worker, &w.match
	if w.isVoid() || !c.Scored && c.Rival == nil {
		return
	}
	w.seatUnplayed()
	for _, p := range w.players {
		if p.unplayed {
			m.enter(p)
		}
	}
	if c.Scored {
		w.reportMatch(m)
	}
	if c.Opposed {
		w.results = append(w.results, Result{
			Sides: [2]Match{m.result(0, w.Step), m.result(1, w.Step)},
			Seed:  w.seedOf(m.Round), Rival: m.Round.Rival,
			Steps: w.Step - m.Began, Digest: m.Digest,
		})
	}
}

// handOver ends a life that is left over from an earlier round, as a time limit would. The agent goes on in a new one,
// so that each side of a round has one player throughout.
func (w *world) handOver(a *env.Agent, l *life) {
	final, longest := *a, w.longest
	final.Ending, final.Final, final.FinalLegal = env.Truncated, a.Obs, a.Legal
	w.end(&final, l, false)
	w.longest = longest // the world did not end it
}

// owe notes what a team has just been paid, for its members that have yet to act.
func (w *world) owe(tallies map[string]tally) {
	for a := range w.Driver.Unacted {
		away := w.byName[a.Name]
		if paid := tallies[w.teamOf(a)].paid; paid != 0 && (away == nil || !away.Held) {
			if w.match.Owed == nil {
				w.match.Owed = map[string]float64{}
			}
			w.match.Owed[a.Name] += paid
		}
	}
}

// takeEarly is all that an agent and its team have been paid while it had yet to act.
func (w *world) takeEarly(a *env.Agent) float64 {
	owed := w.match.Owed[a.Name]
	delete(w.match.Owed, a.Name)
	return a.Early + owed
}

// addEarlyReward counts what a new life has been paid already. That is part of a game's score, but is not learned from.
func (w *world) addEarlyReward(a *env.Agent, l *life) {
	if !w.worker.Opposed || l.Spoiled {
		return
	}
	early := w.takeEarly(a)
	if w.worker.Scored {
		l.Return = early
	}
	if guard.UsableReward(early) {
		w.match.pay(l.Round, l.Side, early)
	} else if w.worker.Scored {
		w.spoil(a, l, pendingFault{Finding: w.scene(a, l).Reward(early)})
	}
}

func (c *Collector) refereed() bool {
	return slices.ContainsFunc(c.worlds, func(w *world) bool { return w.refereed })
}

// Results lists the matches against an opponent that the last flush took, in the order of the worlds.
// It needs Options.Scored or Options.Rival.
func (c *Collector) Results() []Result { return c.results }

// Rivals lists those that are playing a match, or have a life that is left over from one.
func (c *Collector) Rivals() (rivals []int64) {
	add := func(r round) {
		if !slices.Contains(rivals, r.Rival) {
			rivals = append(rivals, r.Rival)
		}
	}
	for _, w := range c.worlds {
		if w.running || w.Pending {
			add(w.match.Round)
		}
		for i := range w.lives {
			if w.lives[i].controller != nil {
				add(w.lives[i].Round)
			}
		}
		for _, d := range w.departed {
			add(d.Round)
		}
	}
	return rivals
}
