package game

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/proc"
)

// exitTime is how long a game may take to end by itself.
const exitTime = 5 * time.Second

// program is one run of a game that the trainer has started, with a door of its own.
type program struct {
	cmd    *exec.Cmd
	family proc.Family
	tail   proc.Tail
	exited chan struct{}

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
	p := &program{cmd: exec.Command(words[0], words[1:]...), exited: make(chan struct{}), arrival: make(chan arrival, 1)}
	p.door = door{listener: listener, token: rand.Text(), terms: t, enter: p.enter, turnAway: p.turnAway}
	p.cmd.Env = append(os.Environ(),
		"SUREFOOT_LAUNCHED=1", "SUREFOOT_ADDRESS="+listener.Addr().String(), tokenVariable+"="+p.door.token, fmt.Sprint("SUREFOOT_WORLD=", world))
	p.cmd.SysProcAttr, p.cmd.WaitDelay = proc.Detached(), time.Second
	p.cmd.Stdout = io.MultiWriter(&p.tail, output)
	p.cmd.Stderr = p.cmd.Stdout
	if err := p.cmd.Start(); err != nil {
		_ = listener.Close()
		return nil, finding.Refuse("cannot start the game: "+err.Error(), "exec: takes the path of a program, and then its arguments. Quote a path that has spaces.")
	}
	p.family.Adopt(p.cmd.Process.Pid)
	p.door.open()
	go func() {
		_ = p.cmd.Wait()
		p.family.Kill()
		close(p.exited)
	}()
	return p, nil
}

// arrive reports whether this is the first arrival, which is the only one that counts.
func (p *program) arrive(a arrival) (first bool) {
	p.arrived.Do(func() {
		_, first = p.door.listener.Close(), true
		p.arrival <- a
	})
	return first
}

func (p *program) enter(l *link) {
	if l.start(func() {}); !p.arrive(arrival{link: l}) {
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

// end gives the process some time to end by itself, then ends it and all that it has started.
// It reports whether the process ended in time.
func (p *program) end(patience time.Duration) (byItself bool) {
	defer p.door.close()
	select {
	case <-p.exited:
		return true
	case <-time.After(patience):
	}
	p.family.Kill()
	_ = p.cmd.Process.Kill()
	<-p.exited
	return false
}

// crash explains a game that has stopped answering.
func (p *program) crash(when string) *finding.Finding {
	how := "closed its connection"
	if p.end(exitTime) {
		how = proc.HowItEnded(p.cmd.ProcessState)
	}
	return finding.Apart(finding.New(finding.Fault, "env.crash", fmt.Sprintf("the game %s %s", how, when), p.tail.LastWords(nil)), how)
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
	return strings.TrimSpace(known + "\n" + p.tail.LastWords(nil))
}
