package game

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
)

var errClosed = errors.New("the game has been closed")

// launcher is the host of one world, whose game it starts, and starts again when that is lost.
type launcher struct {
	world  int
	words  []string
	terms  *terms
	output io.Writer

	mu      sync.Mutex
	program *program
	link    *link // nil until the program has connected, and once it is lost
	closed  bool
	// played means that this program has answered a step.
	played bool
}

// Exec starts a game for each world, and returns once all have connected.
func Exec(ctx context.Context, c *config.Config, firstID, worlds int, output io.Writer, log *finding.Log) (host.Set, error) {
	words, err := command(c.Environment)
	if err != nil {
		return host.Set{}, err
	}
	set, shared, problems := host.Set{Remote: true}, &terms{settings: c.Env, log: log}, make([]error, worlds)
	var starting sync.WaitGroup
	for i := range worlds {
		h := &launcher{world: firstID + i, words: words, terms: shared, output: output}
		set.Hosts = append(set.Hosts, h)
		starting.Go(func() { problems[i] = h.start(ctx) })
	}
	starting.Wait()
	if err := cmp.Or(problems...); err != nil {
		_ = set.Close()
		return host.Set{}, err
	}
	return set, nil
}

func (h *launcher) start(ctx context.Context) (err error) {
	h.mu.Lock()
	p, err := (*program)(nil), errClosed
	if !h.closed {
		p, err = startProgram(h.words, h.world, h.terms, h.output)
	}
	h.program, h.played = p, false
	h.mu.Unlock()
	if err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { p.end(0) })
	l, err := p.connect()
	h.setLink(l)
	if !stop() {
		return &watchdog.Stuck{Stack: p.account(nil)}
	} else if err != nil {
		p.end(partingTime)
	}
	return err
}

func (h *launcher) current() (*program, *link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.program, h.link
}

func (h *launcher) setLink(l *link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.link = l
}

func (h *launcher) Spec() env.Spec { return *h.terms.agreed() }

func (h *launcher) Range() (first, count int) { return h.world, 1 }

func (h *launcher) Advance(worlds []*host.World) error {
	w := worlds[0]
	if _, l := h.current(); l == nil {
		if err := h.restart(); err != nil {
			return err
		}
	}
	p, l := h.current()
	if l == nil {
		return &host.Gone{} // it was aborted as it connected
	}
	l.call(w)
	var a answer
	select {
	case a = <-l.answers:
	case <-p.exited: // something that it started may still hold the connection
		l.part(nil)
		a = <-l.answers
	}
	err := l.take(a, w)
	if err == nil {
		h.played = h.played || w.Step > 0
		return nil
	}
	h.setLink(nil)
	return &host.Gone{Cause: h.bury(p, l, w, err)}
}

// restart starts the game again. Whatever goes wrong with that is one more fault.
func (h *launcher) restart() error {
	err := h.start(context.Background())
	if err == nil || errors.Is(err, errClosed) {
		return err
	}
	return NotRestarted(err)
}

// bury ends a game that is lost, and gives the fault. To say goodbye after some play is none.
func (h *launcher) bury(p *program, l *link, w *host.World, why error) *finding.Finding {
	if isMalformed(why) {
		l.part(why)
		p.end(partingTime)
		return protocolFault(l, why).At(w.Place(""))
	}
	l.part(nil)
	if errors.Is(why, errLeft) && h.played && (!p.end(ExitTime) || p.Succeeded()) {
		return nil
	}
	return p.crash(w.During()).At(w.Place(""))
}

// Busy implements watch.Task.
func (h *launcher) Busy() watchdog.Busy {
	switch _, l := h.current(); {
	case l == nil:
		return watchdog.Busy{Call: -1, Starting: true}
	case l.paused.Load():
		return watchdog.Busy{Call: h.world, Excuse: l.awaiting()}
	}
	return watchdog.Busy{Call: h.world}
}

// Abort implements watch.Task.
func (h *launcher) Abort() (stack string, ended bool) {
	p, l := h.current()
	if p == nil {
		return "", true
	}
	h.setLink(nil)
	stack = p.account(l)
	if l != nil {
		l.part(nil)
	}
	return stack, true
}

func (h *launcher) Close() error {
	h.mu.Lock()
	p, l := h.program, h.link
	h.closed = true
	h.mu.Unlock()
	if l != nil {
		l.part(nil)
		if !l.awaited.Load() { // or else it is stuck in a call
			p.end(ExitTime)
		}
	}
	if p != nil {
		p.end(0)
	}
	return nil
}
