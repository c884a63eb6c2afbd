package game

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// program is one run of a game that the trainer has started, with a door of its own.
type program struct {
	*Process

	door    door
	arrival chan arrival
	arrived sync.Once
	// stranger is about the last caller with no token, which may have been the game.
	stranger atomic.Pointer[finding.Finding]
}

// arrival is the game's connection, or why it was turned away.
type arrival struct {
	link *link
	err  error
}

func startProgram(words []string, world int, t *terms, output io.Writer) (*program, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	p := &program{arrival: make(chan arrival, 1)}
	p.door = door{Acceptor: Acceptor{Listener: listener}, token: rand.Text(), terms: t, enter: p.enter, turnAway: p.turnAway}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Env = append(os.Environ(),
		"SUREFOOT_LAUNCHED=1", "SUREFOOT_ADDRESS="+listener.Addr().String(), tokenVariable+"="+p.door.token, fmt.Sprint("SUREFOOT_WORLD=", world))
	if p.Process, err = Start(cmd, output); err != nil {
		_ = listener.Close()
		return nil, refuseProgram(words[0], err)
	}
	p.door.open()
	return p, nil
}

func refuseProgram(path string, why error) error {
	cause := "cannot start the game: " + why.Error()
	if errors.Is(why, fs.ErrPermission) && isProgram(path) && runtime.GOOS != "windows" {
		return finding.Refuse(cause, "If it is the game: chmod +x "+shell.Quote(path))
	}
	return finding.Refuse(cause, "exec: takes the path of a program, and then its arguments.",
		"A path with spaces needs quotes of its own, as in \"exec:'./my game' -nullrhi\"")
}

// arrive reports whether this is the first arrival, which is the only one that counts.
func (p *program) arrive(a arrival) (first bool) {
	p.arrived.Do(func() {
		_, first = p.door.Listener.Close(), true
		p.arrival <- a
	})
	return first
}

func (p *program) enter(l *link) {
	l.start(func() {})
	if !p.arrive(arrival{link: l}) {
		l.part(errors.New("a game that the trainer starts has one connection"))
	}
}

func (p *program) turnAway(who string, known bool, why error) {
	if known {
		p.arrive(arrival{err: finding.Refuse("the game cannot be trained", why.Error())})
	} else {
		p.stranger.Store(refusalWarning(who, why))
		p.door.terms.log.Add(refusalWarning(who, why))
	}
}

// whyNotConnected is the best guess at that.
func (p *program) whyNotConnected() string {
	if warning := p.stranger.Load(); warning != nil {
		return "The trainer had " + warning.Message
	}
	return "A game connects by calling surefoot_poll, surefoot_wait or surefoot_tick."
}

// connect waits for the game to be admitted.
func (p *program) connect() (*link, error) {
	select {
	case a := <-p.arrival:
		return a.link, a.err
	case <-p.exited:
	}
	p.arrive(arrival{err: p.crash("before it had connected").With(p.whyNotConnected())})
	a := <-p.arrival
	return a.link, a.err
}

// end is End, and closes the door.
func (p *program) end(patience time.Duration) (byItself bool) {
	defer p.door.Close()
	return p.End(patience)
}

// crash is Crash, and closes the door.
func (p *program) crash(when string) *finding.Finding {
	defer p.door.Close()
	return p.Crash(when)
}

// account ends a game that is stuck, and says what is known of it. The link may be nil.
func (p *program) account(l *link) string {
	known := "The game was running, and had not answered with surefoot_send. One that means to stand still calls surefoot_pause."
	if l == nil {
		known = "The game was running, and had not connected. " + p.whyNotConnected()
	} else if size := l.unfinished.Load(); size > 0 {
		known = fmt.Sprintf("The game had sent only part of a message of %d bytes.", size)
	}
	p.end(0)
	return strings.TrimSpace(known + "\n" + p.LastOutput())
}
