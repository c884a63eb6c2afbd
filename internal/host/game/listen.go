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
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

const (
	// maxWaiting bounds the games that wait for a free world.
	maxWaiting = 64
	// idleTime is how long a game may leave a call unanswered, while others play, before the user is told.
	idleTime = 2 * time.Second
)

// lobby is the host of games that connect by themselves. Each takes the first world that has no game.
type lobby struct {
	ctx      context.Context
	acceptor launcher.Acceptor[*link]
	shared   sharedSpec
	address  string

	wake   chan struct{} // signalled when a game connects, answers or leaves
	queue  chan *link
	worlds []worldState

	mu      sync.Mutex
	links   map[*link]bool // every game that has not been disconnected
	refusal error          // set if the first game does not take the env.NAME settings
	closing sync.WaitGroup
}

type worldState struct {
	game         atomic.Pointer[link] // or nil
	called       bool
	calledAt     time.Time
	reportedIdle bool // the user has been told that the game is not answering
}

// Listen waits for the first game, for as long as that takes. Others may come and go until the hosts are closed. Calls
// to them end when ctx does, and the observer in ctx is told of each game that connects or leaves.
func Listen(ctx context.Context, c *config.Config, o launcher.Options) (host.Set, error) {
	token := os.Getenv(tokenVariable)
	at, err := address(c.Environment, token)
	if err != nil {
		return host.Set{}, err
	}
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(at))
	if errors.Is(err, errPortInUse) {
		cause := fmt.Sprintf("port %d is in use at %s, perhaps by another run", at.Port(), at.Addr())
		return host.Set{}, finding.Refuse(cause, "End that program, or choose another port and give it to the game too.")
	} else if err != nil {
		return host.Set{}, finding.Refuse("cannot listen for games: " + err.Error())
	}
	h := &lobby{
		ctx:     ctx,
		shared:  sharedSpec{settings: c.Env, state: o.State, log: o.Log},
		address: listener.Addr().String(),
		wake:    make(chan struct{}, 1),
		queue:   make(chan *link, maxWaiting),
		worlds:  make([]worldState, c.Worlds),
		links:   map[*link]bool{},
	}
	h.acceptor = launcher.Acceptor[*link]{
		Listener:  listener,
		Handshake: func(conn net.Conn) (*link, *launcher.Rejection) { return handshake(conn, token, &h.shared) },
		Admit:     h.admit,
		Reject:    h.reject,
	}
	h.tell("Waiting for a game to connect to " + h.address)
	h.acceptor.Start()
	for len(h.queue) == 0 && err == nil {
		err = h.wait()
	}
	if err != nil {
		_ = h.Close()
		return host.Set{}, err
	}
	return host.Set{Hosts: []host.Host{h}, Remote: true, Live: true, Async: true}, nil
}

func (h *lobby) tell(message string) { watchdog.Tell(h.ctx, message) }

func (h *lobby) notify() {
	select {
	case h.wake <- struct{}{}:
	default:
	}
}

