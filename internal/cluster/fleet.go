// Package cluster runs a run's worlds on other machines.
//
// Ray places and restarts the workers, and carries their files. All else goes straight between
// each worker and the learner, over a connection that needs the run's token.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/train"
	"github.com/surefoot-rl/surefoot/internal/watch"
)

const (
	// lateStart is how long the first worker that is ready waits for the others.
	lateStart = 10 * time.Second
	// showAfter is how long a wait lasts before the user is told of it.
	showAfter = 3 * time.Second
)

// placer starts workers, and starts them again when they end.
type placer interface {
	// Head is an address that the nodes can reach.
	Head() string
	Place(post Post, count int)
	Notices() <-chan notice
	Close()
}

// notice is news from a placer.
type notice struct {
	// Head is in the first alone.
	Head string `json:"head"`
	// Room is how many of the workers fit on the cluster as it is, and Resources says what it has.
	Room      *int   `json:"room"`
	Resources string `json:"resources"`
	// Ended says how the worker of a slot did.
	Slot  int    `json:"slot"`
	Node  string `json:"node"`
	Ended string `json:"ended"`
	// Failure means that the placer can do no more.
	Failure string `json:"failure"`
}

// Fleet is the learner's side of a cluster. It implements train.Remote.
// But for the methods that say otherwise, one goroutine at a time uses it.
type Fleet struct {
	config   *config.Config
	version  string
	settings string // for the workers
	log      *finding.Log
	prints   io.Writer
	placer   placer
	learner  train.Learner

	life    context.Context
	end     context.CancelFunc
	halted  chan struct{}
	halting atomic.Bool
	events  chan event
	traffic traffic

	slots   []slot
	spec    *env.Spec
	worlds  rollout.Snapshot
	room    notice
	serving bool      // the run has begun
	alone   time.Time // since when there has been no worker
	lastEnd string    // how a worker last ended

	batch
	summary, waiting atomic.Pointer[string]
}

// Options say who the learner is.
type Options struct {
	Config *config.Config
	Log    *finding.Log
	// Prints takes what the worlds print.
	Prints io.Writer
}

type programKey struct{}

// program is the one that runs on the learner and on the nodes.
type program struct {
	version string
	join    func(ctx context.Context, c *config.Config, l *luggage, output io.Writer) (placer, error)
}

// WithProgram says that this program has the commands that nodes run, and gives its version.
func WithProgram(ctx context.Context, version string) context.Context {
	return context.WithValue(ctx, programKey{}, program{version, startRay})
}

// Size is the number of workers that a run asks for. With workers=0, those wait for which there is no room.
func Size(c *config.Config) int { return cmp.Or(c.Workers, c.Worlds) }

// Start places the workers, and returns once they have made their worlds.
func Start(ctx context.Context, o Options) (*Fleet, error) {
	self, isProgram := ctx.Value(programKey{}).(program)
	if !isProgram {
		return nil, finding.Refuse("the nodes of a cluster run this same program, which must therefore have Surefoot's commands",
			"Register your worlds, call cli.Main(), and give it: train WORLD --set cluster=ray")
	}
	luggage, err := packLuggage(o.Config)
	if err != nil {
		return nil, err
	}
	defer luggage.discard()
	r, err := self.join(ctx, o.Config, luggage, o.Prints)
	if err != nil {
		return nil, err
	}
	return start(ctx, o, self.version, luggage.settings, r)
}

func start(ctx context.Context, o Options, version, settings string, p placer) (*Fleet, error) {
	c := o.Config
	f := &Fleet{
		config: c, version: version, settings: settings, log: o.Log, prints: o.Prints, placer: p,
		halted: make(chan struct{}), events: make(chan event, 4*Size(c)), slots: make([]slot, Size(c)), batch: newBatch(), alone: time.Now(),
	}
	f.life, f.end = context.WithCancel(context.WithoutCancel(ctx))
	f.describe()
	listener, address, err := listen(c.Ray.Listen, p.Head())
	if err == nil {
		post := Post{Address: address, Token: rand.Text()}
		f.whenClosed(func() { _ = listener.Close() })
		go f.admit(listener, post.Token)
		p.Place(post, len(f.slots))
		err = f.muster(ctx)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// listen opens the learner's port, and gives the address by which the nodes are to call it.
func listen(wanted, head string) (_ net.Listener, address string, err error) {
	host, port, _ := net.SplitHostPort(cmp.Or(wanted, ":0"))
	own := host
	if host == "" || net.ParseIP(host).IsUnspecified() {
		route, err := net.Dial("udp", head) // which sends nothing
		if err != nil {
			return nil, "", finding.Refuse("cannot tell this machine's address in the cluster: "+err.Error(), "Give it: --set ray.listen=IP:PORT")
		}
		own, _, _ = net.SplitHostPort(route.LocalAddr().String())
		_ = route.Close()
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, own), port))
	if err != nil {
		return nil, "", finding.Refuse("cannot listen for workers: "+err.Error(), "Choose another address: --set ray.listen=IP:PORT")
	}
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return listener, net.JoinHostPort(own, port), nil
}

