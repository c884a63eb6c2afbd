package launcher

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
)

// Editor says how to meet a game that a person starts, pauses and stops in an engine's editor. None of that is a fault.
type Editor struct {
	// Engine is its name, such as Godot.
	Engine   string
	Listener net.Listener
	// Handshake is as in [Acceptor].
	Handshake func(net.Conn) (Link, *Rejection)
}

// editorHost is the host of an editor's one world.
type editorHost struct {
	engine   string
	log      *finding.Log
	world    int
	spec     env.Spec
	acceptor Acceptor[connection]
	// These pass on each game that connects, when the run next needs one.
	admitted chan connection
	rejected chan *Rejection
	ctx      context.Context
	cancel   context.CancelFunc

	mu   sync.Mutex
	link Link // or nil
}

// Await waits for a game to connect, for as long as that takes. Calls to the host end when ctx does.
func (e Editor) Await(ctx context.Context, o Options) (_ host.Set, err error) {
	h := &editorHost{
		engine: e.Engine, log: o.Log, world: o.First,
		admitted: make(chan connection), rejected: make(chan *Rejection),
	}
	h.ctx, h.cancel = context.WithCancel(ctx)
	h.acceptor = Acceptor[connection]{
		Listener: e.Listener, Handshake: withSocket(e.Handshake), Admit: h.admit, Reject: h.reject,
	}
	h.acceptor.Start()
	watchdog.Tell(ctx, "Waiting for "+h.Busy().WaitingFor)
	select {
	case c := <-h.admitted:
		h.setLink(c.link, nil)
		h.spec = c.link.Spec()
		return host.Set{Hosts: []host.Host{h}, Remote: true, Live: true}, nil
	case r := <-h.rejected:
		err = finding.Refuse(fmt.Sprintf("the %s game cannot be trained", e.Engine), r.Reason.Error())
	case <-ctx.Done():
		err = ctx.Err()
	}
	_ = h.Close()
	return host.Set{}, err
}

func (h *editorHost) admit(c connection) {
	select {
	case h.admitted <- c:
	case <-h.ctx.Done():
		c.link.Close(nil)
	}
}

func (h *editorHost) reject(r *Rejection) {
	if !r.IsGame {
		h.warn(r)
		return
	}
	select {
	case h.rejected <- r:
	case <-h.ctx.Done():
	}
}

func (h *editorHost) warn(r *Rejection) {
	warning := r.Warning()
	if h.current() == nil && (r.IsGame || !h.log.Has(warning)) { // the person is waiting, and may wonder why
		watchdog.Tell(h.ctx, "Still waiting, having "+warning.Message)
	}
	h.log.Add(warning)
}

// awaitGame waits for a game that has the run's spaces. It may have more agents than the last, or fewer.
func (h *editorHost) awaitGame() (Link, error) {
	for {
		select {
		case <-h.ctx.Done():
			return nil, h.ctx.Err()
		case r := <-h.rejected:
			h.warn(r)
		case c := <-h.admitted:
			err := c.link.Check(h.spec)
			if err == nil {
				h.compareInterval(c.link)
				h.setLink(c.link, nil)
				return c.link, nil
			}
			c.link.Close(err)
			kind := fmt.Sprintf("a %s game", h.engine)
			h.warn(&Rejection{Who: fmt.Sprintf("%s, at %s", kind, c.conn.RemoteAddr()), Kind: kind, Reason: err, IsGame: true})
		}
	}
}

func (h *editorHost) compareInterval(link Link) {
	warning := finding.IntervalChanged(h.spec.Interval, link.Spec().Interval, "the run began at", link.Name())
	if warning != nil {
		h.log.Add(warning)
	}
}

func (h *editorHost) current() Link {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.link
}

// setLink disconnects the previous game, with the reason if it is at fault.
func (h *editorHost) setLink(link Link, fault error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.link != nil {
		h.link.Close(fault)
	}
	h.link = link
}

func (h *editorHost) Spec() env.Spec { return h.spec }

func (h *editorHost) Range() (first, count int) { return h.world, 1 }

func (h *editorHost) Advance(worlds []*host.World) (err error) {
	w, link := worlds[0], h.current()
	if link == nil {
		if link, err = h.awaitGame(); err != nil {
			return err
		}
	}
	if err = link.Call(w); err == nil || isRefusal(err) {
		return err
	}
	if !IsMalformed(err) {
		h.setLink(nil, nil)
		return &host.Gone{}
	}
	h.setLink(nil, err)
	fault := ProtocolFault(link.Name(), err).At(w.Place(""))
	return &host.Gone{Cause: fault.With("The trainer disconnected, and waits for the game to be played again.")}
}

// Busy implements [watchdog.Task].
func (h *editorHost) Busy() watchdog.Busy {
	excuse := fmt.Sprintf("the %s game, which may be paused or at a breakpoint", h.engine)
	if h.current() == nil {
		excuse = fmt.Sprintf("a %s game to connect to %s: press Play in the editor", h.engine, h.acceptor.Listener.Addr())
	}
	return watchdog.Busy{Call: h.world, WaitingFor: excuse}
}

// Abort implements [watchdog.Task]. It is never called, since every wait has its excuse.
func (h *editorHost) Abort() (stack string, ended bool) { return "", false }

func (h *editorHost) Close() error {
	h.cancel()
	h.acceptor.Close()
	h.setLink(nil, nil)
	return nil
}
