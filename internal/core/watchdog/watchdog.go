package watchdog

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	lookEvery = 100 * time.Millisecond
	// One look counts for no more than this, so time in which the trainer did not run, because it
	// was stopped or the machine slept, is held against nobody.
	longestLook = 2 * lookEvery
	// showAfter is how long a call lasts before the user is told what the run is waiting for.
	showAfter = 2 * time.Second
)

// Watchdog checks its heartbeats ten times a second, and declares a hang when a call outlasts its limit.
type Watchdog struct {
	limits  Limits
	waiting atomic.Pointer[string]
	stuck   chan *Hang

	mu      sync.Mutex
	watches []*watch
	longest [phases]time.Duration // of the calls that have returned
	// longestFirst is kept apart, since a world may load or compile in its first call.
	longestFirst [phases]time.Duration
	hasHung      bool
}

// watch is what the watchdog last saw on a heartbeat, and for how long it has seen that.
type watch struct {
	*Heartbeat
	seen   observed
	first  bool
	lasted time.Duration
}

type observed struct {
	Busy
	phase   Phase
	entries uint64
}

// New makes a watchdog, which does nothing until Start.
func New(limits Limits) *Watchdog { return &Watchdog{limits: limits, stuck: make(chan *Hang, 1)} }

// Heartbeat makes the heartbeat for one more thread. The owner may be nil.
func (d *Watchdog) Heartbeat(owner Owner) *Heartbeat {
	d.mu.Lock()
	defer d.mu.Unlock()
	p := &Heartbeat{owner: owner}
	d.watches = append(d.watches, &watch{Heartbeat: p})
	return p
}

// Start watches until stop is called. The context only says who is told of a long wait.
func (d *Watchdog) Start(ctx context.Context) (stop func()) {
	notify := notifier(ctx)
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() {
		for elapsed := range looks(ctx) {
			d.look(elapsed)
			notify(d.Waiting())
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// looks yields, at every look, the time that counts since the last.
func looks(ctx context.Context) func(func(time.Duration) bool) {
	return func(yield func(time.Duration) bool) {
		ticker := time.NewTicker(lookEvery)
		defer ticker.Stop()
		for last := time.Now(); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			elapsed := time.Since(last)
			last = last.Add(elapsed)
			if !yield(min(elapsed, longestLook)) {
				return
			}
		}
	}
}

// Stuck delivers a hang that could not be ended. The run must stop without that thread.
func (d *Watchdog) Stuck() <-chan *Hang { return d.stuck }

// Waiting says what the run has been waiting for, if that has lasted.
func (d *Watchdog) Waiting() string {
	if text := d.waiting.Load(); text != nil {
		return *text
	}
	return ""
}

func (d *Watchdog) look(elapsed time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var measured [phases]int64
	for _, w := range d.watches {
		w.mu.Lock()
		for phase, calls := range w.calls {
			measured[phase] += calls
		}
		if w.phase == idle || w.entries != w.seen.entries { // first, since it raises the limits of the others
			d.noteReturned(w)
		}
		w.mu.Unlock()
	}
	waiting, longest := "", time.Duration(0)
	for _, w := range d.watches {
		if text := d.lookAt(w, elapsed, &measured); text != "" && w.lasted > longest {
			waiting, longest = text, w.lasted
		}
	}
	d.waiting.Store(&waiting)
}

func (d *Watchdog) noteReturned(w *watch) {
	longest := &d.longest[w.seen.phase]
	if w.first {
		longest = &d.longestFirst[w.seen.phase]
	}
	if w.seen.WaitingFor == "" {
		*longest = max(*longest, w.lasted)
	}
}

func (d *Watchdog) lookAt(w *watch, elapsed time.Duration, measured *[phases]int64) (waiting string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var now observed
	if w.phase != idle && w.hang == nil {
		now = observed{Busy: w.task.Busy(), phase: w.phase, entries: w.entries}
		if now.Starting {
			now.phase = Starting
		}
	}
	if now != w.seen || now.phase == idle {
		d.noteReturned(w)
		w.seen, w.lasted = now, 0
		return ""
	}
	w.lasted += elapsed
	call := stuckCall{phase: now.phase, lasted: w.lasted}
	if w.owner != nil && now.phase != Starting {
		call.Site, call.placed = w.owner.Locate(now.phase, now.Call)
	}
	w.first = call.First
	call.limit, call.rule = d.timeOut(call, measured[now.phase])
	switch {
	case now.WaitingFor == "" && w.lasted >= call.limit:
		d.declareHang(w, call)
		return ""
	case w.lasted < min(showAfter, call.limit/2):
		return ""
	}
	return call.waiting(now.WaitingFor)
}

func (d *Watchdog) declareHang(w *watch, call stuckCall) {
	stack, ended := w.task.Abort()
	w.hang = &Hang{Finding: call.finding(stack, ended), Phase: call.phase, Call: w.seen.Call, Ended: ended}
	w.seen, w.lasted = observed{}, 0
	d.hasHung = true
	if ended {
		return
	}
	if w.owner != nil {
		w.owner.Abandon(w.hang)
	}
	select {
	case d.stuck <- w.hang:
	default: // the run is stopping already
	}
}
