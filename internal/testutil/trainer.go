package testutil

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
)

// Trainer is a command that runs beside a test, with a listen: world, which waits for a game to connect.
type Trainer struct {
	// Address is where it listens.
	Address string

	t    testing.TB
	stop context.CancelFunc
	done chan struct{}

	mu       sync.Mutex
	notices  string
	progress results.Progress
	result   results.Result
	err      error
}

// Listen starts a command, and returns once it is waiting for its first game.
func Listen(t testing.TB, command func(context.Context, func(results.Progress)) (results.Result, error)) *Trainer {
	t.Helper()
	const waiting = "Waiting for a game to connect to "
	ctx, stop := context.WithCancel(t.Context())
	r := &Trainer{t: t, stop: stop, done: make(chan struct{})}
	ctx = watchdog.WithObserver(ctx, func(notice string) { r.locked(func() { r.notices += notice + "\n" }) })
	go func() {
		defer close(r.done)
		result, err := command(ctx, func(p results.Progress) { r.locked(func() { r.progress = p }) })
		r.locked(func() { r.result, r.err = result, err })
	}()
	t.Cleanup(func() { <-r.done })
	r.Hears(waiting)
	r.locked(func() { r.Address = strings.Fields(strings.TrimPrefix(r.notices, waiting))[0] })
	return r
}

func (r *Trainer) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *Trainer) until(what string, happened func() bool) {
	r.t.Helper()
	for began := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		done := false
		r.locked(func() {
			r.t.Helper()
			done = happened()
			if !done && (r.result.Status != "" || time.Since(began) > time.Minute) {
				r.t.Fatalf("expected %s; the command's error is %v, its progress %+v, and its notices:\n%s",
					what, r.err, r.progress, r.notices)
			}
		})
		if done {
			return
		}
	}
}

// Hears waits for a notice that contains the phrase.
func (r *Trainer) Hears(phrase string) {
	r.t.Helper()
	r.until(phrase, func() bool { return strings.Contains(r.notices, phrase) })
}

// WaitsFor waits until the run shows that it is waiting.
func (r *Trainer) WaitsFor(phrase string) {
	r.t.Helper()
	r.until("a wait for "+phrase, func() bool { return strings.Contains(r.progress.Waiting, "Waiting for "+phrase) })
}

// GoesOn waits until the run has taken some thousands more steps, twice over, since its progress is shown late.
func (r *Trainer) GoesOn() {
	r.t.Helper()
	for range 2 {
		var before int64
		r.locked(func() { before = r.progress.Steps })
		r.until("more steps", func() bool { return r.progress.Steps > before+1000 })
	}
}

// Ended waits for the command to end by itself.
func (r *Trainer) Ended() (results.Result, error) {
	r.t.Helper()
	r.until("its end", func() bool { return r.result.Status != "" })
	return r.result, r.err
}

// Finished requires the command to finish by itself.
func (r *Trainer) Finished() results.Result {
	r.t.Helper()
	return r.endedAs(results.Finished)
}

// Stop interrupts the command, which must still be running.
func (r *Trainer) Stop() results.Result {
	r.t.Helper()
	r.stop()
	return r.endedAs(results.Interrupted)
}

func (r *Trainer) endedAs(status results.Status) results.Result {
	r.t.Helper()
	result, err := r.Ended()
	if result.Status != status {
		r.t.Fatalf("the command's status is %s, with error %v; want %s", result.Status, err, status)
	}
	return result
}
