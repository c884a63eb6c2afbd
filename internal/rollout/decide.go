package rollout

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/guard"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// queue is the agents that wait for one role's decisions.
type queue struct {
	role    *Role
	actor   *model.Actor // nil for a script
	waiting []waiter
	turns   []env.Turn
}

type waiter struct {
	world *world
	agent *env.Agent
	life  *life
}

// decide fills in the action of every agent that was asked.
func (c *crew) decide() error {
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
			q.waiting = append(q.waiting, waiter{w, agent, l})
			if q.actor != nil {
				q.actor.Add(w.seen(l, agent.Obs), l.Mask, w.rng)
			} else { // its stream must not depend on the order in which the queues are answered
				l.rng().source.Seed(w.source.Uint64(), 0)
			}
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
		if q.role.Learns {
			c.steps.Add(int64(len(q.waiting)))
		}
		c.othersActed = !q.role.Learns
		q.waiting = q.waiting[:0]
	}
	return nil
}

func (c *crew) queueFor(role *Role) (_ *queue, err error) {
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

func (c *crew) answerByPolicy(q *queue) error {
	if err := q.actor.Run(q.role.Noise); err != nil {
		return err
	}
	for row, w := range q.waiting {
		action, logProb, finite := q.actor.Result(row)
		if !finite {
			return w.world.scene(w.agent, w.life).Overflow(w.agent.Obs)
		}
		w.life.Action, w.life.LogProb = append(w.life.Action[:0], action...), logProb
		q.role.Schema.ToWorld(w.agent.Action, action)
	}
	return nil
}

func (c *crew) answerByScript(q *queue) error {
	q.turns = q.turns[:0]
	for _, w := range q.waiting {
		clear(w.agent.Action)
		turn := env.Turn{Slot: w.agent.Slot, Obs: w.agent.Obs, Legal: w.agent.Legal, Action: w.agent.Action, Rand: w.life.rng().Rand}
		if owner, ok := c.host.(host.Owner); ok {
			turn.World = owner.World(w.world.ID)
		}
		q.turns = append(q.turns, turn)
	}
	if done, err := q.role.Script(q.role.Schema, q.turns); err != nil {
		w := q.waiting[done]
		return guard.OpponentFailed(w.world.Place(w.agent.Name), q.role.Name, err)
	}
	for _, w := range q.waiting {
		if wrong := q.role.Schema.Forbidden(w.agent.Action, w.agent.Legal); wrong != "" {
			return guard.OpponentCheated(w.world.Place(w.agent.Name), q.role.Name, wrong)
		}
	}
	return nil
}
