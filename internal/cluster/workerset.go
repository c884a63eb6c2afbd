// Package cluster runs a run's worlds, or a sweep's trials, on other machines.
//
// Ray starts and restarts the workers, and copies the user's files to them. Everything else goes directly between each
// worker and the learner, over TLS that needs the run's token.
package cluster

import (
	"cmp"
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/train"
)

const (
	// lateStart is how long the first worker that is ready waits for the others.
	lateStart = 10 * time.Second
	// showAfter is how long a wait lasts before the user is told of it.
	showAfter = 3 * time.Second
)

// WorkerSet is the learner's side of a cluster. It implements train.Remote. Only one goroutine at a time may use it,
// unless a method says otherwise.
type WorkerSet struct {
	coordinator
	config   *config.Config
	settings string // for the workers
	log      *finding.Log
	prints   io.Writer
	learner  train.Learner

	halted  chan struct{}
	halting atomic.Bool
	events  chan event

	slots   []slot
	spec    *env.Spec
	worlds  rollout.Snapshot
	stage   curriculum.Stage
	room    notice
	serving bool      // the run has begun
	alone   time.Time // since when there has been no worker
	lastEnd string    // how a worker last ended
	// heardFrom has the nodes from which a worker has connected.
	heardFrom map[string]bool

	batch
	summary, waiting atomic.Pointer[string]
}

// Options describe the run.
type Options struct {
	Config *config.Config
	Log    *finding.Log
	// Prints takes what the worlds print.
	Prints io.Writer
}

// Size is the number of workers that a run asks for. With workers=0, any that do not fit on the cluster wait.
func Size(c *config.Config) int { return cmp.Or(c.Workers, c.Worlds) }

// Start places the workers, and returns once they have made their worlds.
func Start(ctx context.Context, o Options) (*WorkerSet, error) {
	c := o.Config
	carried := manifestOf(actingPaths, *o.Config)
	settings, err := nodeSettings(c, carried)
	if err != nil {
		return nil, err
	}
	f := &WorkerSet{
		config:    c,
		settings:  settings,
		log:       o.Log,
		prints:    o.Prints,
		halted:    make(chan struct{}),
		events:    make(chan event, 4*Size(c)),
		slots:     make([]slot, Size(c)),
		heardFrom: map[string]bool{},
		batch:     newBatch(),
	}
	f.describe()
	workers := workerOptions{count: len(f.slots), serveWorker: f.serveWorker, rejected: f.noteRejected}
	if err := f.open(ctx, c, carried, o.Prints, workers); err != nil {
		return nil, err
	}
	f.alone = time.Now()
	if err := f.awaitWorkers(ctx); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// awaitWorkers waits for all the workers that fit on the cluster, or for lateStart after the first.
func (f *WorkerSet) awaitWorkers(ctx context.Context) error {
	began := time.Now()
	firstReady := time.Time{}
	lastShown := time.Time{}
	for {
		ready := len(f.ready())
		if ready > 0 && firstReady.IsZero() {
			firstReady = time.Now()
		}
		if ready > 0 && (f.room.Room != nil && ready >= *f.room.Room || time.Since(firstReady) > lateStart) {
			return nil
		}
		if (isFull(f.room) || time.Since(began) > showAfter) && time.Since(lastShown) > 30*time.Second {
			lastShown = time.Now()
			watchdog.Tell(ctx, f.awaited(time.Since(began)))
		}
		if err := f.handleOne(ctx.Done(), time.Now().Add(heartbeat/4)); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
}

// awaited says what a run with no worker is waiting for.
func (f *WorkerSet) awaited(lasted time.Duration) string {
	if f.serving {
		return awaiting(f.config, f.room, "a worker, since all are lost", lasted)
	}
	return awaiting(f.config, f.room, "the workers to start", lasted)
}

// handleOne deals with one event or notice, if any comes in time. It fails with rollout.ErrHalted once stop closes.
func (f *WorkerSet) handleOne(stop <-chan struct{}, until time.Time) error {
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	var err error
	select {
	case e := <-f.events:
		err = f.handle(e)
	case n := <-f.scheduler.Notices():
		err = f.handleNotice(n)
	case <-stop:
		return rollout.ErrHalted
	case <-timer.C:
	}
	return cmp.Or(err, f.checkTimeouts())
}

// Halt makes collecting stop, for good. Any goroutine may call it.
func (f *WorkerSet) Halt() {
	if !f.halting.Swap(true) {
		close(f.halted)
	}
}

// Spec is that of every world.
func (f *WorkerSet) Spec() env.Spec { return *f.spec }

// Serve implements train.Remote.
func (f *WorkerSet) Serve(l train.Learner) { f.learner, f.serving = l, true }

// Describe says what runs the worlds. Any goroutine may call it.
func (f *WorkerSet) Describe() string { return *f.summary.Load() }

// Waiting says what collecting has long been waiting for. Any goroutine may call it.
func (f *WorkerSet) Waiting() string { return *cmp.Or(f.waiting.Load(), new("")) }

// CanSave is false: the worlds of a cluster resume with new episodes.
func (*WorkerSet) CanSave() bool { return false }

// Save adds nothing to what Count gives.
func (*WorkerSet) Save(*rollout.Snapshot) error { return nil }

// Count notes each world's episodes and births.
func (f *WorkerSet) Count(s *rollout.Snapshot) { *s = f.worlds.Fit(f.config.Worlds) }

// Load makes the worlds go on from those counts.
func (f *WorkerSet) Load(s rollout.Snapshot) error {
	f.worlds = s.Fit(f.config.Worlds)
	return nil
}

// SetStage has later requests draw their episodes' parameters at a stage.
func (f *WorkerSet) SetStage(stage curriculum.Stage) { f.stage = stage }

// NoteEndless does nothing, since the workers warn of endless episodes as they meet them.
func (*WorkerSet) NoteEndless() {}
