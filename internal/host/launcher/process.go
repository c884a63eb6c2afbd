package launcher

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/proc"
)

// exitTime is how long a game may take to end by itself.
const exitTime = 5 * time.Second

// PrintTime is how long a game has to print the whole of an error.
const PrintTime = 300 * time.Millisecond

// process is one run of a game, with a port of its own.
type process struct {
	*proc.Process
	errors        ErrorReader
	connectAdvice string
	log           *finding.Log

	acceptor Acceptor[connection]
	// first gets the result of the game's handshake. The port is closed after it.
	first     chan connection
	firstOnce sync.Once
	// stranger is about the latest caller that was not recognised, which may have been the game.
	stranger atomic.Pointer[finding.Finding]
}

// connection has a link and its socket, or else the reason why the game was rejected.
type connection struct {
	link Link
	conn net.Conn
	err  error
}

// withSocket has a handshake give its link together with the socket.
func withSocket(handshake func(net.Conn) (Link, *Rejection)) func(net.Conn) (connection, *Rejection) {
	return func(conn net.Conn) (connection, *Rejection) {
		link, rejection := handshake(conn)
		return connection{link: link, conn: conn}, rejection
	}
}

func startProcess(protocol Protocol, world int, seed uint64, o Options) (*process, error) {
	listen := protocol.Listen
	if listen == nil {
		listen = func() (net.Listener, error) { return ListenLocal(0) }
	}
	listener, err := listen()
	if err != nil {
		return nil, err
	}
	program := protocol.Program(listener.Addr().(*net.TCPAddr), world, seed)
	p := &process{
		errors:        program.Errors,
		connectAdvice: protocol.ConnectAdvice,
		log:           o.Log,
		first:         make(chan connection, 1),
	}
	if p.errors == nil {
		p.errors = noErrors{}
	}
	p.Process, err = proc.Start(program.Command, proc.Options{Output: io.MultiWriter(p.errors, o.Output)})
	if err != nil {
		_ = listener.Close()
		var advice []string
		if protocol.StartAdvice != nil {
			advice = protocol.StartAdvice(err)
		}
		return nil, finding.Refuse("cannot start the game: "+err.Error(), advice...)
	}
	handshake := withSocket(program.Handshake)
	p.acceptor = Acceptor[connection]{Listener: listener, Handshake: handshake, Admit: p.admit, Reject: p.reject}
	p.acceptor.Start()
	return p, nil
}

// settle reports whether this is the first result of a handshake, which is the only one that counts.
func (p *process) settle(c connection) (first bool) {
	p.firstOnce.Do(func() {
		first = true
		_ = p.acceptor.Listener.Close()
		p.first <- c
	})
	return first
}

func (p *process) admit(c connection) {
	if !p.settle(c) {
		c.link.Close(errors.New("a game that the trainer starts may connect only once"))
	}
}

func (p *process) reject(r *Rejection) {
	if !r.IsGame {
		p.stranger.Store(r.Warning())
		p.log.Add(r.Warning())
		return
	}
	p.errors.Await(p.Exited())
	if !p.hasFatalError() { // checked before the goodbye, which can cause an error of its own
		p.settle(connection{err: finding.Refuse("the game cannot be trained", r.Reason.Error())})
	}
}

// connect waits for the game's handshake. After an error, the process may still be running.
func (p *process) connect() (Link, error) {
	var c connection
	select {
	case c = <-p.first:
	case <-p.errors.Fatal():
		p.settle(connection{err: p.printedFault("as it started")})
		c = <-p.first
	case <-p.Exited():
		p.settle(connection{err: p.earlyExitFault()})
		c = <-p.first
	}
	if c.err != nil {
		return nil, c.err
	}
	if p.hasFatalError() {
		defer c.link.Close(nil)
		return nil, p.printedFault("as it started")
	}
	go p.watch(c.conn)
	return c.link, nil
}

// watch makes sure that no call waits for a game that will never answer.
func (p *process) watch(conn net.Conn) {
	select {
	case <-p.errors.Fatal():
		p.Stop(PrintTime)
	case <-p.Exited():
	}
	time.Sleep(GoodbyeTime)
	_ = conn.Close() // a process that the game started may be holding the other end open
}

// stop is [proc.Process.Stop], and also closes the port.
func (p *process) stop(grace time.Duration) (byItself bool) {
	defer p.acceptor.Close()
	return p.Stop(grace)
}

func (p *process) hasFatalError() bool {
	select {
	case <-p.errors.Fatal():
		return true
	default:
		return false
	}
}

// printedFault stops a game that has printed a fatal error, and describes the error.
func (p *process) printedFault(when string) *finding.Finding {
	p.stop(PrintTime)
	return p.errors.Fault(when)
}

// crashFault stops a game whose connection is lost, and says how it ended.
func (p *process) crashFault(when string) *finding.Finding {
	how := "closed its connection"
	if p.stop(exitTime) {
		how = p.HowItEnded()
	}
	headline := fmt.Sprintf("the game %s %s", how, when)
	return finding.Apart(finding.New(finding.Fault, "env.crash", headline, p.LastOutput(), p.errors.Hint()), how)
}

// earlyExitFault describes a game that exited before it had connected.
func (p *process) earlyExitFault() *finding.Finding {
	if p.hasFatalError() {
		return p.printedFault("as it started")
	}
	fault := p.crashFault("before it had connected")
	if p.Succeeded() || p.stranger.Load() != nil { // otherwise its last output explains more
		return fault.With(p.whyNotConnected())
	}
	return fault
}

// callFault stops a game whose call failed with err, or that has printed a fatal error, and describes that.
// It gives nil for a game that quit in good order, which is no fault once it has played a step.
func (p *process) callFault(link Link, err error, when string, played bool) *finding.Finding {
	p.errors.Await(p.Exited())
	switch {
	case p.hasFatalError():
		defer link.Close(nil)
		return p.printedFault(when)
	case IsMalformed(err):
		hint := p.errors.Hint()
		link.Close(err)
		p.stop(GoodbyeTime)
		return ProtocolFault(link.Name(), err).With(hint, p.LastOutput())
	}
	link.Close(nil)
	if errors.Is(err, ErrLeft) && played && (!p.stop(exitTime) || p.Succeeded()) {
		return nil
	}
	fault := p.crashFault(when)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fault.With("Its last message was cut short.")
	}
	return fault
}

func (p *process) whyNotConnected() string {
	if warning := p.stranger.Load(); warning != nil {
		return "The trainer had " + warning.Message
	}
	return p.connectAdvice
}

// abort kills a game that hangs, and says what is known of it. The link is nil if it has not connected.
func (p *process) abort(link Link) string {
	report := "The game was running, and had not connected. " + p.whyNotConnected()
	if link != nil {
		report, _ = link.Unanswered()
	}
	p.stop(0)
	report = strings.TrimSpace(report + "\n" + p.errors.Hint())
	return strings.TrimSpace(report + "\n" + p.LastOutput())
}
