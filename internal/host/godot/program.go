package godot

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/game"
)

const syncAdvice = "Its main scene needs the plugin's Sync node, in the Training control mode, and an AIController."

// printingTime is how long a game has to print the whole of an error.
const printingTime = 300 * time.Millisecond

// program is one run of a game that the trainer has started.
type program struct {
	*game.Process
	door *door
	errs *errorReader
	// broken is closed at an error in a script, unless those are only warned of.
	broken <-chan struct{}
	// refused is the latest caller that was turned away, which may have been the game.
	refused atomic.Pointer[finding.Finding]
	// suspected makes the first bad observation or reward wait for a script's error, which would be its cause.
	suspected sync.Once
	warned    sync.Once
}

func startProgram(words []string, seed uint32, settings config.Godot, o Options) (_ *program, err error) {
	p := &program{errs: newErrorReader()}
	if settings.Errors != string(finding.Warning) {
		p.broken = p.errs.raised
	}
	p.door, err = openDoor(0, func(a arrival) {
		p.refused.Store(refusalWarning(a))
		o.Log.Add(refusalWarning(a))
	})
	if err != nil {
		return nil, err
	}
	// These go first, since the plugin does not see what follows a bare "--".
	cmd := exec.Command(words[0], slices.Concat([]string{fmt.Sprint("--port=", p.door.port()), fmt.Sprint("--env_seed=", seed)}, words[1:])...)
	if p.Process, err = game.Start(cmd, io.MultiWriter(p.errs, o.Output)); err != nil {
		p.door.close()
		return nil, finding.Refuse("cannot start the game: " + err.Error())
	}
	return p, nil
}

// connect waits for the game to describe itself.
func (p *program) connect() (*link, error) {
	defer p.door.close()
	select {
	case a := <-p.door.arrivals:
		if a.err == nil {
			return a.link, nil
		}
		p.awaitError()
		broken := p.isBroken() // hanging up causes an error of its own in the plugin
		a.close()
		if !broken {
			return nil, refuseGame(a.err)
		}
	case <-p.broken:
	case <-p.Exited():
	}
	if p.isBroken() {
		return nil, p.scriptFault("as it started")
	}
	fault := p.Crash("before it had connected").With(p.scriptErrors())
	if p.Succeeded() || p.refused.Load() != nil { // or else its last words say more
		fault = fault.With(p.whyUnconnected())
	}
	return nil, fault
}

// follow ends any wait for a game that will not answer.
func (p *program) follow(l *link) {
	select {
	case <-p.broken:
		p.End(printingTime)
	case <-p.Exited():
	}
	_ = l.conn.(*net.TCPConn).CloseRead() // something that the game has started may hold the connection open
}

// warnOfErrors tells once of the errors in scripts, where those are not faults.
func (p *program) warnOfErrors(log *finding.Log) {
	if p.broken == nil && p.errs.hasRaised() {
		p.warned.Do(func() {
			time.Sleep(printingTime)
			log.Add(p.errs.finding(finding.Warning, "and went on"))
		})
	}
}

func (p *program) isBroken() bool { return p.broken != nil && p.errs.hasRaised() }

// awaitError gives an error that the game has printed the time to arrive, since its messages come by a quicker way.
func (p *program) awaitError() {
	select {
	case <-p.errs.raised:
	case <-p.Exited():
	case <-time.After(printingTime):
	}
}

// explain ends a game whose call has failed, or that is broken, and gives the fault.
func (p *program) explain(err error, when string) *finding.Finding {
	p.awaitError()
	if p.isBroken() {
		return p.scriptFault(when)
	}
	if isMalformed(err) {
		p.End(0)
		return protocolFault(err).With(p.scriptErrors(), p.LastOutput())
	}
	fault := p.Crash(when).With(p.scriptErrors())
	if errors.Is(err, io.ErrUnexpectedEOF) {
		fault = fault.With("Its last message was cut short.")
	}
	return fault
}

// scriptFault ends a game that is broken, and says why it is.
func (p *program) scriptFault(when string) *finding.Finding {
	p.End(printingTime)
	return p.errs.finding(finding.Fault, when).With("If the game is sound in spite of it: --set godot.errors=warning")
}

// scriptErrors quotes those that there have been, for a fault that they may have caused.
func (p *program) scriptErrors() string {
	if !p.errs.hasRaised() {
		return ""
	}
	return "Perhaps the cause is that " + p.errs.finding(finding.Warning, "earlier").Message
}

func (p *program) whyUnconnected() string {
	if warning := p.refused.Load(); warning != nil {
		return "The trainer had " + warning.Message
	}
	return syncAdvice
}

// account ends a game that is stuck, and says what is known of it.
func (p *program) account(connected bool) string {
	known := "The game was running, and had not answered. A script that loops for ever, or pauses the scene, " +
		"can cause that."
	if !connected {
		known = "The game was running, and had not connected. " + p.whyUnconnected()
	}
	p.End(0)
	known = strings.TrimSpace(known + "\n" + p.scriptErrors())
	return strings.TrimSpace(known + "\n" + p.LastOutput())
}
