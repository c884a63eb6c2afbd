package launcher

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/lockstep"
)

// Options say which of a run's worlds to open.
type Options struct {
	First, Worlds int
	// Output takes what the games print.
	Output io.Writer
	Log    *finding.Log
	// State means that a critic will read the games' state.
	State bool
}

var errClosed = errors.New("the game has been closed")

// launcher is the host of one world. It starts the world's game, and starts it again whenever it is lost.
type launcher struct {
	protocol Protocol
	options  Options
	world    int
	spec     env.Spec
	// played means that the present process has answered a step.
	played bool
	lockstep.Binding

	mu      sync.Mutex
	process *process
	link    Link // nil until the process has connected, and once it is lost
	closed  bool
}

// Launch starts a game for each world, and returns once all have connected. A world's first game gets a seed
// derived from the given one, and each later game gets that of its first episode.
func Launch(ctx context.Context, protocol Protocol, seed seeds.Seed, o Options) (host.Set, error) {
	set := host.Set{Remote: true}
	hosts := make([]*launcher, o.Worlds)
	problems := make([]error, o.Worlds)
	var starting sync.WaitGroup
	for i := range hosts {
		h := &launcher{protocol: protocol, options: o, world: o.First + i}
		hosts[i] = h
		set.Hosts = append(set.Hosts, h)
		starting.Go(func() { _, problems[i] = h.start(ctx, uint64(seed.Numbered(uint64(h.world)))) })
	}
	starting.Wait()
	err := cmp.Or(problems...)
	if err == nil {
		err = shareSpec(hosts)
	}
	if err != nil {
		_ = set.Close()
		return host.Set{}, err
	}
	return set, nil
}

// shareSpec gives every host the spec of the first one's game.
func shareSpec(hosts []*launcher) error {
	for _, h := range hosts {
		h.spec = hosts[0].link.Spec()
		if err := h.link.Check(h.spec); err != nil {
			return finding.Refuse("the copies of the game do not all have the same spaces", err.Error())
		}
	}
	return nil
}

func (h *launcher) start(ctx context.Context, seed uint64) (Link, error) {
	p, err := h.replaceProcess(seed)
	if err != nil {
		return nil, err
	}
	h.played = false
	cancelKill := context.AfterFunc(ctx, p.Kill)
	link, err := p.connect()
	h.swapLink(link)
	if !cancelKill() {
		return nil, &watchdog.Stuck{Stack: p.abort(nil)}
	}
	if err != nil {
		p.stop(GoodbyeTime)
	}
	return link, err
}

func (h *launcher) replaceProcess(seed uint64) (_ *process, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errClosed
	}
	h.process, err = startProcess(h.protocol, h.world, seed, h.options)
	return h.process, err
}

// restart starts the game again. A failure counts as one more fault, but a game with other spaces stops the run.
func (h *launcher) restart(seed uint64) error {
	h.Unbind()
	link, err := h.start(context.Background(), seed)
	if errors.Is(err, errClosed) {
		return err
	} else if err != nil {
		return host.RestartFailed("the game could not be started again", err)
	}
	if err := link.Check(h.spec); err != nil {
		h.Abort()
		return finding.New(finding.Fault, "env.protocol", "the game was started again, and "+err.Error(),
			"If it has been rebuilt during the run, change it back, and resume.")
	}
	return nil
}

func (h *launcher) current() (*process, Link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.process, h.link
}

func (h *launcher) swapLink(link Link) (old Link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	old, h.link = h.link, link
	return old
}

func (h *launcher) Spec() env.Spec { return h.spec }

func (h *launcher) Range() (first, count int) { return h.world, 1 }

func (h *launcher) Advance(worlds []*host.World) error {
	w := worlds[0]
	if _, link := h.current(); link == nil && w.Step == 0 {
		if err := h.restart(w.Seed); err != nil {
			return err
		}
	}
	p, link := h.current()
	if link == nil { // it has been aborted or closed
		return &host.Gone{}
	}
	defer h.Count(time.Now())
	err := link.Call(w)
	if err == nil && !p.hasFatalError() {
		h.played = h.played || w.Step > 0
		return nil
	}
	if isRefusal(err) {
		return err
	}
	h.swapLink(nil)
	fault := p.callFault(link, err, w.During(), h.played)
	if fault == nil {
		return &host.Gone{}
	}
	return &host.Gone{Cause: fault.At(w.Place(""))}
}

// Bind implements host.Binder.
func (h *launcher) Bind() {
	if p, link := h.current(); link != nil && h.protocol.Lockstep {
		h.Binding.Bind(p.PID(), h.options.Worlds)
	}
}

// Busy implements [watchdog.Task].
func (h *launcher) Busy() watchdog.Busy {
	p, link := h.current()
	if p != nil && p.Debugged() {
		return watchdog.Busy{Call: h.world, WaitingFor: "the game, which a debugger has attached to"}
	}
	if link == nil {
		return watchdog.Busy{Call: -1, Starting: true}
	}
	if description, paused := link.Unanswered(); paused {
		return watchdog.Busy{Call: h.world, WaitingFor: description}
	}
	return watchdog.Busy{Call: h.world}
}

// Abort implements [watchdog.Task].
func (h *launcher) Abort() (stack string, ended bool) {
	p, _ := h.current()
	link := h.swapLink(nil)
	if p != nil {
		stack = p.abort(link)
	}
	if link != nil {
		link.Close(nil)
	}
	return stack, true
}

func (h *launcher) Close() error {
	h.mu.Lock()
	h.closed = true
	p, link := h.process, h.link
	h.link = nil
	h.mu.Unlock()
	if link != nil && link.Close(nil) {
		p.stop(exitTime)
	} else if p != nil {
		p.stop(0)
	}
	return nil
}
