package cluster

import (
	"archive/zip"
	"cmp"
	"context"
	"io"
	"maps"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

type nodeKey struct{}

var openOnNode OpenWorlds

// ShortenWaits shortens the waits, and lets each fake node have settings of its own.
func ShortenWaits(open OpenWorlds) {
	idleTimeout = 3 * time.Second
	openOnNode = func(ctx context.Context, w Worlds, work func(*config.Config, runner.Runtime) error) error {
		maps.Copy(w.Settings, ctx.Value(nodeKey{}).(*FakeNode).Settings)
		return open(ctx, w, work)
	}
}

// FakeRay runs each worker in this process, on a node of its own.
type FakeRay struct {
	Nodes []*FakeNode
	// Python is the nodes' interpreter.
	Python string

	t       testing.TB
	carried string
	notices chan notice
	life    context.Context
	end     context.CancelFunc
	work    sync.WaitGroup
}

// FakeNode departs from the learner in whatever is set.
type FakeNode struct {
	Name, Version, Token string
	Settings             config.Settings
	// Address is where its workers call, in place of the learner.
	Address string
	// Absent keeps its worker from being started, and Cut loses all that it sends and is sent.
	Absent, Cut atomic.Bool
	Starts      atomic.Int64

	kill atomic.Pointer[context.CancelFunc]
}

// Kill ends the node's worker.
func (n *FakeNode) Kill() { (*n.kill.Load())() }

// Context is that of a run on this cluster.
func (r *FakeRay) Context(t testing.TB) context.Context {
	r.t = t
	return context.WithValue(t.Context(), programKey{}, program{"v1", r.join})
}

func (r *FakeRay) join(_ context.Context, _ *config.Config, l *workArchive, _ io.Writer) (scheduler, error) {
	archive, err := zip.OpenReader(l.archive)
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }()
	r.carried = r.t.TempDir()
	r.notices = make(chan notice, 64)
	r.life, r.end = context.WithCancel(context.Background())
	return r, os.CopyFS(r.carried, archive)
}

func (*FakeRay) Head() string { return "127.0.0.1:6379" }

func (r *FakeRay) Notices() <-chan notice { return r.notices }

func (r *FakeRay) Close() {
	r.end()
	r.work.Wait()
}

// Running reports whether the workers have yet to be ended.
func (r *FakeRay) Running() bool { return r.life.Err() == nil }

func (r *FakeRay) Place(placement WorkerConfig, count int) {
	room := 0
	for slot, n := range r.Nodes[:min(count, len(r.Nodes))] {
		if !n.Absent.Load() {
			room++
		}
		placement := placement
		placement.Slot = slot
		placement.Node = n.Name
		placement.Python = r.Python
		placement.Carried = r.carried
		placement.Address = r.wire(n, placement.Address)
		placement.Token = cmp.Or(n.Token, placement.Token)
		placement.Address = cmp.Or(n.Address, placement.Address)
		r.work.Go(func() { r.keep(n, placement) })
	}
	r.notices <- notice{Room: &room, Resources: "it is a small one"}
}

func (r *FakeRay) keep(n *FakeNode, placement WorkerConfig) {
	for ; r.life.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if n.Absent.Load() || n.Cut.Load() {
			continue
		}
		ctx, kill := context.WithCancel(context.WithValue(r.life, nodeKey{}, n))
		n.kill.Store(&kill)
		n.Starts.Add(1)
		version := "v1"
		if n.Version != "" {
			version = n.Version
		}
		err := Work(ctx, placement, version, openOnNode)
		kill()
		select {
		case r.notices <- notice{Slot: placement.Slot, Node: n.Name, Ended: "Its process said: " + err.Error()}:
		case <-r.life.Done():
		}
	}
}

// wire gives an address that leads to the learner's for as long as the node is not cut off.
func (r *FakeRay) wire(n *FakeNode, learner string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	context.AfterFunc(r.life, func() { _ = listener.Close() })
	carry := func(from, to net.Conn) {
		buffer := make([]byte, 1<<16)
		for count, err := from.Read(buffer); err == nil; count, err = from.Read(buffer) {
			if !n.Cut.Load() {
				_, _ = to.Write(buffer[:count])
			}
		}
		if !n.Cut.Load() {
			_ = to.Close()
		}
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", learner); err == nil {
				context.AfterFunc(r.life, func() {
					_ = near.Close()
					_ = far.Close()
				})
				go carry(near, far)
				go carry(far, near)
			}
		}
	}()
	return listener.Addr().String()
}
