package rollout

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// queue is the agents that wait for one controller's decisions.
type queue struct {
	controller *Controller
	actor      *model.Actor // nil for a script
	waiting    []waiter
	turns      []env.Turn
	answered   bool // its script has been called before
	decided    int64
}

type waiter struct {
	world *world
	agent *env.Agent
	life  *life
	seed  uint64 // of a script's random numbers
}

// decide fills in the action of every agent that was asked.
func (c *worker) decide() error {
	if err := c.enqueue(); err != nil {
		return err
	}
	return c.answer()
}

// enqueue puts each agent that was asked in its controller's queue.
func (c *worker) enqueue() error {
	var q *queue
	for _, w := range c.own {
		for _, agent := range w.asked {
			l := &w.lives[agent.Slot]
			if l.Repeating {
				continue
			}
			if q == nil || q.controller != l.controller {
				var err error
				if q, err = c.queueFor(l.controller); err != nil {
					return err
				}
			}
			next := waiter{world: w, agent: agent, life: l}
			if q.actor != nil {
				q.actor.Add(w.numbers(l, w.seen(l, agent.Obs)), l.pipeline.Pixels(l.Frames), l.Mask, l.Memory, w.rng)
				if l.controller.Hold > 0 {
					l.holdDraws(q.actor.LastDraws(), w.rng)
				}
			} else { // its stream must not depend on the order in which the queues are answered
				next.seed = w.source.Uint64()
			}
			q.waiting = append(q.waiting, next)
		}
	}
	return nil
}

// answer fills in the actions of the agents in the queues.
func (c *worker) answer() error {
	for _, q := range c.queues {
		if len(q.waiting) == 0 {
			continue
		}
		answer := c.answerByPolicy
		if q.actor == nil {
			answer = c.answerByScript
		}
		if err := answer(q); err != nil {
			return err
		}
		for _, waiter := range q.waiting {
			waiter.life.Length++
		}
		q.decided += int64(len(q.waiting))
		if q.controller.Learns {
			c.steps.Add(int64(len(q.waiting)))
		}
		c.othersActed = !q.controller.Learns
		q.waiting = q.waiting[:0]
	}
	for _, w := range c.faulted {
		if err := w.handleFaults(); err != nil {
			return err
		}
	}
	c.faulted = c.faulted[:0]
	return nil
}

// Decisions counts a controller's decisions, whether or not their lives are reported. Nothing may be collecting.
func (c *Collector) Decisions(controller *Controller) (steps int64) {
	for _, worker := range c.workers {
		for _, q := range worker.queues {
			if q.controller == controller {
				steps += q.decided
			}
		}
	}
	return steps
}

func (c *worker) queueFor(controller *Controller) (_ *queue, err error) {
	if i := slices.IndexFunc(c.queues, func(q *queue) bool { return q.controller == controller }); i >= 0 {
		return c.queues[i], nil
	}
	q := &queue{controller: controller}
	if controller.Script == nil {
		q.actor, err = model.NewActorOn(controller.Policy, c.device)
	}
	c.queues = append(c.queues, q)
	return q, err
}

func (c *worker) answerByPolicy(q *queue) error {
	if err := q.actor.Run(q.controller.Noise); err != nil {
		return err
	}
	for row, w := range q.waiting {
		action, logProb, finite := q.actor.Result(row)
		if !finite {
			c.overflow(w)
			continue
		}
		w.life.Action = append(w.life.Action[:0], action...)
		w.life.LogProb = logProb
		w.life.RepeatsLeft = max(q.controller.Policy.Design.Repeat-1, 0)
		q.controller.Schema.ToWorld(w.agent.Action, action)
		copy(w.life.Memory, q.actor.Memory(row))
	}
	return nil
}

// overflow ends a life for which the policy's output is not finite. The observation that caused it is not kept.
func (c *worker) overflow(w waiter) {
	l, s := w.life, w.life.controller.Schema
	fault := w.world.scene(w.agent, l).Overflow(w.world.numbers(l, w.world.seen(l, w.agent.Obs)))
	if t := l.Stretch; t != nil && t.Len() > 0 {
		t.Truncate(w.world.shape(l), t.Len()-1)
	}
	w.world.spoil(w.agent, l, pendingFault{Finding: fault, noReplay: true})
	s.Neutral(w.agent.Action, w.agent.Legal)
	c.faulted = append(c.faulted, w.world)
}
