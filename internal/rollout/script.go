package rollout

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// answerByScript gets the actions of a queue from its controller's script. A turn that fails costs
// its own world the episode.
func (c *worker) answerByScript(q *queue) error {
	for len(q.waiting) > 0 {
		failed, fault, err := c.askScript(q)
		if err != nil {
			return err
		}
		if fault == nil {
			break
		}
		c.failTurn(q.waiting[failed], fault)
		// The rest are asked again, since a process that died has lost their answers.
		q.waiting = slices.Delete(q.waiting, failed, failed+1)
	}
	for _, w := range q.waiting {
		if wrong := q.controller.Schema.Forbidden(w.agent.Action, w.agent.Legal); wrong != "" {
			c.failTurn(w, guard.OpponentIllegal(w.world.Place(w.agent.Name), q.controller.title(), wrong))
		} else if q.controller.Learns {
			w.life.keep(w.agent.Action)
			w.life.awaitingAction = q.controller.ExternalActions
		}
	}
	return nil
}

func (c *worker) failTurn(w waiter, fault *finding.Finding) {
	w.noteTurn()
	w.world.fail(fault)
	c.faulted = append(c.faulted, w.world)
}

func (w waiter) noteTurn() { w.world.log.Turn = &episodelog.Turn{Slot: w.agent.Slot, Seed: w.seed} }

func (c *worker) askScript(q *queue) (failed int, fault *finding.Finding, err error) {
	q.turns = q.turns[:0]
	owner, inProcess := c.host.(host.Owner)
	for _, w := range q.waiting {
		clear(w.agent.Action)
		w.life.rng().source.Seed(w.seed, 0)
		turn := env.Turn{
			Slot:   w.agent.Slot,
			Fields: w.world.Driver.Groups()[w.agent.Group].Observation,
			Obs:    w.agent.Obs,
			Legal:  w.agent.Legal,
			Action: w.agent.Action,
			Rand:   w.life.rng().Rand,
		}
		if q.controller.Remote != nil { // it goes by its schema, where a Go script knows the world's own layout
			turn.Obs = w.life.view.forPolicy(turn.Obs, new([]float32))
		}
		if inProcess {
			turn.World = owner.World(w.world.ID)
		}
		q.turns = append(q.turns, turn)
	}
	c.asking = q
	if remote := q.controller.Remote; remote != nil {
		remote.Lock() // a wait for another worker's turns is not this call's time
		defer remote.Unlock()
		c.heartbeat.Enter(watchdog.Opponent, remote, len(q.turns))
		failed, err = q.controller.Script(q.controller.Schema, q.turns)
	} else {
		c.heartbeat.Enter(watchdog.Opponent, c, len(q.turns))
		failed, err = c.eachTurn(q)
	}
	hang := c.heartbeat.Leave()
	q.answered = true
	switch {
	case hang != nil && !hang.Ended:
		return 0, nil, hang.Finding
	case hang != nil:
		return min(max(hang.Call, 0), len(q.waiting)-1), hang.Finding, nil
	case err != nil:
		failed = min(failed, len(q.waiting)-1)
		w := q.waiting[failed]
		return failed, guard.OpponentFailed(w.world.Place(w.agent.Name), q.controller.title(), err), nil
	}
	return 0, nil, nil
}

// eachTurn calls a script in this process for one turn at a time, so that a hang is pinned on the right one.
//
//go:noinline
func (c *worker) eachTurn(q *queue) (failed int, err error) {
	for i := range q.turns {
		c.turn.Store(int32(i))
		if _, err := q.controller.Script(q.controller.Schema, q.turns[i:i+1]); err != nil {
			return i, err
		}
	}
	return 0, nil
}

// Busy implements watchdog.Task, for eachTurn.
func (c *worker) Busy() watchdog.Busy {
	return watchdog.Busy{Call: min(int(c.turn.Load()), len(c.asking.waiting)-1)}
}

// Abort implements watchdog.Task.
func (c *worker) Abort() (stack string, ended bool) { return watchdog.Stack(c, "eachTurn"), false }

// keep notes an action, in the world's units, for the life's segment.
func (l *life) keep(action []float32) {
	l.Action = slices.Grow(l.Action[:0], len(action))[:len(action)]
	l.controller.Schema.FromWorld(l.Action, action)
}

// takeExternalAction keeps the action that the world says was really taken.
// The world must say so before the transition closes.
func (w *world) takeExternalAction(a *env.Agent, l *life) {
	if !l.awaitingAction {
		return
	}
	protocolFault := func(headline string, details ...string) {
		f := finding.New(finding.Fault, "env.protocol", headline, details...)
		w.spoil(a, l, pendingFault{Finding: f.At(w.Place(a.Name))})
	}
	s := l.controller.Schema
	if action, told := w.Taken[a.Slot]; told {
		if wrong := s.Misplayed(action, schema.UnpackMask(nil, l.Mask, s.MaskSize)); wrong != "" {
			protocolFault("the game says that its player took " + wrong)
			return
		}
		l.keep(action)
		l.awaitingAction = false
	} else if a.Ending > env.Dropped || a.Asked && a.Ending == env.Running {
		protocolFault("the game did not say which action its player took",
			"Call surefoot_took for each agent that was asked, before it is asked again or ends.")
	}
}
