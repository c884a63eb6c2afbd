package rollout

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// minBoundTicks is the fewest ticks that repay binding a host.
const minBoundTicks = 8

// worker runs the worlds of one host, on one thread.
type worker struct {
	*Collector
	host      host.Host
	own       []*world
	heartbeat *watchdog.Heartbeat

	queues   []*queue
	asking   *queue       // whose script is running
	turn     atomic.Int32 // of those waiting there
	faulted  []*world     // by a decision
	due      []*world
	calls    []*host.World
	ranges   []*guard.Ranges
	carries  []*guard.Carry
	measures Measures
	scratch  preprocess.Scratch
	central  []float32 // a row of a central critic's inputs

	tallies map[string]tally // by team, in one world's step
	joined  map[string]bool  // the settings' teams that have had a member, and "" once any team has

	imageChecks  []*imageChecks
	scriptChecks map[*Controller]*imageChecks // which of them each script has, if any

	// Segments are pooled. Those in the last batch become spare when collecting goes on.
	spare, inBatch []*trajectory.Segment

	err           error
	recovering    *finding.Finding // the fault that the host's next call must first restart from
	othersActed   bool             // the latest decisions were not a learner's
	steps, births atomic.Int64
	called        int64 // calls to worlds

	preview       atomic.Pointer[map[*Controller]LifeSum]
	previewWanted atomic.Bool

	began                          time.Time
	acting, busy, lifetime, inHost time.Duration
}

func (c *worker) run(ticks int64) {
	if binder, ok := c.host.(host.Binder); ok && ticks >= minBoundTicks {
		binder.Bind()
		defer binder.Unbind()
	}
	c.err = cmp.Or(c.err, c.begin())
	for ; c.err == nil && ticks > 0 && !c.halted.Load() && slices.ContainsFunc(c.own, (*world).playing); ticks-- {
		c.err = c.tick()
		if c.timeUp.Load() {
			break
		}
	}
	if c.err != nil {
		c.Halt()
	}
	c.end()
}

// begin comes before a stretch of ticks, and end after it.
func (c *worker) begin() error {
	c.began = time.Now()
	c.reclaim()
	if first := c.worlds[0]; first.worker == c && c.CheckSeeding && first.episodes == 0 {
		return c.checkSeeding(first)
	}
	return nil
}

func (c *worker) end() {
	spent := time.Since(c.began)
	c.busy += spent
	c.lifetime += spent
}

func (c *worker) reclaim() {
	c.spare = append(c.spare, c.inBatch...)
	c.inBatch = c.inBatch[:0]
}

func (c *worker) tick() error {
	defer c.publishPreview()
	if c.Hosts.Async {
		return c.tickAsync()
	}
	if err := c.advance((*world).prepareReset); err != nil {
		return err
	}
	if err := c.timeActing((*worker).decide); err != nil {
		return err
	}
	return c.advance((*world).prepareStep)
}

func (c *worker) timeActing(act func(*worker) error) error {
	began := time.Now()
	err := act(c)
	c.acting += time.Since(began)
	return err
}

// advance calls the host for the worlds that prepare accepts, and takes in the results.
func (c *worker) advance(prepare func(*world) bool) error {
	c.due = c.due[:0]
	for _, w := range c.own {
		if prepare(w) {
			c.due = append(c.due, w)
		}
	}
	if len(c.due) == 0 {
		return nil
	}
	if answered, err := c.call(c.due...); !answered {
		return err
	}
	for _, w := range c.due {
		if err := w.receive(); err != nil {
			return err
		}
	}
	return nil
}

// call makes the calls that worlds have prepared, under the watchdog.
func (c *worker) call(worlds ...*world) (answered bool, err error) {
	c.calls = c.calls[:0]
	for _, w := range worlds {
		w.Forget()
		w.called = true
		c.calls = append(c.calls, &w.World)
	}
	phase, began := watchdog.Step, time.Time{}
	if worlds[0].Step == 0 {
		phase = watchdog.Reset
	}
	if c.Timed || c.recovering != nil {
		began = time.Now()
	}
	c.called += int64(len(worlds))
	c.heartbeat.Enter(phase, c.host, len(worlds))
	err = c.host.Advance(c.calls)
	hang := c.heartbeat.Leave()
	if hang != nil && !hang.Ended {
		return false, hang.Finding
	}
	if !began.IsZero() {
		c.charge(time.Since(began))
	}
	if hang != nil {
		return false, c.lose(hang.Finding)
	}
	if err == nil {
		return true, nil
	}
	if gone, ok := errors.AsType[*host.Gone](err); ok {
		return false, c.lose(gone.Cause)
	}
	return false, err
}

// charge accounts for a call's time. That of a restart is a cost of the fault before it.
func (c *worker) charge(spent time.Duration) {
	c.inHost += spent
	if c.recovering != nil {
		cost := *c.recovering
		cost.Count, cost.Seconds = 0, spent.Seconds()
		c.recovering = nil
		c.Log.Add(&cost)
	}
}

// Locate implements watchdog.Owner.
func (c *worker) Locate(phase watchdog.Phase, call int) (watchdog.Site, bool) {
	if phase == watchdog.Opponent {
		w := c.asking.waiting[min(max(call, 0), len(c.asking.waiting)-1)]
		place := w.world.Place(w.agent.Name)
		return watchdog.Site{Place: place, Opponent: c.asking.controller.title(), First: !c.asking.answered}, true
	}
	for _, w := range c.calls {
		if w.ID == call {
			return watchdog.Site{Place: w.Place(""), First: c.world(call).answers < min(w.Step, 1)+1}, true
		}
	}
	return watchdog.Site{}, false
}

// Abandon implements watchdog.Owner.
func (c *worker) Abandon(hang *watchdog.Hang) {
	c.Halt()
	if hang.Phase == watchdog.Opponent {
		c.asking.waiting[hang.Call].noteTurn()
	}
	if hang.World != nil {
		c.world(*hang.World).record(hang.Finding)
	}
}

// rangesOf finds the ranges that this worker has seen in the observations of a life's group.
func (c *worker) rangesOf(l *life) *guard.Ranges {
	s := l.controller.Schema
	for _, r := range c.ranges {
		if r.Follows(s) {
			return r
		}
	}
	var images []preprocess.Source // that are still in the observation
	if l.pipeline == asItIs {
		images = l.images.sources()
	}
	r := guard.NewRanges(s, c.Raw != nil && c.Raw(s.Name), images)
	c.ranges = append(c.ranges, r)
	return r
}

// newSegment reuses the memory of an old one.
func (c *worker) newSegment(agent string, life uint64, age int64) *trajectory.Segment {
	if len(c.spare) == 0 {
		return &trajectory.Segment{Life: life, Age: age, Agent: agent}
	}
	s := c.spare[len(c.spare)-1]
	c.spare = c.spare[:len(c.spare)-1]
	s.Clear()
	s.Life, s.Age = life, age
	s.Agent = agent
	s.Ending, s.Epilogue = env.Running, trajectory.Epilogue{}
	return s
}
