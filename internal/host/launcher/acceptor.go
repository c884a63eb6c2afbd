package launcher

import (
	"cmp"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// maxPending bounds the connections whose handshakes have not finished. One more closes the oldest, so that
// silent callers cannot keep a game out.
const maxPending = 64

// GoodbyeTime is how long the other side has to read a last message.
const GoodbyeTime = time.Second

// Rejection is a failed handshake.
type Rejection struct {
	// Who names the caller and its address.
	Who    string
	Reason error
	// IsGame means that the caller is the user's game, and not some other program that found the port.
	IsGame bool
	// Quiet means that it is not worth reporting, so Reject is not called.
	Quiet bool
	// Goodbye, if any, is sent to the caller before the connection is closed.
	Goodbye []byte
	// Answer, if set, takes the place of Goodbye in a protocol whose own server writes to the connection.
	Answer func()
	// Kind is the same for rejections whose warnings are merged. By default it is the start of the reason.
	Kind string
}

// Warning reports the rejection.
func (r *Rejection) Warning() *finding.Finding {
	headline, details, _ := strings.Cut(r.Reason.Error(), "\n")
	warning := finding.New(finding.Warning, "game.refused", "turned away "+r.Who+": "+headline, details)
	return finding.Apart(warning, cmp.Or(r.Kind, headline[:min(len(headline), 20)]))
}

// Acceptor accepts connections, and runs each one's handshake on its own goroutine, so that no caller can hold up
// another. Admit and Reject are called on that goroutine.
type Acceptor[L any] struct {
	Listener net.Listener
	// Handshake gives a link or a rejection. It sets a deadline on the connection, which is cleared afterwards.
	Handshake func(net.Conn) (L, *Rejection)
	Admit     func(L)
	// Reject is called while the connection is still open.
	Reject func(*Rejection)

	mu      sync.Mutex
	pending []net.Conn
	closed  bool
	running sync.WaitGroup
}

// ListenLocal listens on the loopback address. With port 0 it takes any free one.
func ListenLocal(port int) (*net.TCPListener, error) {
	return net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
}

// Start begins to accept connections.
func (a *Acceptor[L]) Start() { a.running.Go(a.accept) }

func (a *Acceptor[L]) accept() {
	for {
		conn, err := a.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // as when file descriptors have run out, which may pass
			time.Sleep(50 * time.Millisecond)
			continue
		}
		a.track(conn)
		a.running.Go(func() { a.serve(conn) })
	}
}

func (a *Acceptor[L]) serve(conn net.Conn) {
	link, rejection := a.Handshake(conn)
	open := a.untrack(conn)
	if rejection == nil && open {
		_ = conn.SetDeadline(time.Time{})
		a.Admit(link)
		return
	}
	defer func() { _ = conn.Close() }()
	if rejection == nil || rejection.Quiet || !rejection.IsGame && a.isClosed() {
		return
	}
	a.Reject(rejection)
	if rejection.Answer != nil {
		rejection.Answer()
	}
	if rejection.Goodbye != nil {
		_ = conn.SetDeadline(time.Now().Add(GoodbyeTime))
		_, _ = conn.Write(rejection.Goodbye)
		a.track(conn)
		_, _ = io.Copy(io.Discard, conn) // closing with bytes unread would reset the connection, and lose the goodbye
		a.untrack(conn)
	}
}

// track adds a connection to those that Close, or too many newer ones, will close.
func (a *Acceptor[L]) track(conn net.Conn) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pending = append(a.pending, conn)
	if len(a.pending) > maxPending || a.closed {
		_ = a.pending[0].Close()
		a.pending = a.pending[1:]
	}
}

// untrack undoes track, and reports whether the connection is still open.
func (a *Acceptor[L]) untrack(conn net.Conn) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	before := len(a.pending)
	a.pending = slices.DeleteFunc(a.pending, func(c net.Conn) bool { return c == conn })
	return len(a.pending) < before
}

func (a *Acceptor[L]) isClosed() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.closed
}

// Close stops listening, and closes the connections that have not been admitted. When it returns, Admit and
// Reject will not be called again.
func (a *Acceptor[L]) Close() {
	a.mu.Lock()
	_ = a.Listener.Close()
	for _, conn := range a.pending {
		_ = conn.Close()
	}
	a.pending, a.closed = nil, true
	a.mu.Unlock()
	a.running.Wait()
}
