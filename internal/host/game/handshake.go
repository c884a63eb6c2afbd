package game

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// helloTime is how long a caller has to send its hello.
const helloTime = 10 * time.Second

var errToken = errors.New("its token is wrong or missing; give the game the trainer's " + tokenVariable)

// handshake reads a caller's hello, and checks it against the run. An empty token lets every caller in.
func handshake(conn net.Conn, token string, shared *sharedSpec) (*link, *launcher.Rejection) {
	_ = conn.SetDeadline(time.Now().Add(helloTime))
	h, err := readHello(conn)
	authorized := subtle.ConstantTimeCompare([]byte(h.Token), []byte(token)) == 1 || token == ""
	var welcome []byte
	if err == nil && !authorized {
		err = errToken
	} else if err == nil {
		welcome, err = shared.admit(&h)
	}
	if err == nil {
		return newLink(conn, h, welcome, shared), nil
	}
	who := "a caller"
	if authorized && h.Name != "" {
		who = h.title()
	}
	rejection := &launcher.Rejection{Who: fmt.Sprintf("%s at %s", who, conn.RemoteAddr()), Reason: err}
	if !errors.Is(err, errOtherProtocol) {
		rejection.IsGame = authorized
		rejection.Goodbye = bye(refused, err.Error())
	}
	return nil, rejection
}
