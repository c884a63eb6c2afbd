package godot

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// editor is the host of one world, whose game a person starts, pauses and stops. None of that is a fault.
type editor struct {
	translator
	world    int
	spec     env.Spec
	acceptor launcher.Acceptor[*link]
	// These pass on each game that connects, when the run next needs one.
	admitted chan *link
	rejected chan *launcher.Rejection
	ctx      context.Context
	cancel   context.CancelFunc

	mu   sync.Mutex
	link *link // or nil
}

// Listen waits for a game to connect, for as long as that takes. Calls to the host end when ctx does.
func Listen(ctx context.Context, c *config.Config, o launcher.Options) (host.Set, error) {
	if o.Worlds != 1 {
		return host.Set{}, finding.Refuse(fmt.Sprintf("worlds is %d, and the editor plays one game", o.Worlds),
			"For more at once, name a build or a project: godot:./game")
	}
	if len(c.Env) > 0 {
		return host.Set{}, finding.Refuse("env settings cannot reach a game that the editor starts",
			"Set Action Repeat and Speed Up on the Sync node.")
	}
	listener, err := launcher.ListenLocal(c.Godot.Port) // the plugin connects to no other address
	if err != nil {
		return host.Set{}, finding.Refuse(fmt.Sprintf("cannot listen for Godot on port %d: %v", c.Godot.Port, err),
			"If another run has the port, end that one. "+
				"Or --set godot.port=PORT, and add --port=PORT to the project's Main Run Args.")
	}
	h := &editor{
		translator: newTranslator(c.Godot, o),
		world:      o.First,
		admitted:   make(chan *link),
		rejected:   make(chan *launcher.Rejection),
	}
	h.ctx, h.cancel = context.WithCancel(ctx)
	greet := func(conn net.Conn) (*link, *launcher.Rejection) {
		l, rejection := handshake(conn)
		if rejection == nil {
			l.look(c)
		}
		return l, rejection
	}
	h.acceptor = launcher.Acceptor[*link]{Listener: listener, Handshake: greet, Admit: h.admit, Reject: h.reject}
	h.acceptor.Start()
	watchdog.Tell(ctx, "Waiting for "+h.Busy().WaitingFor)
	select {
	case l := <-h.admitted:
		h.setLink(l)
		h.spec = h.describe(l)
		return host.Set{Hosts: []host.Host{h}, Remote: true, Live: true}, nil
	case r := <-h.rejected:
		err = finding.Refuse(gameName+" cannot be trained", r.Reason.Error())
	case <-ctx.Done():
		err = ctx.Err()
	}
	_ = h.Close()
	return host.Set{}, err
}

func (h *editor) admit(l *link) {
	select {
	case h.admitted <- l:
	case <-h.ctx.Done():
		l.close()
	}
}

func (h *editor) reject(r *launcher.Rejection) {
	if !r.IsGame {
		h.warn(r)
		return
	}
	select {
	case h.rejected <- r:
	case <-h.ctx.Done():
	}
}

func (h *editor) warn(r *launcher.Rejection) {
	warning := r.Warning()
	if h.current() == nil && (r.IsGame || !h.log.Has(warning)) { // the person is waiting, and may wonder why
		watchdog.Tell(h.ctx, "Still waiting, having "+warning.Message)
	}
	h.log.Add(warning)
}

// awaitGame waits for a game that has the run's spaces. It may have more agents than the last, or fewer.
func (h *editor) awaitGame() (*link, error) {
	for {
		select {
		case <-h.ctx.Done():
			return nil, h.ctx.Err()
		case r := <-h.rejected:
			h.warn(r)
		case l := <-h.admitted:
			err := h.differences(l, h.spec)
			if err == nil {
				h.setLink(l)
				return l, nil
			}
			l.close()
			h.warn(l.rejection(err))
		}
	}
}

func (h *editor) current() *link {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.link
}

// setLink disconnects the previous game.
func (h *editor) setLink(l *link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.link != nil {
		h.link.close()
	}
	h.link = l
}

func (h *editor) Spec() env.Spec { return h.spec }

func (h *editor) Range() (first, count int) { return h.world, 1 }

func (h *editor) Advance(worlds []*host.World) (err error) {
	w := worlds[0]
	l := h.current()
	if l == nil {
		if l, err = h.awaitGame(); err != nil {
			return err
		}
	}
	if err = h.advance(l, w); err == nil {
		return nil
	}
	h.setLink(nil)
	if launcher.IsMalformed(err) {
		fault := launcher.ProtocolFault(gameName, err).At(w.Place(""))
		return &host.Gone{Cause: fault.With("The trainer disconnected, and waits for the game to be played again.")}
	}
	return &host.Gone{}
}

// Busy implements [watchdog.Task].
func (h *editor) Busy() watchdog.Busy {
	if h.current() == nil {
		excuse := fmt.Sprintf("a Godot game to connect to %s: press Play in the editor", h.acceptor.Listener.Addr())
		return watchdog.Busy{Call: h.world, WaitingFor: excuse}
	}
	return watchdog.Busy{Call: h.world, WaitingFor: "the Godot game, which may be paused or at a breakpoint"}
}

// Abort implements [watchdog.Task]. It is never called, since every wait has its excuse.
func (h *editor) Abort() (stack string, ended bool) { return "", false }

func (h *editor) Close() error {
	h.cancel()
	h.acceptor.Close()
	h.setLink(nil)
	return nil
}
