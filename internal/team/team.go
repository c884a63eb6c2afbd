// Package team runs short jobs on long-lived threads, without allocating.
package team

import (
	"sync/atomic"
	"time"
)

// Patience is how long a thread should look for work before it sleeps. It bridges the gaps
// within an update, where waking would cost more than the job, and is short because a game
// may want the core.
const Patience = 100 * time.Microsecond

// Task does item i of a job. Two tasks that run at once never have the same thread number.
type Task func(thread, i int)

// Team is a fixed number of threads, of which the caller of Run is one.
type Team struct {
	patience time.Duration
	sleepers []*sleeper // the caller's is first
	closed   atomic.Bool

	jobs  atomic.Int64
	task  Task
	count int
	_     [64]byte
	left  atomic.Int64 // items that nobody has claimed
	_     [64]byte
	busy  atomic.Int64 // items that are not finished
}

// New starts a team. With no patience its threads sleep at once, which suits tasks that
// mostly wait.
func New(threads int, patience time.Duration) *Team {
	t := &Team{patience: patience}
	for range threads {
		t.sleepers = append(t.sleepers, &sleeper{bell: make(chan struct{}, 1)})
	}
	for thread := 1; thread < threads; thread++ {
		go t.serve(thread)
	}
	return t
}

// Size is the number of threads.
func (t *Team) Size() int { return len(t.sleepers) }

// Jobs counts the jobs that have begun. Any goroutine may call it.
func (t *Team) Jobs() int64 { return t.jobs.Load() }

// Run does items 0 to count-1, and returns when all are done. One job runs at a time.
func (t *Team) Run(count int, task Task) {
	t.jobs.Add(1)
	if count <= 1 || t.Size() == 1 {
		for i := range count {
			task(0, i)
		}
		return
	}
	t.task, t.count = task, count
	t.busy.Store(int64(count))
	t.left.Store(int64(count))
	for _, s := range t.sleepers[1:min(count, t.Size())] {
		s.wake()
	}
	t.work(0)
	t.sleepers[0].await(t.patience, func() bool { return t.busy.Load() == 0 })
}

// Close lets the threads end once they are idle.
func (t *Team) Close() {
	t.closed.Store(true)
	for _, s := range t.sleepers[1:] {
		s.wake()
	}
}

func (t *Team) serve(thread int) {
	for !t.closed.Load() {
		t.sleepers[thread].await(t.patience, func() bool { return t.left.Load() > 0 || t.closed.Load() })
		t.work(thread)
	}
}

// work claims items one at a time, so that a thread that is slow to wake delays nobody.
func (t *Team) work(thread int) {
	for {
		left := t.left.Add(-1)
		if left < 0 {
			return
		}
		t.task(thread, t.count-1-int(left))
		if t.busy.Add(-1) == 0 {
			t.sleepers[0].wake()
		}
	}
}

type sleeper struct {
	asleep atomic.Bool
	bell   chan struct{}
	_      [48]byte
}

func (s *sleeper) await(patience time.Duration, ready func() bool) {
	for began := time.Now(); !ready(); {
		if time.Since(began) < patience {
			continue
		}
		s.asleep.Store(true)
		if ready() && s.asleep.CompareAndSwap(true, false) {
			return
		}
		<-s.bell
		began = time.Now()
	}
}

func (s *sleeper) wake() {
	if s.asleep.Load() && s.asleep.CompareAndSwap(true, false) {
		s.bell <- struct{}{}
	}
}
