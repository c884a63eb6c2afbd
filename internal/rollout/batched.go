package rollout

import (
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// When a network is on a GPU, the workers take each tick together. They all queue their agents, the GPU runs the
// network once, and they all choose their actions and step. The GPU's batch is in the order of the worlds, so it is
// the same however those are shared among workers.

// batched is a learner whose network runs on a GPU, and its part of the tick under way.
type batched struct {
	controller *Controller
	batcher    *model.Batcher
	actors     []*model.Actor
	steps      []trajectory.StepID
}

// UseBatcher has a learner's network run for all the worlds at once, in [Collector.Collect]. Nothing may be
// collecting, and the hosts must not be Async.
func (c *Collector) UseBatcher(controller *Controller, batcher *model.Batcher) {
	c.batched = append(c.batched, &batched{controller: controller, batcher: batcher})
}

// Ticks counts those that [Collector.Collect] has run.
func (c *Collector) Ticks() int64 { return c.collected }

// loadBatchers gives them their policies' weights, and drops any whose GPU has failed.
func (c *Collector) loadBatchers() {
	c.batched = slices.DeleteFunc(c.batched, func(b *batched) bool { return !b.batcher.Load() })
}

func (c *Collector) runTogether(ticks int64) error {
	c.eachWorker((*worker).begin)
	var err error
	for ; ticks > 0 && err == nil && !c.halted.Load(); ticks-- {
		c.eachWorker((*worker).beginTick)
		if err = c.forward(); err == nil {
			c.eachWorker((*worker).endTick)
		}
		if c.timeUp.Load() {
			break
		}
	}
	for _, worker := range c.workers {
		worker.end()
	}
	return err
}

// beginTick and endTick are the parts of [worker.tick] before the network, and after it.
func (c *worker) beginTick() error {
	if err := c.advance((*world).prepareReset); err != nil {
		return err
	}
	return c.timeActing((*worker).enqueue)
}

func (c *worker) endTick() error {
	defer c.publishPreview()
	if err := c.timeActing((*worker).answer); err != nil {
		return err
	}
	return c.advance((*world).prepareStep)
}

// eachWorker has those that have not failed do something, side by side. A failure halts the others after their tick.
func (c *Collector) eachWorker(do func(*worker) error) {
	c.Pool.Run(len(c.workers), func(_, i int) {
		w := c.workers[i]
		if w.err == nil {
			w.err = do(w)
		}
		if w.err != nil {
			c.Halt()
		}
	})
}

// forward runs each batched network on all the rows that are queued for it.
func (c *Collector) forward() error {
	began := time.Now()
	for _, b := range c.batched {
		b.gather(c.workers)
		if err := b.batcher.Forward(b.actors, b.steps); err != nil {
			return err
		}
	}
	spent := time.Since(began)
	for _, worker := range c.workers {
		worker.acting += spent
	}
	return nil
}

func (b *batched) gather(workers []*worker) {
	b.actors, b.steps = b.actors[:0], b.steps[:0]
	for _, worker := range workers {
		i := slices.IndexFunc(worker.queues, func(q *queue) bool { return q.controller == b.controller })
		if i < 0 || worker.err != nil {
			continue
		}
		b.actors = append(b.actors, worker.queues[i].actor)
		for _, w := range worker.queues[i].waiting {
			b.steps = append(b.steps, w.life.Stretch.StepID(w.life.Stretch.Len()))
		}
	}
}
