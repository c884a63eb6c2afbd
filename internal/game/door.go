package game

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/internal/finding"
)

const (
	// helloTime is how long a caller has to say who it is, and partingTime to hear that it must go.
	helloTime, partingTime = 10 * time.Second, time.Second
	// maxCallers bounds those that have not said so yet. One more pushes out the oldest, so that
	// silent strangers cannot keep a game waiting.
	maxCallers = 64
)

var errToken = errors.New("its token is wrong or missing; give the game the trainer's " + tokenVariable)

// door takes calls, and passes on the games that may come in. No caller can hold up another.
type door struct {
	listener net.Listener
	token    string
	terms    *terms
	// enter gets each game that has been admitted, and turnAway the reason for each caller that
	// has not. Known means that it gave the token. Any goroutine may call them.
	enter    func(*link)
	turnAway func(who string, known bool, why error)

	mu       sync.Mutex
	callers  []net.Conn
	closed   bool
	greeting sync.WaitGroup
}

func (d *door) open() { d.greeting.Go(d.accept) }

func (d *door) accept() {
	for {
		conn, err := d.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // as when there are no more files, which may pass
			time.Sleep(50 * time.Millisecond)
			continue
		}
		d.mu.Lock()
		if d.callers = append(d.callers, conn); len(d.callers) > maxCallers || d.closed {
			_, d.callers = d.callers[0].Close(), d.callers[1:]
		}
		d.mu.Unlock()
		d.greeting.Go(func() { d.greet(conn) })
	}
}

func (d *door) greet(conn net.Conn) {
	_ = conn.SetDeadline(time.Now().Add(helloTime))
	h, err := readHello(conn)
	known := subtle.ConstantTimeCompare([]byte(h.Token), []byte(d.token)) == 1 || d.token == ""
	var welcome []byte
	if err == nil && !known {
		err = errToken
	} else if err == nil {
		welcome, err = d.terms.admit(&h)
	}
	if err == nil && d.forget(conn) {
		_ = conn.SetDeadline(time.Time{})
		d.enter(newLink(conn, h, welcome, d.terms))
		return
	}
	defer func() { _, _ = d.forget(conn), conn.Close() }()
	if err == nil || errors.Is(err, errStranger) && d.isClosed() {
		return
	}
	who := "a caller"
	if known && h.Name != "" {
		who = h.title()
	}
	who = fmt.Sprintf("%s at %s", who, conn.RemoteAddr())
	if errors.Is(err, errStranger) {
		d.turnAway(who, known, err)
		return
	}
	_ = conn.SetDeadline(time.Now().Add(partingTime))
	_, _ = conn.Write(bye(refused, err.Error()))
	d.turnAway(who, known, err)
	_, _ = io.Copy(io.Discard, conn) // to close with bytes unread would reset the connection, and lose the reason
}

// forget takes a connection off the list of callers, and reports whether it was still on it.
func (d *door) forget(conn net.Conn) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	before := len(d.callers)
	d.callers = slices.DeleteFunc(d.callers, func(c net.Conn) bool { return c == conn })
	return len(d.callers) < before
}

func (d *door) isClosed() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.closed
}

// close returns once nobody else can come in.
func (d *door) close() {
	d.mu.Lock()
	_ = d.listener.Close()
	for _, conn := range d.callers {
		_ = conn.Close()
	}
	d.callers, d.closed = nil, true
	d.mu.Unlock()
	d.greeting.Wait()
}

// refusalWarning tells of a caller that was turned away. Those with one reason are merged.
func refusalWarning(who string, why error) *finding.Finding {
	headline, details, _ := strings.Cut(why.Error(), "\n")
	kind := headline[:min(len(headline), 20)]
	return finding.Apart(finding.New(finding.Warning, "game.refused", fmt.Sprintf("turned away %s: %s", who, headline), details), kind)
}
