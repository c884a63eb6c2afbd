package game

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
)

const (
	// maxWaiting bounds the games that wait for a free world.
	maxWaiting = 64
	// quietTime is how long one game stands still, while others go on, before that is told.
	quietTime = 2 * time.Second
)

// hall is a live host with a seat for each world. A game takes the first that is free.
type hall struct {
	ctx   context.Context
	door  door
	terms terms
	place string

	bell  chan struct{} // rung when anything has happened
	lobby chan *link
	seats []seat

	mu      sync.Mutex
	links   map[*link]bool // every game that has not been seen off
	refusal error          // of the settings, by the first game
	parting sync.WaitGroup
}

type seat struct {
	game     atomic.Pointer[link] // or nil
	called   bool
	calledAt time.Time
	quiet    bool // it has been told that the game stands still
}

// Listen waits for the first game, for as long as that takes. Others may come and go until the
// hosts are closed. Calls to them end when ctx does, and its observer is told who has come and gone.
func Listen(ctx context.Context, c *config.Config, log *finding.Log) (host.Set, error) {
	token := os.Getenv(tokenVariable)
	at, err := address(c.Environment, token)
	if err != nil {
		return host.Set{}, err
	}
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(at))
	if errors.Is(err, errPortInUse) {
		return host.Set{}, finding.Refuse(fmt.Sprintf("port %d is in use at %s, perhaps by another run", at.Port(), at.Addr()),
			"End that program, or choose another port and give it to the game too.")
	} else if err != nil {
		return host.Set{}, finding.Refuse("cannot listen for games: " + err.Error())
	}
	h := &hall{
		ctx: ctx, terms: terms{settings: c.Env, log: log}, place: listener.Addr().String(),
		bell: make(chan struct{}, 1), lobby: make(chan *link, maxWaiting), seats: make([]seat, c.Worlds), links: map[*link]bool{},
	}
	h.door = door{Acceptor: Acceptor{Listener: listener}, token: token, terms: &h.terms, enter: h.enter, turnAway: h.turnAway}
	h.tell("Waiting for a game to connect to " + h.place)
	for h.door.open(); len(h.lobby) == 0 && err == nil; {
		err = h.wait()
	}
	if err != nil {
		_ = h.Close()
		return host.Set{}, err
	}
	return host.Set{Hosts: []host.Host{h}, Remote: true, Live: true, Async: true}, nil
}

func (h *hall) tell(news string) { watchdog.Tell(h.ctx, news) }

func (h *hall) ring() {
	select {
	case h.bell <- struct{}{}:
	default:
	}
}

