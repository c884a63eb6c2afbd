package game

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// helloTime is how long a caller has to say who it is, and partingTime to hear that it must go.
const helloTime, partingTime = 10 * time.Second, time.Second

var errToken = errors.New("its token is wrong or missing; give the game the trainer's " + tokenVariable)

// door takes calls, and passes on the games that may come in.
type door struct {
	Acceptor
	token string
	terms *terms
	// enter gets each game that has been admitted, and turnAway the reason for each caller that
	// has not. Known means that it gave the token. Any goroutine may call them.
	enter    func(*link)
	turnAway func(who string, known bool, why error)
}

func (d *door) open() { d.Open(d.greet) }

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
	if err == nil && d.Forget(conn) {
		_ = conn.SetDeadline(time.Time{})
		d.enter(newLink(conn, h, welcome, d.terms))
		return
	}
	defer func() { _, _ = d.Forget(conn), conn.Close() }()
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

// refusalWarning tells of a caller that was turned away. Those with one reason are merged.
func refusalWarning(who string, why error) *finding.Finding {
	headline, details, _ := strings.Cut(why.Error(), "\n")
	kind := headline[:min(len(headline), 20)]
	return finding.Apart(finding.New(finding.Warning, "game.refused", fmt.Sprintf("turned away %s: %s", who, headline), details), kind)
}
