package game

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// errLost means that a connection ended with no goodbye and no malformed message.
var errLost = errors.New("its connection was lost")

// link is the connection to a game that has been admitted. It reads and writes on goroutines of its own, so that a
// game that does not answer holds up no other.
type link struct {
	hello
	translator
	conn net.Conn

	// calls holds messages for the writer, which returns their buffers through spare.
	calls, spare chan []byte
	// answers has a frame for each call, and at last an error.
	answers chan answer
	// awaited is set while a call is unanswered. Only then may the reader overwrite the previous frame.
	awaited atomic.Bool
	// paused is set from a pause message until the next frame. unfinished is the size of the message that is being
	// read, or 0.
	paused     atomic.Bool
	unfinished atomic.Int64
	ended      chan struct{}
	closeOnce  sync.Once
}

type answer struct {
	frame []byte
	err   error
}

func newLink(conn net.Conn, h hello, welcome []byte, shared *sharedSpec) *link {
	l := &link{
		hello:   h,
		conn:    conn,
		calls:   make(chan []byte, 2),
		spare:   make(chan []byte, 1),
		answers: make(chan answer, 2),
		ended:   make(chan struct{}),
	}
	l.translator = translator{game: &l.hello, shared: shared, groups: h.Groups, counted: map[string]string{}}
	l.calls <- welcome
	return l
}

// start sends the welcome and begins to read. It calls notify after each answer.
func (l *link) start(notify func()) {
	go l.write()
	go func() {
		l.answers <- answer{err: l.read(notify)}
		close(l.ended)
		notify()
	}()
}

// write ignores errors. The reader will meet them too, and may first read why the game left.
func (l *link) write() {
	for {
		select {
		case <-l.ended:
			return
		case message := <-l.calls:
			_, _ = l.conn.Write(message)
			select {
			case l.spare <- message:
			default:
			}
		}
	}
}

func (l *link) read(notify func()) error {
	r := bufio.NewReaderSize(l.conn, 1<<16)
	header := make([]byte, headerSize)
	var frame []byte
	for {
		if _, err := io.ReadFull(r, header); err != nil {
			return errLost
		}
		kind, size := parseHeader(header)
		body, limit := []byte(nil), int64(maxOther)
		switch {
		case kind == frameMessage && l.awaited.Swap(false):
			body, limit = frame, maxFrame
		case kind == frameMessage:
			return launcher.Malformedf("it sent a frame that answers no reset or step")
		case kind != pauseMessage && kind != byeMessage && kind < skippable:
			return launcher.Malformedf("it sent a message of kind %d, which is not one of a game's", kind)
		}
		l.unfinished.Store(size)
		body, err := readBody(r, body, size, limit)
		l.unfinished.Store(0)
		if launcher.IsMalformed(err) {
			return err
		} else if err != nil {
			return fmt.Errorf("%w, %d bytes into a message of %d", errLost, len(body), size)
		}
		switch kind {
		case frameMessage:
			l.paused.Store(false)
			frame = body
			l.answers <- answer{frame: frame}
			notify()
		case pauseMessage:
			l.paused.Store(true)
		case byeMessage:
			return launcher.ErrLeft
		}
	}
}

// send sends a world's reset or step. The frame before it must no longer be in use.
func (l *link) send(w *host.World) {
	var memory []byte
	select {
	case memory = <-l.spare:
	default:
	}
	l.awaited.Store(true)
	select {
	case l.calls <- l.writeCall(memory[:0], w):
	default: // the queue is full, so the game is answering calls that it has not read
		_ = l.conn.Close()
	}
}

// apply puts an answer in its world's frame. An error means that the game is gone, or must be disconnected.
func (l *link) apply(a answer, w *host.World) error {
	if a.err != nil {
		return a.err
	}
	return l.readFrame(a.frame, w)
}

// close sends a goodbye, with the reason if the game is at fault, and gives the game a moment to read it.
func (l *link) close(fault error) {
	l.closeOnce.Do(func() {
		defer func() { _ = l.conn.Close() }()
		message := bye(finished, "")
		if fault != nil {
			message = bye(refused, fault.Error())
		}
		_ = l.conn.SetDeadline(time.Now().Add(launcher.GoodbyeTime))
		if _, err := l.conn.Write(message); err == nil {
			<-l.ended
			_, _ = io.Copy(io.Discard, l.conn) // to close with bytes unread would reset the connection
		}
	})
}

// awaiting says what an unanswered call is waiting for.
func (l *link) awaiting() string {
	if size := l.unfinished.Load(); size > 0 {
		return fmt.Sprintf("%s, which has sent only part of a message of %d bytes", l.title(), size)
	} else if l.paused.Load() {
		return l.title() + ", which is paused"
	}
	return l.title() + ", which may be paused"
}
