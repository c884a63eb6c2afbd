package game

import (
	"errors"
	"net"
	"slices"
	"sync"
	"time"
)

// maxCallers bounds those that have not said who they are. One more pushes out the oldest, so that
// silent strangers cannot keep a game waiting.
const maxCallers = 64

// Acceptor holds the callers at a port until they have been greeted, in whatever protocol. No caller
// can hold up another.
type Acceptor struct {
	Listener net.Listener

	mu       sync.Mutex
	callers  []net.Conn
	closed   bool
	greeting sync.WaitGroup
}

// Open greets each caller on a goroutine of its own.
func (p *Acceptor) Open(greet func(net.Conn)) { p.greeting.Go(func() { p.accept(greet) }) }

func (p *Acceptor) accept(greet func(net.Conn)) {
	for {
		conn, err := p.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // as when there are no more files, which may pass
			time.Sleep(50 * time.Millisecond)
			continue
		}
		p.mu.Lock()
		if p.callers = append(p.callers, conn); len(p.callers) > maxCallers || p.closed {
			_, p.callers = p.callers[0].Close(), p.callers[1:]
		}
		p.mu.Unlock()
		p.greeting.Go(func() { greet(conn) })
	}
}

// Forget takes a connection off the list of callers, and reports whether it was still on it.
func (p *Acceptor) Forget(conn net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := len(p.callers)
	p.callers = slices.DeleteFunc(p.callers, func(c net.Conn) bool { return c == conn })
	return len(p.callers) < before
}

func (p *Acceptor) isClosed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}

// Close hangs up on the callers, and returns once nobody else can come in.
func (p *Acceptor) Close() {
	p.mu.Lock()
	_ = p.Listener.Close()
	for _, conn := range p.callers {
		_ = conn.Close()
	}
	p.callers, p.closed = nil, true
	p.mu.Unlock()
	p.greeting.Wait()
}