// muster waits for all the workers that there is room for, or for some of them and a while.
func (f *Fleet) muster(ctx context.Context) error {
	began, firstReady, told := time.Now(), time.Time{}, time.Time{}
	for {
		ready := len(f.ready())
		if ready > 0 && firstReady.IsZero() {
			firstReady = time.Now()
		}
		if ready > 0 && (f.room.Room != nil && ready >= *f.room.Room || time.Since(firstReady) > lateStart) {
			return nil
		}
		noRoom := f.room.Room != nil && *f.room.Room == 0
		if (noRoom || time.Since(began) > showAfter) && time.Since(told) > 30*time.Second {
			told = time.Now()
			watch.Tell(ctx, f.awaited(time.Since(began)))
		}
		if err := f.attendOne(ctx.Done(), time.Now().Add(beatEvery/4)); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
}

// awaited says what a fleet with no worker is waiting for.
func (f *Fleet) awaited(lasted time.Duration) string {
	what := "the workers to start"
	if f.room.Room != nil && *f.room.Room == 0 {
		what = fmt.Sprintf("room on the cluster: a worker needs %s, and %s", cpus(f.config), f.room.Resources)
	} else if f.serving {
		what = "a worker, since all are lost"
	}
	return fmt.Sprintf("Waiting for %s (%v so far)", what, lasted.Truncate(time.Second))
}

// attendOne deals with one event or notice, if any comes in time. It fails with rollout.ErrHalted once stop closes.
func (f *Fleet) attendOne(stop <-chan struct{}, until time.Time) error {
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	var err error
	select {
	case e := <-f.events:
		err = f.handle(e)
	case n := <-f.placer.Notices():
		err = f.heed(n)
	case <-stop:
		return rollout.ErrHalted
	case <-timer.C:
	}
	return cmp.Or(err, f.checkPatience())
}

func (f *Fleet) whenClosed(do func()) (stop func() bool) { return context.AfterFunc(f.life, do) }

// Close ends the workers. It may be called again.
func (f *Fleet) Close() {
	if f.life.Err() == nil {
		f.end()
		f.placer.Close()
	}
}

// Halt makes collecting stop, for good. Any goroutine may call it.
func (f *Fleet) Halt() {
	if !f.halting.Swap(true) {
		close(f.halted)
	}
}

// Spec is that of every world.
func (f *Fleet) Spec() env.Spec { return *f.spec }

// Serve implements train.Remote.
func (f *Fleet) Serve(l train.Learner) { f.learner, f.serving = l, true }

// Describe says what runs the worlds. Any goroutine may call it.
func (f *Fleet) Describe() string { return *f.summary.Load() }

// Waiting says what collecting has long been waiting for. Any goroutine may call it.
func (f *Fleet) Waiting() string { return *cmp.Or(f.waiting.Load(), new("")) }

// CanSave is false: the worlds of a cluster resume with new episodes.
func (*Fleet) CanSave() bool { return false }

// Save adds nothing to what Count gives.
func (*Fleet) Save(*rollout.Snapshot) error { return nil }

// Count notes each world's episodes and births.
func (f *Fleet) Count(s *rollout.Snapshot) { *s = f.worlds.Fit(f.config.Worlds) }

// Load makes the worlds go on from those counts.
func (f *Fleet) Load(s rollout.Snapshot) error {
	f.worlds = s.Fit(f.config.Worlds)
	return nil
}

// NoteEndless does nothing, since the workers warn of endless episodes as they meet them.
func (*Fleet) NoteEndless() {}

// cpus says what a worker asks Ray for.
func cpus(c *config.Config) string {
	if c.Ray.CPUs == 1 {
		return "1 CPU"
	}
	return fmt.Sprint(c.Ray.CPUs, " CPUs")
}
