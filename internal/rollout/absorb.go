package rollout

import (
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// absorb takes in what the world said in its last call. Every check of its data is made here.
func (w *world) absorb() error {
	w.called, w.GivenUp, w.answers = false, w.GivenUp[:0], w.answers+1
	if w.Fault != nil {
		w.fail(w.Fault)
		return w.settle()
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
	w.running, w.asked = over == env.Running, w.asked[:0]
	for _, a := range agents {
		for a.Slot >= len(w.lives) {
			w.lives = append(w.lives, life{})
		}
		l := &w.lives[a.Slot]
		if l.role != nil {
			w.pay(a, l)
			if l.role.Watches && !l.Spoiled {
				w.watch(a, l)
			}
			if a.Ending != env.Running {
				w.end(a, l, cut && !endedByWorld[a.Slot])
			}
		}
		if a.Asked {
			if err := w.ask(a, l); err != nil {
				return err
			}
		}
	}
	if most := w.worker.maxAgents; most > 0 && len(w.asked) > most {
		w.fail(guard.Crowded(w.Place(""), len(w.asked), most))
	}
	w.watchAlike()
	if w.worker.Scored {
		w.followMatch(cut)
	}
	w.counted = append(w.counted, w.Driver.Counted()...)
	w.takeMeasures()
	if w.tainted || w.broken {
		return w.settle()
	}
	return nil
}

// hostFault takes the fault that the host has found in an agent's data, if there is one.
func (w *world) hostFault(slot int) *finding.Finding {
	if len(w.Spoiled) == 0 || len(w.Spoiled[slot]) == 0 { // the first spares a sound step the look-up
		return nil
	}
	faults := w.Spoiled[slot]
	w.Spoiled[slot] = faults[1:]
	return faults[0]
}

func (w *world) pay(a *env.Agent, l *life) {
	switch fault := w.hostFault(a.Slot); {
	case l.Spoiled:
	case fault != nil:
		w.spoil(a, l, trouble{Finding: fault})
	case !guard.UsableReward(a.Reward) || !guard.UsableReward(l.Reward+a.Reward):
		w.spoil(a, l, trouble{Finding: w.scene(a, l).Reward(l.Reward + a.Reward)})
	default:
		l.Reward, l.Return = l.Reward+a.Reward, l.Return+a.Reward
	}
}

func (w *world) ask(a *env.Agent, l *life) error {
	if l.role == nil {
		if err := w.bear(a, l); err != nil {
			return err
		}
		if fault := w.hostFault(a.Slot); fault != nil {
			w.spoil(a, l, trouble{Finding: fault})
		}
		w.payEarly(a, l)
	}
	s, obs := l.role.Schema, w.seen(l, a.Obs)
	if !l.Spoiled {
		if fault := w.check(a, l, obs); fault != nil {
			w.spoil(a, l, trouble{Finding: fault})
		}
	}
	if l.Spoiled {
		// With no legal action to send, the world cannot be stepped. A game is told of the agent instead.
		w.broken = !s.Neutral(a.Action, a.Legal) && !w.worker.Hosts.Live || w.broken
		return nil
	}
	schema.PackMask(l.Mask, a.Legal)
	l.closeTransition()
	l.observe(obs, l.Memory)
	w.asked = append(w.asked, a)
	return nil
}

// check finds what keeps an agent from acting on an observation, and warns of what is only odd.
func (w *world) check(a *env.Agent, l *life, obs []float32) *finding.Finding {
	s, usual := l.role.Schema, l.ranges.Usual(obs)
	if !usual || len(s.Classes)+len(s.Elements) > 0 {
		if i := s.Unusable(obs); i >= 0 {
			return w.scene(a, l).Observation(obs, i)
		}
	}
	if !usual {
		l.ranges.Review(obs, func() guard.Scene { return w.scene(a, l) }, w.worker.Log)
	}
	if choice := s.EmptyChoice(a.Legal); choice >= 0 {
		return w.scene(a, l).Mask(choice)
	}
	return nil
}

func (w *world) end(a *env.Agent, l *life, cut bool) {
	if !l.Spoiled {
		w.conclude(a, l)
	}
	if l.Spoiled {
		l.role = nil
		return
	}
	if l.Stretch != nil {
		l.Stretch.Ending = a.Ending
		w.stretches = append(w.stretches, doneStretch{l.Stretch, l.role})
	}
	if w.worker.Endless && !cut {
		w.longest = max(w.longest, w.Step-l.Born)
	}
	if w.worker.counts(l.Number) {
		w.report(a, l, cut)
	}
	l.role, l.Stretch, w.inARow = nil, nil, 0
}

func (w *world) report(a *env.Agent, l *life, cut bool) {
	ended := Life{Return: l.Return, Length: l.Length, Cut: cut, Later: l.Later}
	w.ended = append(w.ended, doneLife{ended, l.role})
	w.reported++
	if w.worker.Scored {
		w.players = append(w.players, player{
			Life: ended, name: l.Name, group: l.Group, side: l.Side, role: l.role, outcome: w.Outcomes[a.Slot], step: w.Step,
		})
	}
}

// conclude closes a life's last transition, if its ending allows.
func (w *world) conclude(a *env.Agent, l *life) {
	s, final := l.role.Schema, w.seen(l, a.Final)
	switch a.Ending {
	case env.Terminated:
		if i := s.Unusable(final); i >= 0 && final[i]-final[i] != 0 {
			w.worker.Log.Add(w.scene(a, l).LastObservation(final, i))
		}
		l.closeTransition()
	case env.Truncated:
		if i := s.Unusable(final); i >= 0 {
			w.spoil(a, l, trouble{Finding: w.scene(a, l).Observation(final, i)})
			return
		}
		schema.PackMask(l.Mask, a.FinalLegal)
		if s.EmptyChoice(a.FinalLegal) >= 0 {
			for i := range l.Mask { // worlds often clear the mask at the end; the state still has a value
				l.Mask[i] = ^uint32(0)
			}
		}
		l.closeTransition()
		l.observe(final, l.Memory)
	case env.Dropped, env.Running:
	}
}
