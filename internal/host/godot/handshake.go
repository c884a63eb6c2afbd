package godot

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// gameName names a game in a message.
const gameName = "the Godot game"

// handshakeTime is how long a caller has to describe its agents.
const handshakeTime = 30 * time.Second

// handshake learns a caller's agents and their spaces.
func handshake(conn net.Conn) (*link, *launcher.Rejection) {
	l := newLink(conn)
	_ = conn.SetDeadline(time.Now().Add(handshakeTime))
	err := l.handshake()
	_, lost := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return l, nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fmt.Errorf("it had not described its agents after %v", handshakeTime)
	case lost || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("it disconnected before it had described its agents")
	}
	return nil, l.rejection(err)
}

func (l *link) rejection(why error) *launcher.Rejection {
	r := &launcher.Rejection{Reason: why, Kind: "a caller that does not speak Godot RL Agents' protocol"}
	if isUnsupported(why) {
		r.Kind, r.IsGame = "a Godot game", true
		r.Goodbye = appendMessage(nil, []byte(closeMessage))
	}
	r.Who = fmt.Sprintf("%s, at %s", r.Kind, l.conn.RemoteAddr())
	return r
}
