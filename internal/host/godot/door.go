package godot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/surefoot-rl/surefoot/internal/host/game"
)

// greetingTime is how long a caller has to describe its agents.
const greetingTime = 30 * time.Second

// door takes calls on loopback, which is the only address that the plugin dials. It greets all
// callers at once, so that a stranger holds up nobody.
type door struct {
	porch game.Acceptor
	// arrivals has each caller that has been greeted, or has failed to be.
	arrivals chan arrival
	stop     context.CancelFunc
}

// arrival has a link, or the reason why it has none.
type arrival struct {
	*link
	from net.Addr
	err  error
}

// openDoor takes any free port if it is given 0. A caller that is not Godot goes to stranger, on any goroutine.
func openDoor(port int, stranger func(arrival)) (*door, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	d := &door{porch: game.Acceptor{Listener: listener}, arrivals: make(chan arrival), stop: stop}
	d.porch.Open(func(conn net.Conn) { d.greet(ctx, conn, stranger) })
	return d, nil
}

func (d *door) port() int { return d.porch.Listener.Addr().(*net.TCPAddr).Port }

func (d *door) greet(ctx context.Context, conn net.Conn, stranger func(arrival)) {
	a := arrival{link: &link{conn: conn}, from: conn.RemoteAddr()}
	patience, cancel := context.WithTimeout(ctx, greetingTime)
	defer cancel()
	keep := context.AfterFunc(patience, func() { _ = conn.Close() })
	a.err = a.greet()
	if !keep() {
		a.err = fmt.Errorf("it had not described its agents after %v", greetingTime)
	} else if _, lost := errors.AsType[*net.OpError](a.err); lost || errors.Is(a.err, io.EOF) || errors.Is(a.err, io.ErrUnexpectedEOF) {
		a.err = errors.New("it hung up before it had described its agents")
	}
	d.porch.Forget(conn)
	if a.err != nil && !isUnfit(a.err) {
		_ = conn.Close()
		if ctx.Err() == nil {
			stranger(a)
		}
		return
	}
	select {
	case d.arrivals <- a:
	case <-ctx.Done():
		a.close()
	}
}

func (d *door) close() {
	d.stop()
	d.porch.Close()
}
