// Package lockstep makes a round trip to another process on this machine cheap.
//
// A goroutine that waits on a socket gives up its thread, and the answer then wakes the network poller, the scheduler
// and often another core. That takes longer than a quick world's step. Here the thread itself waits in the kernel, so
// that it and the other process take turns on one core.
package lockstep

import (
	"net"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// holdTime is how long a read keeps its place in the scheduler. After that it goes on waiting in an ordinary system
// call, and looks every lookTime for a deadline or a Close.
const holdTime, lookTime = 5 * time.Millisecond, 20 * time.Millisecond

// Wrap takes a connection on which one goroutine sends a call and then reads its answer. Up to peers such connections
// are in use at once. A thread that waits keeps one of the scheduler's processors, so if there are too few of those, or
// the system has no way to do this, Wrap returns the connection as it is.
func Wrap(plain net.Conn, peers int) net.Conn {
	withSocket, ok := plain.(syscall.Conn)
	if !ok || !supported || peers > runtime.GOMAXPROCS(0) {
		return plain
	}
	raw, err := withSocket.SyscallConn()
	if err != nil {
		return plain
	}
	return &conn{Conn: plain, socket: newSocket(raw)}
}

type conn struct {
	net.Conn
	socket *socket
	// slow means that the last read outlasted holdTime. Such a peer gains nothing from holding.
	slow bool
	// writing is for a farewell that another goroutine sends when a call hangs.
	writing sync.Mutex
}

// Read never waits in the network poller, since nothing may be running that while other threads wait in the kernel.
func (c *conn) Read(into []byte) (int, error) {
	began := time.Now()
	for hold := !c.slow; !c.socket.await(hold); {
		hold = hold && time.Since(began) < holdTime
	}
	c.slow = time.Since(began) > holdTime
	return c.Conn.Read(into)
}

func (c *conn) Write(data []byte) (int, error) {
	c.writing.Lock()
	sent := c.socket.send(data)
	c.writing.Unlock()
	if sent == len(data) {
		return sent, nil
	}
	rest, err := c.Conn.Write(data[sent:])
	return sent + rest, err
}