func (h *hall) wait() error {
	select {
	case <-h.ctx.Done():
		return h.ctx.Err()
	case <-h.bell:
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.refusal
}

func (h *hall) enter(l *link) {
	l.start(h.ring)
	h.mu.Lock()
	crowded := len(h.links) >= len(h.seats)
	h.links[l] = true
	h.mu.Unlock()
	select {
	case h.lobby <- l:
		h.ring()
		if crowded {
			h.tell(fmt.Sprintf("Every world has a game, so %s at %s waits for one to leave. For more at once, raise worlds.", l.title(), l.conn.RemoteAddr()))
		}
	default:
		err := fmt.Errorf("every world has a game, and %d more are waiting", maxWaiting)
		h.turnAway(l.title(), true, err)
		h.seeOff(l, err)
	}
}

func (h *hall) turnAway(who string, _ bool, why error) {
	begun := h.terms.agreed() != nil
	if _, settings := errors.AsType[settingsError](why); settings && !begun {
		h.mu.Lock()
		h.refusal = finding.Refuse("the settings do not suit "+who, why.Error())
		h.mu.Unlock()
		h.ring()
		return
	}
	warning := refusalWarning(who, why)
	if !begun && !h.terms.log.Has(warning) { // nothing shows findings yet
		h.tell("Still waiting, having " + warning.Message)
	}
	h.terms.log.Add(warning)
}

func (h *hall) seeOff(l *link, fault error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.links[l] {
		delete(h.links, l)
		h.parting.Go(func() { l.part(fault) })
	}
}

func (h *hall) Spec() env.Spec { return *h.terms.agreed() }

func (h *hall) Range() (first, count int) { return 0, len(h.seats) }

// Advance returns as soon as any of the worlds has answered, or lost its game.
func (h *hall) Advance(worlds []*host.World) error {
	for {
		answered, now := false, time.Now()
		for _, w := range worlds {
			h.serve(w, now)
			answered = answered || !w.Pending
		}
		if answered {
			h.noteQuiet(worlds, now)
			return nil
		}
		if err := h.wait(); err != nil {
			return err
		}
	}
}

// serve does all that can be done for a world without waiting.
func (h *hall) serve(w *host.World, now time.Time) {
	s := &h.seats[w.ID]
	l := s.game.Load()
	w.Pending = true
	if l == nil {
		select {
		case l = <-h.lobby:
			s.game.Store(l)
			h.tell(fmt.Sprintf("World %d: %s has connected from %s.", w.ID, l.title(), l.conn.RemoteAddr()))
		default:
			return
		}
	}
	if !s.called {
		s.called, s.calledAt = true, now
		l.call(w)
	}
	select {
	case a := <-l.answers:
		if err := l.take(a, w); err != nil {
			s.game.Store(nil)
			h.lose(l, w, err)
		} else if s.quiet {
			h.tell(fmt.Sprintf("World %d: %s goes on.", w.ID, l.title()))
		}
		w.Pending, s.called, s.quiet = false, false, false
	default:
	}
}

func (h *hall) lose(l *link, w *host.World, why error) {
	w.Left, w.Fault = true, nil
	switch {
	case isMalformed(why):
		w.Fault = protocolFault(l, why).At(w.Place(""))
		h.seeOff(l, why)
		return
	case errors.Is(why, errLost):
		h.terms.log.Add(finding.New(finding.Warning, "game.lost", fmt.Sprintf("%s went without a goodbye: %v", l.title(), why),
			"It may have crashed, or been killed. What it had played was kept, and it can connect again.").At(w.Place("")))
	}
	h.tell(fmt.Sprintf("World %d: %s has left.", w.ID, l.title()))
	h.seeOff(l, nil)
}

func protocolFault(l *link, why error) *finding.Finding {
	return finding.New(finding.Fault, "env.protocol", fmt.Sprintf("%s broke the protocol: %v", l.title(), why))
}

// noteQuiet tells of games that stand still while others go on. When all do, the watchdog tells.
func (h *hall) noteQuiet(worlds []*host.World, now time.Time) {
	for _, w := range worlds {
		if s := &h.seats[w.ID]; s.called && !s.quiet && now.Sub(s.calledAt) >= quietTime {
			s.quiet = true
			h.tell(fmt.Sprintf("World %d: waiting for %s. The others go on.", w.ID, s.game.Load().awaiting()))
		}
	}
}

// Busy implements watch.Task. No wait is a fault: an editor may be paused, or at a breakpoint.
func (h *hall) Busy() watchdog.Busy {
	var games []*link
	for i := range h.seats {
		if l := h.seats[i].game.Load(); l != nil {
			games = append(games, l)
		}
	}
	switch len(games) {
	case 0:
		return watchdog.Busy{Call: -1, Excuse: "a game to connect to " + h.place}
	case 1:
		return watchdog.Busy{Call: -1, Excuse: games[0].awaiting()}
	}
	return watchdog.Busy{Call: -1, Excuse: fmt.Sprintf("any of the %d games, which may be paused", len(games))}
}

// Abort implements watch.Task. It is never called, since every wait has an excuse.
func (h *hall) Abort() (stack string, ended bool) { return "", false }

func (h *hall) Close() error {
	h.door.Close()
	h.mu.Lock()
	for l := range h.links {
		h.parting.Go(func() { l.part(nil) })
	}
	clear(h.links)
	h.mu.Unlock()
	h.parting.Wait()
	return nil
}
