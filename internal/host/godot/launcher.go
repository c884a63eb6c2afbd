package godot

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/game"
)

// launcher is the host of one world, whose game it starts, and starts again when that is lost.
type launcher struct {
	scene
	options Options
	world   int
	words   []string
	spec    env.Spec

	mu      sync.Mutex
	program *program
	link    *link // nil until the program has connected, and once it is lost
	closed  bool
}

// Launch starts a game for each world, and returns once all have connected.
func Launch(ctx context.Context, c *config.Config, o Options) (host.Set, error) {
	words, source, err := commandLine(c)
	if err == nil && source != nil {
		err = source.prepare(ctx, o.Output)
	}
	if err != nil {
		return host.Set{}, err
	}
	set, hosts, problems := host.Set{Remote: true, Live: true}, make([]*launcher, o.Worlds), make([]error, o.Worlds)
	var starting sync.WaitGroup
	for i := range hosts {
		h := &launcher{scene: newScene(c.Godot, o.Log), options: o, world: o.First + i, words: words}
		hosts[i], set.Hosts = h, append(set.Hosts, h)
		starting.Go(func() {
			problems[i] = h.start(ctx, uint64(seeds.Seed(c.Seed).Named("godot").Numbered(uint64(h.world))))
		})
	}
	starting.Wait()
	err = cmp.Or(problems...)
	for i := 0; err == nil && i < len(hosts); i++ {
		hosts[i].spec = describe(hosts[0].link.cast, c.Godot)
		if why := hosts[i].link.cast.differences(hosts[i].spec.Groups); why != nil {
			err = finding.Refuse("the copies of the game do not all have the same spaces", why.Error())
		}
	}
	if err != nil {
		_ = set.Close()
		if source != nil && ctx.Err() == nil {
			source.forgetImport() // it may have lacked something, such as Blender
		}
		return host.Set{}, err
	}
	return set, nil
}

func (h *launcher) start(ctx context.Context, seed uint64) error {
	h.mu.Lock()
	p, err := (*program)(nil), errClosed
	if !h.closed {
		p, err = startProgram(h.words, uint32(seed)>>1, h.settings, h.options)
	}
	h.program = p
	h.mu.Unlock()
	if err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { p.End(0) })
	l, err := p.connect()
	h.setLink(l)
	if !stop() {
		return &watchdog.Stuck{Stack: p.account(false)}
	}
	if err != nil {
		p.End(0)
		return err
	}
	if p.isBroken() {
		defer h.dismiss()
		return p.scriptFault("as it started")
	}
	go p.follow(l)
	return nil
}

// restart starts the game again. Whatever goes wrong with that is one more fault.
func (h *launcher) restart(seed uint64) error {
	err := h.start(context.Background(), seed)
	if p, l := h.current(); err == nil && l != nil {
		if why := l.cast.differences(h.spec.Groups); why != nil {
			h.dismiss()
			p.End(0)
			return finding.New(finding.Fault, "env.protocol", "the game was started again, and "+why.Error(), "If it has been rebuilt during the run, change it back, and resume.")
		}
	}
	if err == nil || errors.Is(err, errClosed) {
		return err
	}
	return game.NotRestarted(err)
}

func (h *launcher) current() (*program, *link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.program, h.link
}

func (h *launcher) setLink(l *link) (old *link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	old, h.link = h.link, l
	return old
}

// dismiss hangs up, so that the next call starts another game.
func (h *launcher) dismiss() {
	if l := h.setLink(nil); l != nil {
		l.close()
	}
}

func (h *launcher) Spec() env.Spec { return h.spec }

func (h *launcher) Range() (first, count int) { return h.world, 1 }

func (h *launcher) Advance(worlds []*host.World) error {
	w := worlds[0]
	if _, l := h.current(); l == nil && w.Step == 0 {
		if err := h.restart(w.Seed); err != nil {
			return err
		}
	}
	p, l := h.current()
	if l == nil { // it has been aborted or closed
		return &host.Gone{}
	}
	err := h.advance(l, w)
	if len(w.Spoiled) > 0 || l.sentNull() {
		p.suspected.Do(p.awaitError)
	}
	if err == nil && !p.isBroken() {
		p.warnOfErrors(h.log)
		return nil
	}
	fault := p.explain(err, w.During())
	h.dismiss()
	return &host.Gone{Cause: fault.At(w.Place(""))}
}

// Busy implements watch.Task.
func (h *launcher) Busy() watchdog.Busy {
	if _, l := h.current(); l == nil {
		return watchdog.Busy{Call: -1, Starting: true}
	}
	return watchdog.Busy{Call: h.world}
}

// Abort implements watch.Task.
func (h *launcher) Abort() (stack string, ended bool) {
	if p, l := h.current(); p != nil {
		stack = p.account(l != nil)
	}
	h.dismiss()
	return stack, true
}

func (h *launcher) Close() error {
	h.mu.Lock()
	p, idle := h.program, h.link != nil && !h.link.calling.Load()
	h.closed = true
	h.mu.Unlock()
	h.dismiss()
	if idle {
		p.End(game.ExitTime)
	} else if p != nil {
		p.End(0)
	}
	return nil
}
