package health

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// resets looks, in the lengths of lives, for a clock or a score that only a new world starts from 0.
// Once that has run out, either every life ends at once, or none ends again. A policy cannot do either so
// suddenly, and without one exception.
type resets struct {
	Instant instantEnds `json:"instant"`
	Missed  missedEnds  `json:"missed"`
	// Steps counts those since the worlds were made.
	Steps int64 `json:"steps"`
	// Paused means that the worlds are no longer new, and have been changed on purpose.
	Paused bool `json:"paused,omitempty"`
	// Found is the evidence, and FoundAfter the steps that it took.
	Found      string `json:"found,omitempty"`
	FoundAfter int64  `json:"found_after,omitempty"`
}

// afresh is for worlds that have been made again. What was found stands until they have had time to show it again.
func (r *resets) afresh() { *r = resets{Found: r.Found, FoundAfter: r.FoundAfter} }

func (r *resets) add(batch []*trajectory.Segment) {
	if r.Paused {
		return
	}
	for _, s := range batch {
		r.Steps += int64(s.Len())
		r.Instant.add(s)
		r.Missed.addEnding(s)
	}
	for _, s := range batch {
		r.Missed.addOverrun(s)
	}
	instant, missed := r.Instant.found(), r.Missed.found()
	switch {
	case !instant && !missed && r.Steps > 4*r.FoundAfter:
		r.Found = ""
	case r.Found != "":
	case instant:
		r.Found = fmt.Sprintf("A new world's lives last about %s steps. Then all at once, every life there ends "+
			"on its first step.", mean(r.Instant.Longer))
		r.FoundAfter = r.Steps
	case missed:
		r.Found = fmt.Sprintf("In each world, the first episode terminated after exactly %s steps, and no later one has.",
			mean(r.Missed.Lengths))
		r.FoundAfter = r.Steps
	}
}

func (e evidence) incompleteReset() []string {
	if e.Resets.Found == "" || e.loggedByOthers(guard.ResetIncomplete) {
		return nil
	}
	return []string{
		fmt.Sprintf("reset leaves behind something that ends group %s's lives", e.Controller.Name),
		e.Resets.Found,
		guard.ResetAdvice,
	}
}

// instantEnds follows worlds in which lives come to last one step.
type instantEnds struct {
	RuledOut bool         `json:"ruled_out"`
	Worlds   []worldLives `json:"worlds,omitempty"`
	// Longer has the lengths of the other lives, and Streak counts the instant ones since the last of those.
	Longer tally `json:"longer"`
	Streak int64 `json:"streak"`
}

type worldLives struct {
	HadLonger  bool `json:"had_longer,omitempty"`
	HadInstant bool `json:"had_instant,omitempty"`
	// FirstInstant is the birth of the first life that lasted one step.
	FirstInstant int64 `json:"first_instant,omitempty"`
}

func (n *instantEnds) add(s *trajectory.Segment) {
	if n.RuledOut || s.Ending == env.Dropped {
		return
	}
	world, birth := trajectory.SplitLifeID(s.Life)
	for world >= len(n.Worlds) {
		n.Worlds = append(n.Worlds, worldLives{})
	}
	w, length := &n.Worlds[world], s.Age+int64(s.Len())
	switch {
	case s.Ending == env.Running || length > 1:
		w.HadLonger = true
		n.RuledOut = w.HadInstant && birth > w.FirstInstant
		if s.Ending != env.Running {
			n.Longer.Add(float64(length))
			n.Streak = 0
		}
	case length == 1:
		if !w.HadInstant {
			w.HadInstant, w.FirstInstant = true, birth
		}
		n.RuledOut = !w.HadLonger
		n.Streak++
	}
	if n.RuledOut {
		n.Worlds = nil
	}
}

func (n *instantEnds) found() bool {
	const enough = 50
	return !n.RuledOut && n.Streak >= enough && n.Longer.Count > 0
}

// missedEnds follows worlds in which only the first lives terminate, all at one age.
type missedEnds struct {
	// Lengths are those of the lives that terminated, and LastEnded is the latest birth among them.
	Lengths   tally `json:"lengths"`
	LastEnded int64 `json:"last_ended"`
	// Overruns counts the lives that have lasted twice as long, and FirstOverrun is the earliest birth among them.
	Overruns     float64 `json:"overruns"`
	FirstOverrun int64   `json:"first_overrun"`
}

func (m *missedEnds) addEnding(s *trajectory.Segment) {
	if s.Ending == env.Terminated {
		_, birth := trajectory.SplitLifeID(s.Life)
		m.Lengths.Add(float64(s.Age + int64(s.Len())))
		m.LastEnded = max(m.LastEnded, birth)
	}
}

func (m *missedEnds) addOverrun(s *trajectory.Segment) {
	limit := 2 * int64(m.Lengths.Mean())
	if m.Lengths.Count == 0 || s.Age+int64(s.Len()) <= limit {
		return
	}
	if _, birth := trajectory.SplitLifeID(s.Life); m.Overruns == 0 || birth < m.FirstOverrun {
		m.FirstOverrun = birth
	}
	if s.Age <= limit || m.Overruns == 0 {
		m.Overruns++
	}
}

func (m *missedEnds) found() bool {
	const enough = 4
	return m.Lengths.Count >= enough && m.Overruns >= m.Lengths.Count && m.LastEnded < m.FirstOverrun &&
		m.Lengths.constant()
}
