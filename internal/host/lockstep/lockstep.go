// Package lockstep makes a round trip to another process on this machine cheap.
//
// A goroutine that waits on a socket gives up its thread, and the answer then wakes the network poller, the scheduler
// and often another core. That takes longer than a quick world's step. Here the thread itself waits in the kernel, so
// that it and the other process take turns on one core.
package lockstep

import (
	"net"
	"runtime"
	"syscall"
	"time"
)

// holdTime is the longest that a read keeps its thread. Deadlines and Close may take effect that much later.
const holdTime = 5 * time.Millisecond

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
	// slow means that the last read outlasted holdTime. Such a peer gains nothing from a thread that waits.
	slow bool
}

func (c *conn) Read(into []byte) (int, error) {
	began := time.Now()
	if !c.slow {
		c.socket.await()
	}
	n, err := c.Conn.Read(into)
	c.slow = time.Since(began) > holdTime
	return n, err
}

func (c *conn) Write(data []byte) (int, error) {
	sent := c.socket.send(data)
	if sent == len(data) {
		return sent, nil
	}
	rest, err := c.Conn.Write(data[sent:])
	return sent + rest, err
}
