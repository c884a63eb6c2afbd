package rollout

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// queue is the agents that wait for one role's decisions.
type queue struct {
	role     *Controller
	actor    *model.Actor // nil for a script
	waiting  []waiter
	turns    []env.Turn
	answered bool // its script has been called before
	decided  int64
}

type waiter struct {
	world *world
	agent *env.Agent
	life  *life
	seed  uint64 // of a script's random numbers
}

// decide fills in the action of every agent that was asked.
func (c *worker) decide() error {
	var q *queue
	for _, w := range c.own {
		for _, agent := range w.asked {
			l := &w.lives[agent.Slot]
			if q == nil || q.role != l.role {
				var err error
				if q, err = c.queueFor(l.role); err != nil {
					return err
				}
			}
			next := waiter{world: w, agent: agent, life: l}
			if q.actor != nil {
				q.actor.Add(w.seen(l, agent.Obs), l.Mask, l.Memory, w.rng)
			} else { // its stream must not depend on the order in which the queues are answered
				next.seed = w.source.Uint64()
			}
			q.waiting = append(q.waiting, next)
		}
	}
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
		if q.role.Learns {
			c.steps.Add(int64(len(q.waiting)))
		}
		c.othersActed = !q.role.Learns
		q.waiting = q.waiting[:0]
	}
	for _, w := range c.troubled {
		if err := w.settle(); err != nil {
			return err
		}
	}
	c.troubled = c.troubled[:0]
	return nil
}

// Decisions counts a role's, in lives that are reported or not. The worlds must be at rest.
func (c *Collector) Decisions(role *Controller) (steps int64) {
	for _, crew := range c.workers {
		for _, q := range crew.queues {
			if q.role == role {
				steps += q.decided
			}
		}
	}
	return steps
}

func (c *worker) queueFor(role *Controller) (_ *queue, err error) {
	if i := slices.IndexFunc(c.queues, func(q *queue) bool { return q.role == role }); i >= 0 {
		return c.queues[i], nil
	}
	q := &queue{role: role}
	if role.Script == nil {
		q.actor, err = model.NewActor(role.Policy, c.Kernels)
	}
	c.queues = append(c.queues, q)
	return q, err
}

func (c *worker) answerByPolicy(q *queue) error {
	if err := q.actor.Run(q.role.Noise); err != nil {
		return err
	}
	for row, w := range q.waiting {
		action, logProb, finite := q.actor.Result(row)
		if !finite {
			c.overflow(w)
			continue
		}
		w.life.Action, w.life.LogProb = append(w.life.Action[:0], action...), logProb
		q.role.Schema.ToWorld(w.agent.Action, action)
		copy(w.life.Memory, q.actor.Memory(row))
	}
	return nil
}

// overflow spoils a life for which the policy has no action. The observation that did it is not kept.
func (c *worker) overflow(w waiter) {
	l, s := w.life, w.life.role.Schema
	fault := w.world.scene(w.agent, l).Overflow(w.agent.Obs)
	if t := l.Stretch; t != nil && t.Len() > 0 {
		t.Truncate(s.Shape(len(l.Memory)), t.Len()-1)
	}
	w.world.spoil(w.agent, l, trouble{fault, true})
	s.Neutral(w.agent.Action, w.agent.Legal)
	c.troubled = append(c.troubled, w.world)
}
