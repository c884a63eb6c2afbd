package unity

import (
	"fmt"
	"net"
	"sync"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// portTries is how many ports are tried for one game.
const portTries = 1000

// listenFrom takes the first free port from one on, or any if that is 0.
func listenFrom(base int) (listener net.Listener, err error) {
	for i := range portTries {
		port := base
		if base > 0 {
			port += i
		}
		if listener, err = listenLoopback(port); err == nil {
			return listener, nil
		}
	}
	return nil, finding.Refuse(fmt.Sprintf("found no free port for the game: %v", err))
}

// hasIPv6 reports whether this machine has the address ::1.
var hasIPv6 = sync.OnceValue(func() bool {
	listener, err := net.ListenTCP("tcp6", &net.TCPAddr{IP: net.IPv6loopback})
	if err == nil {
		_ = listener.Close()
	}
	return err == nil
})

// listenLoopback takes a port on both addresses that localhost may mean to the game.
func listenLoopback(port int) (net.Listener, error) {
	first, err := launcher.ListenLocal(port)
	if err != nil {
		return nil, err
	}
	if !hasIPv6() {
		return first, nil
	}
	second, err := net.ListenTCP("tcp6", &net.TCPAddr{IP: net.IPv6loopback, Port: first.Addr().(*net.TCPAddr).Port})
	if err != nil {
		_ = first.Close()
		return nil, err
	}
	l := &dualListener{Listener: first, second: second, accepted: make(chan accepted), closed: make(chan struct{})}
	go l.forward(first)
	go l.forward(second)
	return l, nil
}

// dualListener accepts from two listeners, and has the first one's address.
type dualListener struct {
	net.Listener
	second    net.Listener
	accepted  chan accepted
	closed    chan struct{}
	closeOnce sync.Once
}

type accepted struct {
	conn net.Conn
	err  error
}

func (l *dualListener) forward(from net.Listener) {
	for {
		conn, err := from.Accept()
		select {
		case l.accepted <- accepted{conn, err}:
		case <-l.closed:
			if err == nil {
				_ = conn.Close()
			}
			return
		}
	}
}

func (l *dualListener) Accept() (net.Conn, error) {
	select {
	case a := <-l.accepted:
		return a.conn, a.err
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *dualListener) Close() error {
	l.closeOnce.Do(func() { close(l.closed) })
	_ = l.second.Close()
	return l.Listener.Close()
}
