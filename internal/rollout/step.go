package rollout

import (
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// receive takes in the result of the world's last reset or step. Every check of its data is made here.
func (w *world) receive() error {
	w.called = false
	w.GivenUp = w.GivenUp[:0]
	w.answers++
	if w.Fault != nil {
		w.fail(w.Fault)
		return w.handleFaults()
	}
	if err := w.checkArenas(); err != nil {
		return err
	}
	agents, over := w.Driver.Finish()
	w.recordAnswer(agents)
	if over != env.Running {
		w.longest = max(w.longest, w.Step)
		w.endedLate = w.endedLate || w.Step >= endlessStepsAtLast
	}
	cut := over == env.Running && (w.stalled(agents) || w.overran())
	var endedByWorld map[int]bool
	if cut {
		endedByWorld = map[int]bool{}
		for _, a := range agents {
			if a.Ending != env.Running {
				endedByWorld[a.Slot] = true
			}
		}
		w.Driver.Cut()
		agents, over = w.Driver.Finish()
	}
	if fault := w.checkWhole(agents); fault != nil {
		w.fail(fault)
		return w.handleFaults()
	}
	w.watchCarry(agents, over)
	w.running, w.asked = over == env.Running, w.asked[:0]
	w.payLate()
	w.payTeams(agents)
	w.updateRoster(agents)
	for _, a := range agents {
		for a.Slot >= len(w.lives) {
			w.lives = append(w.lives, life{})
		}
		l := &w.lives[a.Slot]
		if l.controller != nil {
			w.addReward(a, l)
			if l.controller.ExternalActions && !l.Spoiled {
				w.takeExternalAction(a, l)
			}
			if a.Ending != env.Running {
				w.end(a, l, cut && !endedByWorld[a.Slot])
			}
		}
	}
	w.followMatch(cut)
	for _, a := range agents { // after every ending, since a birth may follow any of them
		if a.Asked {
			if err := w.ask(a, &w.lives[a.Slot]); err != nil {
				return err
			}
		}
	}
	w.roster.dismiss(agents)
	w.reviewDeparted()
	if limit := w.worker.maxAgents; limit > 0 && len(w.asked) > limit {
		w.fail(guard.TooManyAgents(w.Place(""), len(w.asked), limit))
	}
	w.watchAlike()
	w.counted = append(w.counted, w.Driver.Counted()...)
	w.takeMeasures()
	if w.tainted || w.broken {
		return w.handleFaults()
	}
	return nil
}

// checkWhole finds a fault in what belongs to no one agent.
func (w *world) checkWhole(agents []*env.Agent) *finding.Finding {
	for _, p := range w.Driver.TeamRewards() {
		if !guard.UsableReward(p.Reward) {
			return guard.TeamReward(w.Place(""), p.To, p.Reward)
		}
	}
	return w.checkState(agents)
}

// hostFault takes the fault that the host has found in an agent's data, if there is one.
func (w *world) hostFault(slot int) *finding.Finding {
	if len(w.Spoiled) == 0 || len(w.Spoiled[slot]) == 0 { // the first test saves a map look-up on most steps
		return nil
	}
	faults := w.Spoiled[slot]
	w.Spoiled[slot] = faults[1:]
	return faults[0]
}

func (w *world) addReward(a *env.Agent, l *life) {
	switch fault := w.hostFault(a.Slot); {
	case l.Spoiled:
	case fault != nil:
		w.spoil(a, l, pendingFault{Finding: fault})
	case !guard.UsableReward(a.Reward) || !guard.UsableReward(l.Reward+a.Reward):
		w.spoil(a, l, pendingFault{Finding: w.scene(a, l).Reward(l.Reward + a.Reward)})
	default:
		l.Reward += a.Reward
		l.Return += a.Reward
		w.match.pay(l.Round, l.Side, a.Reward)
	}
}

func (w *world) ask(a *env.Agent, l *life) error {
	if l.sound() && l.Round != w.match.Round && w.worker.Opposed {
		w.handOver(a, l)
	}
	if l.controller != nil {
		l.Round = w.match.Round
		w.look(a, l)
		return nil
	}
	if err := w.beginLife(a, l); err != nil {
		return err
	}
	if fault := w.hostFault(a.Slot); fault != nil {
		w.spoil(a, l, pendingFault{Finding: fault})
	}
	earlier := w.earlierLife(l)
	if earlier == nil {
		w.addEarlyReward(a, l)
	}
	w.look(a, l)
	if earlier != nil {
		w.carryOn(earlier, l, a.Early)
	}
	return nil
}

// look takes in the observation of an agent that has been asked.
func (w *world) look(a *env.Agent, l *life) {
	if !l.Spoiled {
		w.checkPrivileged(a, l, a.Obs)
	}
	s, obs := l.controller.Schema, w.seen(l, a.Obs)
	if !l.Spoiled {
		if fault := w.check(a, l, obs); fault != nil {
			w.spoil(a, l, pendingFault{Finding: fault, obs: obs})
		} else {
			w.watchCameras(l, obs)
		}
	}
	if l.Spoiled {
		// With no legal action to send, the world cannot be stepped. A game is told of the agent instead.
		hasAction := s.Neutral(a.Action, a.Legal)
		if !hasAction && !w.worker.Hosts.Live {
			w.broken = true
		}
		return
	}
	l.Repeating = w.repeats(a, l, obs)
	if !l.Repeating || l.controller.Verbatim {
		schema.PackMask(l.Mask, a.Legal)
		l.closeTransition()
		w.observe(l, obs)
		w.observeCentral(a.Slot, l, a.Obs)
	}
	w.asked = append(w.asked, a)
}

func (w *world) end(a *env.Agent, l *life, cut bool) {
	lastReward := l.Reward
	if !l.Spoiled && a.Ending == env.Truncated {
		w.checkPrivileged(a, l, a.Final)
	}
	if !l.Spoiled {
		w.conclude(a, l)
	}
	d := w.newDeparture(l, lastReward, cut)
	if !l.Spoiled {
		if l.Stretch != nil {
			l.Stretch.Ending = a.Ending
		}
		if w.worker.Endless && !cut {
			w.longest = max(w.longest, w.Step-l.Born)
		}
		w.match.noteEnd(l, w.Outcomes[a.Slot], w.Step)
		if w.worker.Scored && (d.Counted || w.inRounds()) && l.Round == w.match.Round {
			w.addPlayer(d, w.Outcomes[a.Slot])
		}
		w.inARow = 0
	}
	l.controller, l.Stretch = nil, nil
	w.depart(d, a.Asked)
}

// conclude closes a life's last transition, if its ending allows.
func (w *world) conclude(a *env.Agent, l *life) {
	s, seen := l.controller.Schema, w.seen(l, a.Final)
	final := w.numbers(l, seen)
	switch a.Ending {
	case env.Terminated:
		if i := s.Unusable(final); i >= 0 && !guard.Finite(float64(final[i])) {
			w.worker.Log.Add(w.scene(a, l).LastObservation(final, i))
		}
		l.closeTransition()
	case env.Truncated:
		if fault := w.unusableImage(a, l, seen); fault != nil {
			w.spoil(a, l, pendingFault{Finding: fault, obs: seen})
			return
		}
		if i := s.Unusable(final); i >= 0 {
			w.spoil(a, l, pendingFault{Finding: w.scene(a, l).Observation(final, i), obs: seen})
			return
		}
		schema.PackMask(l.Mask, a.FinalLegal)
		if s.EmptyChoice(a.FinalLegal) >= 0 {
			for i := range l.Mask { // worlds often clear the mask at the end; the state still has a value
				l.Mask[i] = ^uint32(0)
			}
		}
		l.closeTransition()
		l.Repeating = false
		w.observe(l, seen)
		w.observeCentral(a.Slot, l, a.Final)
	case env.Dropped, env.Running:
	}
}