func (h *lobby) wait() error {
	select {
	case <-h.ctx.Done():
		return h.ctx.Err()
	case <-h.wake:
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.refusal
}

func (h *lobby) admit(l *link) {
	l.start(h.notify)
	h.mu.Lock()
	full := len(h.links) >= len(h.worlds)
	h.links[l] = true
	h.mu.Unlock()
	select {
	case h.queue <- l:
		h.notify()
		if full {
			h.tell(fmt.Sprintf("Every world has a game, so %s at %s waits for one to leave. "+
				"For more at once, raise worlds.", l.title(), l.conn.RemoteAddr()))
		}
	default:
		err := fmt.Errorf("every world has a game, and %d more are waiting", maxWaiting)
		h.reject(&launcher.Rejection{Who: l.title(), Reason: err})
		h.disconnect(l, err)
	}
}

func (h *lobby) reject(r *launcher.Rejection) {
	begun := h.shared.hasGame()
	if _, settings := errors.AsType[settingsError](r.Reason); settings && !begun {
		h.mu.Lock()
		h.refusal = finding.Refuse("the settings do not suit "+r.Who, r.Reason.Error())
		h.mu.Unlock()
		h.notify()
		return
	}
	warning := r.Warning()
	if !begun && !h.shared.log.Has(warning) { // findings are not shown until the run has begun
		h.tell("Still waiting, having " + warning.Message)
	}
	h.shared.log.Add(warning)
}

func (h *lobby) disconnect(l *link, fault error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.links[l] {
		delete(h.links, l)
		h.closing.Go(func() { l.close(fault) })
	}
}

func (h *lobby) Spec() env.Spec { return h.shared.get() }

func (h *lobby) Range() (first, count int) { return 0, len(h.worlds) }

// Advance returns as soon as any of the worlds has answered, or lost its game.
func (h *lobby) Advance(worlds []*host.World) error {
	for {
		now := time.Now()
		answered := false
		for _, w := range worlds {
			h.serve(w, now)
			answered = answered || !w.Pending
		}
		if answered {
			h.reportIdle(worlds, now)
			return nil
		}
		if err := h.wait(); err != nil {
			return err
		}
	}
}

// serve does all that can be done for a world without waiting.
func (h *lobby) serve(w *host.World, now time.Time) {
	s := &h.worlds[w.ID]
	l := s.game.Load()
	w.Pending = true
	if l == nil {
		select {
		case l = <-h.queue:
			s.game.Store(l)
			h.tell(fmt.Sprintf("World %d: %s has connected from %s.", w.ID, l.title(), l.conn.RemoteAddr()))
		default:
			return
		}
	}
	if !s.called {
		s.called, s.calledAt = true, now
		l.send(w)
	}
	select {
	case a := <-l.answers:
		if err := l.apply(a, w); err != nil {
			s.game.Store(nil)
			h.lose(l, w, err)
		} else if s.reportedIdle {
			h.tell(fmt.Sprintf("World %d: %s goes on.", w.ID, l.title()))
		}
		w.Pending = false
		s.called, s.reportedIdle = false, false
	default:
	}
}

func (h *lobby) lose(l *link, w *host.World, why error) {
	w.Left, w.Fault = true, nil
	switch {
	case launcher.IsMalformed(why):
		w.Fault = launcher.ProtocolFault(l.title(), why).At(w.Place(""))
		h.disconnect(l, why)
		return
	case errors.Is(why, errLost):
		headline := fmt.Sprintf("%s disconnected without closing properly: %v", l.title(), why)
		advice := "It may have crashed, or been killed. What it had played was kept, and it can connect again."
		h.shared.log.Add(finding.New(finding.Warning, "game.lost", headline, advice).At(w.Place("")))
	}
	h.tell(fmt.Sprintf("World %d: %s has left.", w.ID, l.title()))
	h.disconnect(l, nil)
}

// reportIdle tells the user of games that do not answer while others do. If none does, the watchdog says so.
func (h *lobby) reportIdle(worlds []*host.World, now time.Time) {
	for _, w := range worlds {
		if s := &h.worlds[w.ID]; s.called && !s.reportedIdle && now.Sub(s.calledAt) >= idleTime {
			s.reportedIdle = true
			h.tell(fmt.Sprintf("World %d: waiting for %s. The others go on.", w.ID, s.game.Load().awaiting()))
		}
	}
}

// Busy implements [watchdog.Task]. No wait is a fault: an editor may be paused, or at a breakpoint.
func (h *lobby) Busy() watchdog.Busy {
	var games []*link
	for i := range h.worlds {
		if l := h.worlds[i].game.Load(); l != nil {
			games = append(games, l)
		}
	}
	switch len(games) {
	case 0:
		return watchdog.Busy{Call: -1, WaitingFor: "a game to connect to " + h.address}
	case 1:
		return watchdog.Busy{Call: -1, WaitingFor: games[0].awaiting()}
	}
	return watchdog.Busy{Call: -1, WaitingFor: fmt.Sprintf("any of the %d games, which may be paused", len(games))}
}

// Abort implements [watchdog.Task]. It is never called, since every wait has an excuse.
func (h *lobby) Abort() (stack string, ended bool) { return "", false }

func (h *lobby) Close() error {
	h.acceptor.Close()
	h.mu.Lock()
	for l := range h.links {
		h.closing.Go(func() { l.close(nil) })
	}
	clear(h.links)
	h.mu.Unlock()
	h.closing.Wait()
	return nil
}
