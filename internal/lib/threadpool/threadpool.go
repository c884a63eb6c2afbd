// Package threadpool runs short jobs on long-lived threads, without allocating.
package threadpool

import (
	"sync/atomic"
	"time"
)

// SpinTime is how long a thread should look for work before it sleeps. It bridges the gaps
// within an update, where waking would cost more than the job, and is short because a game
// may want the core.
const SpinTime = 100 * time.Microsecond

// LongSpinTime is for work that no other process takes turns with. It also bridges the gaps between updates.
const LongSpinTime = 500 * time.Microsecond

// Task does item i of a job. Two tasks that run at once never have the same thread number.
type Task func(thread, i int)

// Pool is a fixed number of threads, of which the caller of Run is one.
//
// A job's items are split into even ranges, and a thread steals from another's range only when its own is done. So the
// data of an item tends to stay in one core's cache from job to job. Between cores that share no cache, moving it can
// cost more than the job.
type Pool struct {
	spinTime time.Duration
	simulate func(threads, count int, task Task)
	workers  []*worker // the caller is the first
	closed   atomic.Bool

	jobs atomic.Int64
	task Task
	_    [64]byte
	busy atomic.Int64 // items that are not finished
}

// worker is one thread's state. It is padded to fill a cache line.
type worker struct {
	// left is the items of its range that nobody has claimed: the first in its low half, and their end in its high half.
	left   atomic.Uint64
	asleep atomic.Bool
	signal chan struct{}
	_      [40]byte
}

// Simulate runs the jobs of the pools that are made while it is set, in place of their threads.
// The benchmarks use it to work out schedules for more cores than their machine has.
var Simulate func(threads, count int, task Task)

// New starts a pool. With a spin time of 0 its threads sleep at once, which suits tasks that mostly wait.
func New(threads int, spinTime time.Duration) *Pool {
	p := &Pool{spinTime: spinTime, simulate: Simulate}
	for range threads {
		p.workers = append(p.workers, &worker{signal: make(chan struct{}, 1)})
	}
	for thread := 1; thread < threads; thread++ {
		go p.serve(thread)
	}
	return p
}

// Size is the number of threads.
func (p *Pool) Size() int { return len(p.workers) }

// Progress counts the jobs that have begun, and the calls of Beat. Any goroutine may call it.
func (p *Pool) Progress() int64 { return p.jobs.Load() }

// Beat lets a task of a long job show that it is not stuck.
func (p *Pool) Beat() { p.jobs.Add(1) }

// Run does items 0 to count-1, and returns when all are done. One job runs at a time.
func (p *Pool) Run(count int, task Task) { p.RunOn(p.Size(), count, task) }

// RunOn is Run on at most so many threads, for a job that is too small to be worth them all.
func (p *Pool) RunOn(threads, count int, task Task) {
	p.jobs.Add(1)
	threads = min(threads, count, p.Size())
	if threads <= 1 {
		for i := range count {
			task(0, i)
		}
		return
	}
	if p.simulate != nil {
		p.simulate(threads, count, task)
		return
	}
	p.task = task
	p.busy.Store(int64(count))
	for i, w := range p.workers[:threads] {
		first, end := count*i/threads, count*(i+1)/threads
		w.left.Store(uint64(end)<<32 | uint64(first))
		w.wake()
	}
	p.work(0)
	p.workers[0].await(p.spinTime, func() bool { return p.busy.Load() == 0 })
}

// Close lets the threads end once they are idle.
func (p *Pool) Close() {
	p.closed.Store(true)
	for _, w := range p.workers[1:] {
		w.wake()
	}
}

func (p *Pool) serve(thread int) {
	for w := p.workers[thread]; !p.closed.Load(); {
		w.await(p.spinTime, func() bool { return w.hasItems() || p.closed.Load() })
		p.work(thread)
	}
}

// work claims items one at a time, so that a thread that is slow to wake delays nobody.
func (p *Pool) work(thread int) {
	done := int64(0)
	for i := range p.workers {
		owner := p.workers[(thread+i)%len(p.workers)]
		for item, ok := owner.claim(i == 0); ok; item, ok = owner.claim(i == 0) {
			p.task(thread, item)
			done++
		}
	}
	if done > 0 && p.busy.Add(-done) == 0 {
		p.workers[0].wake()
	}
}

func (w *worker) hasItems() bool {
	left := w.left.Load()
	return uint32(left) < uint32(left>>32)
}

// claim gives the owner its next item, and another thread the last. So the same few items move in job after job.
func (w *worker) claim(byOwner bool) (item int, ok bool) {
	for {
		left := w.left.Load()
		first, end := uint32(left), uint32(left>>32)
		switch {
		case first == end:
			return 0, false
		case byOwner && w.left.CompareAndSwap(left, left+1):
			return int(first), true
		case !byOwner && w.left.CompareAndSwap(left, left-1<<32):
			return int(end - 1), true
		}
	}
}

func (w *worker) await(spinTime time.Duration, ready func() bool) {
	for began := time.Now(); !ready(); {
		if time.Since(began) < spinTime {
			continue
		}
		w.asleep.Store(true)
		if ready() && w.asleep.CompareAndSwap(true, false) {
			return
		}
		<-w.signal
		began = time.Now()
	}
}

func (w *worker) wake() {
	if w.asleep.Load() && w.asleep.CompareAndSwap(true, false) {
		w.signal <- struct{}{}
	}
}
