package rollout

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// crew runs the worlds of one host, on one thread.
type crew struct {
	*Collector
	host host.Host
	own  []*world

	queues []*queue
	calls  []*host.World
	// lent stretches are in a harvest, and become spare when collecting goes on.
	spare, lent []*Stretch

	err          error
	steps        atomic.Int64
	acting, busy time.Duration
}

// queue is the agents that wait for one role's decisions.
type queue struct {
	role    *Role
	actor   *model.Actor
	waiting []waiter
}

type waiter struct {
	world *world
	agent *env.Agent
}

func (c *crew) run(ticks int64) {
	began := time.Now()
	c.spare, c.lent = append(c.spare, c.lent...), c.lent[:0]
	for ; ticks > 0 && !c.halted.Load() && slices.ContainsFunc(c.own, (*world).playing); ticks-- {
		if c.err = c.tick(); c.err != nil {
			c.Halt()
		}
	}
	c.busy += time.Since(began)
}

func (c *crew) tick() error {
	if err := c.advance((*world).prepareReset); err != nil {
		return err
	}
	began := time.Now()
	if err := c.decide(); err != nil {
		return err
	}
	c.acting += time.Since(began)
	return c.advance((*world).prepareStep)
}

// advance calls the host for the worlds that prepare accepts, and takes in what they say.
func (c *crew) advance(prepare func(*world) bool) error {
	c.calls = c.calls[:0]
	for _, w := range c.own {
		if prepare(w) {
			c.calls = append(c.calls, &w.World)
		}
	}
	if len(c.calls) == 0 {
		return nil
	}
	if err := c.host.Advance(c.calls); err != nil {
		return err
	}
	for _, call := range c.calls {
		if err := c.worlds[call.ID].absorb(); err != nil {
			return err
		}
	}
	return nil
}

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
			q.actor.Add(agent.Obs, l.Mask, w.rng)
			q.waiting = append(q.waiting, waiter{w, agent})
		}
	}
	for _, q := range c.queues {
		if err := c.answer(q); err != nil {
			return err
		}
	}
	return nil
}

func (c *crew) queueFor(role *Role) (*queue, error) {
	for _, q := range c.queues {
		if q.role == role {
			return q, nil
		}
	}
	actor, err := model.NewActor(role.Policy, c.Kernels)
	if err != nil {
		return nil, err
	}
	q := &queue{role: role, actor: actor}
	c.queues = append(c.queues, q)
	return q, nil
}

func (c *crew) answer(q *queue) error {
	if err := q.actor.Run(q.role.Noise); err != nil {
		return err
	}
	for row, waiter := range q.waiting {
		action, logProb, finite := q.actor.Result(row)
		l := &waiter.world.lives[waiter.agent.Slot]
		if !finite {
			return waiter.world.scene(waiter.agent, l).Overflow(waiter.agent.Obs)
		}
		l.Action, l.LogProb = append(l.Action[:0], action...), logProb
		l.Length++
		q.role.Schema.ToWorld(waiter.agent.Action, action)
	}
	if q.role.Learns {
		c.steps.Add(int64(len(q.waiting)))
	}
	q.waiting = q.waiting[:0]
	return nil
}

// newStretch reuses the memory of an old one.
func (c *crew) newStretch(life uint64, age int64) *Stretch {
	if len(c.spare) == 0 {
		return &Stretch{Life: life, Age: age}
	}
	s := c.spare[len(c.spare)-1]
	c.spare = c.spare[:len(c.spare)-1]
	*s = Stretch{Obs: s.Obs[:0], Mask: s.Mask[:0], Action: s.Action[:0], LogProb: s.LogProb[:0], Reward: s.Reward[:0], Life: life, Age: age}
	return s
}
