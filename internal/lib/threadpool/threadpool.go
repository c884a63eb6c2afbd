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

// Task does item i of a job. Two tasks that run at once never have the same thread number.
type Task func(thread, i int)

// Pool is a fixed number of threads, of which the caller of Run is one.
//
// A job's items are dealt out in even ranges, and a thread turns to another's only when its own are
// done. So the data of an item tends to stay in one core's cache from job to job. Between cores that
// share no cache, moving it can cost more than the job.
type Pool struct {
	patience time.Duration
	members  []*member // the caller is the first
	closed   atomic.Bool

	jobs atomic.Int64
	task Task
	_    [64]byte
	busy atomic.Int64 // items that are not finished
}

// member fills a cache line.
type member struct {
	left   atomic.Int64 // items of its range that nobody has claimed
	end    int          // of that range
	asleep atomic.Bool
	bell   chan struct{}
	_      [32]byte
}

// New starts a team. With no patience its threads sleep at once, which suits tasks that
// mostly wait.
func New(threads int, patience time.Duration) *Pool {
	t := &Pool{patience: patience}
	for range threads {
		t.members = append(t.members, &member{bell: make(chan struct{}, 1)})
	}
	for thread := 1; thread < threads; thread++ {
		go t.serve(thread)
	}
	return t
}

// Size is the number of threads.
func (t *Pool) Size() int { return len(t.members) }

// Jobs counts the jobs that have begun. Any goroutine may call it.
func (t *Pool) Jobs() int64 { return t.jobs.Load() }

// Run does items 0 to count-1, and returns when all are done. One job runs at a time.
func (t *Pool) Run(count int, task Task) {
	t.jobs.Add(1)
	if count <= 1 || t.Size() == 1 {
		for i := range count {
			task(0, i)
		}
		return
	}
	t.task = task
	t.busy.Store(int64(count))
	hands := min(count, t.Size())
	for i, m := range t.members[:hands] {
		m.end = count * (i + 1) / hands
		m.left.Store(int64(m.end - count*i/hands))
		m.wake()
	}
	t.work(0)
	t.members[0].await(t.patience, func() bool { return t.busy.Load() == 0 })
}

// Close lets the threads end once they are idle.
func (t *Pool) Close() {
	t.closed.Store(true)
	for _, m := range t.members[1:] {
		m.wake()
	}
}

func (t *Pool) serve(thread int) {
	for m := t.members[thread]; !t.closed.Load(); {
		m.await(t.patience, func() bool { return m.left.Load() > 0 || t.closed.Load() })
		t.work(thread)
	}
}

// work claims items one at a time, so that a thread that is slow to wake delays nobody.
func (t *Pool) work(thread int) {
	done := int64(0)
	for i := range t.members {
		for m := t.members[(thread+i)%len(t.members)]; m.left.Load() > 0; {
			if left := m.left.Add(-1); left >= 0 {
				t.task(thread, m.end-1-int(left))
				done++
			}
		}
	}
	if done > 0 && t.busy.Add(-done) == 0 {
		t.members[0].wake()
	}
}

func (m *member) await(patience time.Duration, ready func() bool) {
	for began := time.Now(); !ready(); {
		if time.Since(began) < patience {
			continue
		}
		m.asleep.Store(true)
		if ready() && m.asleep.CompareAndSwap(true, false) {
			return
		}
		<-m.bell
		began = time.Now()
	}
}

func (m *member) wake() {
	if m.asleep.Load() && m.asleep.CompareAndSwap(true, false) {
		m.bell <- struct{}{}
	}
}
