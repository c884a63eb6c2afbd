package watchdog

import (
	"context"
	"errors"
	"time"
)

type observerKey struct{}

// WithObserver makes a context whose work tells what it is waiting for, when that has lasted,
// and now and then afterwards.
func WithObserver(ctx context.Context, observer func(waiting string)) context.Context {
	return context.WithValue(ctx, observerKey{}, observer)
}

// Tell passes a line to the observer at once. Any goroutine may call it.
func Tell(ctx context.Context, text string) {
	if observer, _ := ctx.Value(observerKey{}).(func(string)); observer != nil {
		observer(text)
	}
}

// notifier passes on the start of a wait, and then a reminder every so often.
func notifier(ctx context.Context) func(waiting string) {
	const remindEvery = 30 * time.Second
	observer, _ := ctx.Value(observerKey{}).(func(string))
	var told time.Time
	return func(waiting string) {
		if waiting != "" && observer != nil && time.Since(told) >= remindEvery {
			told = time.Now()
			observer(waiting)
		}
	}
}

// Unobserved is for work that shows its waits in another way.
func Unobserved(ctx context.Context) context.Context { return WithObserver(ctx, nil) }

// ErrTooSlow is the cause of a start's context, once it has run out of time.
var ErrTooSlow = errors.New("it took too long to start")

// Stuck is what a start returns after ErrTooSlow, if it knows where it was.
type Stuck struct{ Stack string }

func (s *Stuck) Error() string { return s.Stack }

// Start makes the worlds on another goroutine, so that a hang is caught and Ctrl-C still works.
// The context that start gets ends with it. If Start returns an error, start may still be running.
func Start(ctx context.Context, limit time.Duration, start func(context.Context) error) error {
	const showAfter, timeToEnd = 5 * time.Second, 5 * time.Second
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &starter{done: make(chan error, 1)}
	running, finished := context.WithCancel(ctx)
	go func() {
		defer finished()
		s.run(ctx, start)
	}()
	call := stuckCall{phase: Starting, limit: limit, rule: "If it is only slow, raise guard.start_timeout."}
	notify := notifier(ctx)
	for elapsed := range looks(running) {
		call.lasted += elapsed
		if call.lasted >= limit {
			cancel(ErrTooSlow)
		} else if call.lasted >= showAfter {
			notify(call.waiting(""))
		}
	}
	var err error
	select {
	case err = <-s.done:
	case <-time.After(timeToEnd):
		err = &Stuck{Stack(s, "run")}
	}
	if err == nil || !errors.Is(context.Cause(ctx), ErrTooSlow) {
		if _, stuck := errors.AsType[*Stuck](err); stuck {
			return ctx.Err()
		}
		return err
	}
	stack := ""
	if stuck, ok := errors.AsType[*Stuck](err); ok {
		stack = stuck.Stack
	}
	return call.finding(stack, true)
}

type starter struct{ done chan error }

//go:noinline
func (s *starter) run(ctx context.Context, start func(context.Context) error) { s.done <- start(ctx) }
