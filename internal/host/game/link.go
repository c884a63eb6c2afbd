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
)

// The ways in which a connection ends without a broken message.
var (
	errLeft = errors.New("it said goodbye")
	errLost = errors.New("its connection was lost")
)

// link is a game that has been admitted. Its own goroutines read and write, so that a game that
// stands still holds up nobody.
type link struct {
	hello
	translator
	conn net.Conn

	// calls go to the writer, which gives their memory back through spare.
	calls, spare chan []byte
	// answers has a frame for each call, and at last an error.
	answers chan answer
	// awaited lets the reader take a frame, into the memory of the one before.
	awaited atomic.Bool
	// paused is set from a pause until the next frame, and unfinished to the size of a message that is being read.
	paused     atomic.Bool
	unfinished atomic.Int64
	ended      chan struct{}
	parting    sync.Once
}

type answer struct {
	frame []byte
	err   error
}

func newLink(conn net.Conn, h hello, welcome []byte, t *terms) *link {
	l := &link{
		hello: h, conn: conn, calls: make(chan []byte, 2), spare: make(chan []byte, 1),
		answers: make(chan answer, 2), ended: make(chan struct{}),
	}
	l.translator = translator{game: &l.hello, terms: t, groups: h.Groups, counted: map[string]string{}}
	l.calls <- welcome
	return l
}

// start begins the conversation. It calls ring after each answer.
func (l *link) start(ring func()) {
	go l.write()
	go func() {
		l.answers <- answer{err: l.read(ring)}
		close(l.ended)
		ring()
	}()
}

// write leaves a failure for the reader to find, which may yet hear why the game left.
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

func (l *link) read(ring func()) error {
	r := bufio.NewReaderSize(l.conn, 1<<16)
	header, frame := make([]byte, headerSize), []byte(nil)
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
			return malformed("it sent a frame that answers no reset or step")
		case kind != pauseMessage && kind != byeMessage && kind < skippable:
			return malformedf("it sent a message of kind %d, which is not one of a game's", kind)
		}
		l.unfinished.Store(size)
		body, err := readBody(r, body, size, limit)
		l.unfinished.Store(0)
		if isMalformed(err) {
			return err
		} else if err != nil {
			return fmt.Errorf("%w, %d bytes into a message of %d", errLost, len(body), size)
		}
		switch kind {
		case frameMessage:
			l.paused.Store(false)
			frame = body
			l.answers <- answer{frame: frame}
			ring()
		case pauseMessage:
			l.paused.Store(true)
		case byeMessage:
			return errLeft
		}
	}
}

// call sends a world's reset or step. The frame before it must no longer be in use.
func (l *link) call(w *host.World) {
	var memory []byte
	select {
	case memory = <-l.spare:
	default:
	}
	l.awaited.Store(true)
	select {
	case l.calls <- l.writeCall(memory[:0], w):
	default: // it answers calls that it has not read
		_ = l.conn.Close()
	}
}

// take gives an answer to its world. An error means that the game is gone, or must go.
func (l *link) take(a answer, w *host.World) error {
	if a.err != nil {
		return a.err
	}
	return l.readFrame(a.frame, w)
}

// part says goodbye, with the reason if the game is at fault, and gives it a moment to hear that.
func (l *link) part(fault error) {
	l.parting.Do(func() {
		defer func() { _ = l.conn.Close() }()
		message := bye(finished, "")
		if fault != nil {
			message = bye(refused, fault.Error())
		}
		_ = l.conn.SetDeadline(time.Now().Add(partingTime))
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
