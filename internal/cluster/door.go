package cluster

import (
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot/internal/finding"
)

// mostStrangers bounds the connections that have yet to show the token. Others wait their turn.
const mostStrangers = 256

// event is news from a peer, or with err the end of it.
type event struct {
	from *peer
	news news
	err  error
	at   time.Time
}

// admit takes calls until the listener closes.
func (f *Fleet) admit(listener net.Listener, token string) {
	settings, strangers := secure(token), make(chan struct{}, mostStrangers)
	for {
		strangers <- struct{}{}
		raw, err := listener.Accept()
		if err != nil {
			if <-strangers; f.life.Err() != nil {
				return
			}
			time.Sleep(beatEvery / 10) // as when there are too many open files
			continue
		}
		go func() {
			conn := tls.Server(patientConn{raw, &f.traffic}, settings)
			defer func() { _ = raw.Close() }()
			defer f.whenClosed(func() { _ = raw.Close() })()
			giveUp := time.AfterFunc(silence, func() { _ = raw.Close() })
			err := conn.Handshake()
			giveUp.Stop()
			if <-strangers; err == nil {
				f.attend(newLink[word, news](conn))
			} else if err == errToken || strings.Contains(err.Error(), "bad certificate") { //nolint:errorlint // TLS gives it as it is
				host, _, _ := net.SplitHostPort(raw.RemoteAddr().String())
				f.log.Add(finding.New(finding.Warning, "worker.refused", fmt.Sprintf("a caller from %s does not have this run's token, and was turned away", host),
					"It may be a worker of an earlier run that listened on the same port."))
			}
		}()
	}
}

// attend carries one worker's messages, both ways, until it is gone.
func (f *Fleet) attend(l *link[word, news]) {
	p := &peer{link: l, outbox: make(chan word, 16)}
	gone := make(chan struct{})
	defer close(gone)
	go p.speak(gone)
	for {
		n, err := l.receive()
		if p.waiting.Store(&n.Waiting); err == nil && n.isBeat() {
			continue
		}
		select {
		case f.events <- event{from: p, news: n, err: err, at: time.Now()}:
		case <-f.life.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

func (n news) isBeat() bool {
	return n.Hello == nil && n.Spec == nil && n.Need == nil && n.Chunk == nil && n.Failure == nil && len(n.Findings)+len(n.Prints) == 0
}

// speak sends on a goroutine of its own, so that no worker can hold up the learner.
func (p *peer) speak(gone <-chan struct{}) {
	for ticks := time.Tick(beatEvery); ; {
		var message word
		select {
		case message = <-p.outbox:
		case <-ticks:
		case <-gone:
			return
		}
		if p.link.send(message) != nil {
			return
		}
	}
}
