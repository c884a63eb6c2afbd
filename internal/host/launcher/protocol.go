// Package launcher runs games as child processes, whatever protocol they speak. It starts a game for each world,
// accepts its connection, restarts it after a crash or a hang, and reports the crash with the game's last output.
// A protocol supplies a command line, a handshake, and a [Link] that makes the calls.
package launcher

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
)

// Protocol says how to start one kind of game.
type Protocol struct {
	// Program describes one start of the game, which is to connect to the given address.
	Program func(address *net.TCPAddr, world int, seed uint64) Program
	// Listen opens the port for one start of the game. By default that is any free one.
	Listen func() (net.Listener, error)
	// ConnectAdvice says what a game must do to connect.
	ConnectAdvice string
	// StartAdvice, if set, says what to do about a command that cannot be run.
	StartAdvice func(error) []string
	// Lockstep means that a link's Call itself writes and reads the socket, so the game gains by sharing its core.
	Lockstep bool
}

// Program is one start of a game.
type Program struct {
	Command *exec.Cmd
	// Handshake is called for each connection to the game's port, as in [Acceptor].
	Handshake func(net.Conn) (Link, *Rejection)
	// Errors may be nil.
	Errors ErrorReader
}

// Link is the connection to a game that has completed its handshake.
type Link interface {
	// Name names the game in a message, as in "the Godot game".
	Name() string
	// Spec gives the run's spec, if this is the game of its first world.
	Spec() env.Spec
	// Check says how the game differs from the run's spec, or gives nil if it can be used.
	Check(env.Spec) error
	// Call resets or steps the world. After an error the link is not called again. That error is [ErrLeft],
	// one from [Malformedf], a [finding.Refusal] that stops the run, or any other if the connection was lost.
	Call(*host.World) error
	// Unanswered describes a call that is taking long. If the game has said that it is paused, that is no hang,
	// and the description continues "Waiting for". It may be called during Call.
	Unanswered() (description string, paused bool)
	// Close tells the game to quit, with the reason if it is at fault, and closes the connection. It reports
	// whether the game was between calls, and so can be expected to quit. It may be called during Call, and twice.
	Close(fault error) (idle bool)
}

// ErrorReader reads a game's output, for an engine that prints a script's error and then keeps running.
type ErrorReader interface {
	io.Writer
	// Fatal is closed at the first error that counts as a fault.
	Fatal() <-chan struct{}
	// Await gives an error that has been printed a moment to arrive, unless the game exits first.
	Await(exited <-chan struct{})
	// Fault describes the fatal error, which happened at a time such as "in step".
	Fault(when string) *finding.Finding
	// Hint quotes any error so far, as the possible cause of some other fault.
	Hint() string
}

// noErrors is the [ErrorReader] of a game whose output is not read.
type noErrors struct{}

func (noErrors) Write(text []byte) (int, error) { return len(text), nil }
func (noErrors) Fatal() <-chan struct{}         { return nil }
func (noErrors) Await(<-chan struct{})          {}
func (noErrors) Fault(string) *finding.Finding  { return nil }
func (noErrors) Hint() string                   { return "" }

// ErrLeft means that a game said goodbye, as when its player closes its window.
var ErrLeft = errors.New("it said goodbye")

type malformedError struct{ error }

// Malformedf is the error for a message that breaks the protocol. Nothing more from that game can be trusted.
func Malformedf(format string, values ...any) error {
	return malformedError{fmt.Errorf(format, values...)}
}

// IsMalformed reports whether an error came from [Malformedf].
func IsMalformed(err error) bool {
	_, is := errors.AsType[malformedError](err)
	return is
}

func isRefusal(err error) bool {
	_, is := errors.AsType[*finding.Refusal](err)
	return is
}

// ProtocolFault is the fault of a game that sent a malformed message.
func ProtocolFault(game string, why error) *finding.Finding {
	return finding.New(finding.Fault, "env.protocol", fmt.Sprintf("%s broke the protocol: %v", game, why))
}
