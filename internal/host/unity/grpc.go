package unity

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
)

// The game is the client of one gRPC method, over HTTP/2 with no encryption. It calls with what has happened, and
// blocks until the trainer answers. A body is a zero, the message's length in 4 big-endian bytes, and the message.
const (
	exchangeMethod = "/communicator_objects.UnityToExternalProto/Exchange"
	prefixSize     = 5
	maxMessage     = 256 << 20
)

// gRPC's status codes. The game logs an error for ResourceExhausted, and for most others only a line.
const statusOK, statusInvalid, statusTooLarge = "0", "3", "8"

// window is how much a game may send before it must wait for the trainer to read. The library allows under 4 MiB.
const window = 4<<20 - 1

// hangUpTime is how long a game may take to disconnect, once it has had the last answer.
const hangUpTime = 5 * time.Second

// channel serves the calls on one connection, and lets one goroutine receive and answer them in turn.
type channel struct {
	conn     *watchedConn
	requests chan request
	replies  chan []byte
	// waiting means that the game is blocked in a call that has been received.
	waiting atomic.Bool

	closeOnce sync.Once
	closed    chan struct{}
	fault     error // set before closed

	turn   sync.Mutex // held for the whole of a call, whose buffers follow
	prefix [prefixSize]byte
	body   bytes.Buffer
	rest   io.LimitedReader
}

type request struct {
	message []byte
	err     error
}

func serve(conn net.Conn) *channel {
	c := &channel{
		conn:     &watchedConn{Conn: conn, lost: make(chan struct{})},
		requests: make(chan request), replies: make(chan []byte, 1), closed: make(chan struct{}),
	}
	server := &http.Server{
		Handler:   c,
		Protocols: new(http.Protocols),
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: 8, MaxReceiveBufferPerConnection: window, MaxReceiveBufferPerStream: window,
		},
		MaxHeaderBytes: 1 << 14,
		ErrorLog:       log.New(io.Discard, "", 0), // receive reports a caller that was dropped
	}
	server.Protocols.SetUnencryptedHTTP2(true)
	_ = server.Serve(&singleListener{conn: c.conn}) // it returns at once, and the connection goes on
	return c
}

// receive waits for the game's next message, which is valid until it is answered. The timeout may be nil.
func (c *channel) receive(timeout <-chan time.Time) ([]byte, error) {
	select {
	case r := <-c.requests:
		c.waiting.Store(true)
		return r.message, r.err
	case <-c.conn.lost:
		return nil, io.EOF
	case <-timeout:
		return nil, os.ErrDeadlineExceeded
	}
}

// answer follows each receive. The reply must not change until the next.
func (c *channel) answer(reply []byte) {
	c.waiting.Store(false)
	select {
	case c.replies <- reply:
	case <-c.conn.lost:
	}
}

// close tells a game that is waiting to quit, or else why it is at fault. Any other quits once its next call fails.
func (c *channel) close(fault error) (idle bool) {
	idle = c.waiting.Swap(false)
	c.closeOnce.Do(func() {
		c.fault = fault
		close(c.closed)
	})
	if idle {
		select {
		case <-c.conn.lost:
		case <-time.After(hangUpTime):
		}
	}
	_ = c.conn.Close()
	return idle
}

// ServeHTTP implements http.Handler.
func (c *channel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.turn.Lock()
	defer c.turn.Unlock()
	message, err := c.read(r)
	select {
	case c.requests <- request{message, err}:
	case <-c.closed:
	case <-c.conn.lost:
	}
	select {
	case <-c.conn.lost:
	case reply := <-c.replies:
		c.write(w, reply)
	case <-c.closed:
		if c.fault == nil {
			c.write(w, mlagents.Goodbye())
		} else {
			refuse(w, c.fault)
		}
	}
}

var errTooLarge = errors.New("the limit is " + humanize.IBytes(maxMessage))

func (c *channel) read(r *http.Request) ([]byte, error) {
	if r.Method != http.MethodPost || r.URL.Path != exchangeMethod {
		return nil, launcher.Malformedf("it asked for %.80q, which is not the method of ML-Agents", r.URL.Path)
	}
	if _, err := io.ReadFull(r.Body, c.prefix[:]); err != nil {
		return nil, cutShort(err)
	}
	size := int64(binary.BigEndian.Uint32(c.prefix[1:]))
	if c.prefix[0] != 0 {
		return nil, launcher.Malformedf("its message is compressed, or is not one of gRPC")
	} else if size > maxMessage {
		return nil, launcher.Malformedf("its message has a length of %s; %w", humanize.IBytes(uint64(size)), errTooLarge)
	}
	c.body.Reset() // it grows as bytes arrive, so a false length costs no memory
	c.rest = io.LimitedReader{R: r.Body, N: size + 1}
	switch got, err := c.body.ReadFrom(&c.rest); {
	case err != nil || got < size:
		return nil, cutShort(err)
	case got > size:
		return nil, launcher.Malformedf("its message is longer than the %d bytes that it declared", size)
	}
	return c.body.Bytes(), nil
}

// cutShort tells a call that ended too soon from a connection that was lost.
func cutShort(err error) error {
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return launcher.Malformedf("its message is shorter than it declared")
	}
	return io.ErrUnexpectedEOF
}

var (
	contentType = []string{"application/grpc"}
	succeeded   = []string{statusOK}
)

// write ignores errors. The next receive finds that the game has gone.
func (c *channel) write(w http.ResponseWriter, reply []byte) {
	header := w.Header()
	header["Content-Type"], header["Date"] = contentType, nil
	c.prefix[0] = 0
	binary.BigEndian.PutUint32(c.prefix[1:], uint32(len(reply)))
	_, _ = w.Write(c.prefix[:])
	_, _ = w.Write(reply)
	header[http.TrailerPrefix+"Grpc-Status"] = succeeded
}

func refuse(w http.ResponseWriter, why error) {
	const maxText = 1000
	status, text := statusInvalid, "Surefoot refused the game: "+why.Error()
	if errors.Is(why, errTooLarge) {
		status = statusTooLarge
	}
	header := w.Header()
	header["Content-Type"] = contentType
	header.Set("Grpc-Status", status)
	header.Set("Grpc-Message", url.PathEscape(text[:min(len(text), maxText)]))
}

// watchedConn tells when the server is done with a connection.
type watchedConn struct {
	net.Conn
	lost chan struct{}
	once sync.Once
}

func (c *watchedConn) Close() error {
	c.once.Do(func() { close(c.lost) })
	return c.Conn.Close()
}

// singleListener gives a server one connection that has been accepted already.
type singleListener struct {
	conn  net.Conn
	given bool
}

func (l *singleListener) Accept() (net.Conn, error) {
	if l.given {
		return nil, net.ErrClosed
	}
	l.given = true
	return l.conn, nil
}

func (l *singleListener) Close() error   { return nil }
func (l *singleListener) Addr() net.Addr { return l.conn.LocalAddr() }
