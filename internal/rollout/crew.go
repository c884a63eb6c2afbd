package rollout

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/host"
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
	othersActed  bool // the latest decisions were not a learner's
	steps        atomic.Int64
	acting, busy time.Duration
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
