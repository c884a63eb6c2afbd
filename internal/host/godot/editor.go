package godot

import (
	"context"
	"fmt"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
)

// editor is the host of one world, whose game a person starts, pauses and stops. None of that is a fault.
type editor struct {
	scene
	world  int
	spec   env.Spec
	door   *door
	ctx    context.Context
	cancel context.CancelFunc

	mu   sync.Mutex
	link *link // or nil
}

// Listen waits for a game to call, for as long as that takes. Calls to the host end when ctx does.
func Listen(ctx context.Context, c *config.Config, o Options) (host.Set, error) {
	if o.Worlds != 1 {
		return host.Set{}, finding.Refuse(fmt.Sprintf("worlds is %d, and the editor plays one game", o.Worlds), "For more at once, name a build or a project: godot:./game")
	}
	if len(c.Env) > 0 {
		return host.Set{}, finding.Refuse("env settings cannot reach a game that the editor starts", "Set Action Repeat and Speed Up on the Sync node.")
	}
	h := &editor{scene: newScene(c.Godot, o.Log), world: o.First}
	h.ctx, h.cancel = context.WithCancel(ctx)
	var err error
	if h.door, err = openDoor(c.Godot.Port, h.turnAway); err != nil {
		h.cancel()
		return host.Set{}, finding.Refuse(fmt.Sprintf("cannot listen for Godot on port %d: %v", c.Godot.Port, err),
			"If another run has the port, end that one. Or --set godot.port=PORT, and add --port=PORT to the project's Main Run Args.")
	}
	watchdog.Tell(ctx, "Waiting for "+h.Busy().Excuse)
	select {
	case <-ctx.Done():
		err = ctx.Err()
	case a := <-h.door.arrivals:
		h.link = a.link
		if a.err == nil {
			h.spec = describe(a.cast, c.Godot)
			return host.Set{Hosts: []host.Host{h}, Remote: true, Live: true}, nil
		}
		err = refuseGame(a.err)
	}
	_ = h.Close()
	return host.Set{}, err
}

func (h *editor) turnAway(a arrival) {
	warning := refusalWarning(a)
	if h.current() == nil && (isUnfit(a.err) || !h.log.Has(warning)) { // the person is waiting, and may wonder why
		watchdog.Tell(h.ctx, "Still waiting, having "+warning.Message)
	}
	h.log.Add(warning)
}

// admit waits for a game that fits the run. It may have more agents than the last, or fewer.
func (h *editor) admit() (*link, error) {
	for {
		select {
		case <-h.ctx.Done():
			return nil, h.ctx.Err()
		case a := <-h.door.arrivals:
			if a.err == nil {
				a.err = a.cast.differences(h.spec.Groups)
			}
			if a.err == nil {
				h.setLink(a.link)
				return a.link, nil
			}
			a.close()
			h.turnAway(a)
		}
	}
}

func (h *editor) current() *link {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.link
}

// setLink hangs up on the game before.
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
	w, l := worlds[0], h.current()
	if l == nil {
		if l, err = h.admit(); err != nil {
			return err
		}
	}
	if err = h.advance(l, w); err == nil {
		return nil
	}
	h.setLink(nil)
	if isMalformed(err) {
		return &host.Gone{Cause: protocolFault(err).With("The trainer hung up, and waits for the game to be played again.").At(w.Place(""))}
	}
	return &host.Gone{}
}

// Busy implements watch.Task.
func (h *editor) Busy() watchdog.Busy {
	if h.current() == nil {
		return watchdog.Busy{Call: h.world, Excuse: fmt.Sprintf("a Godot game to connect to %s: press Play in the editor", h.door.porch.Listener.Addr())}
	}
	return watchdog.Busy{Call: h.world, Excuse: "the Godot game, which may be paused or at a breakpoint"}
}

// Abort implements watch.Task. It is never called, since every wait has its excuse.
func (h *editor) Abort() (stack string, ended bool) { return "", false }

func (h *editor) Close() error {
	h.cancel()
	h.door.close()
	h.setLink(nil)
	return nil
}
