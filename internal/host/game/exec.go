package game

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"runtime"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// Exec starts a game for each world, and returns once all have connected.
func Exec(ctx context.Context, c *config.Config, o launcher.Options) (host.Set, error) {
	words, err := command(c.Environment)
	if err != nil {
		return host.Set{}, err
	}
	shared := &sharedSpec{settings: c.Env, state: o.State, log: o.Log}
	protocol := launcher.Protocol{
		Program: func(address *net.TCPAddr, world int, _ uint64) launcher.Program { // each reset carries its own seed
			return newProgram(words, address, world, shared)
		},
		ConnectAdvice: "A game connects by calling surefoot_poll, surefoot_wait or surefoot_tick.",
		StartAdvice:   func(why error) []string { return startAdvice(words[0], why) },
	}
	return launcher.Launch(ctx, protocol, seeds.Seed(c.Seed), o)
}

func newProgram(words []string, address *net.TCPAddr, world int, shared *sharedSpec) launcher.Program {
	token := rand.Text()
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Env = append(os.Environ(),
		"SUREFOOT_LAUNCHED=1",
		"SUREFOOT_ADDRESS="+address.String(),
		tokenVariable+"="+token,
		fmt.Sprint("SUREFOOT_WORLD=", world),
	)
	return launcher.Program{Command: cmd, Handshake: func(conn net.Conn) (launcher.Link, *launcher.Rejection) {
		l, rejection := handshake(conn, token, shared)
		if rejection != nil {
			return nil, rejection
		}
		l.start(func() {})
		return execLink{l}, nil
	}}
}

func startAdvice(path string, why error) []string {
	if errors.Is(why, fs.ErrPermission) && isProgram(path) && runtime.GOOS != "windows" {
		return []string{"If it is the game: chmod +x " + shell.Quote(path)}
	}
	return []string{
		"exec: takes the path of a program, and then its arguments.",
		`A path with spaces needs quotes of its own, as in "exec:'./my game' -nullrhi"`,
	}
}

// execLink is the [launcher.Link] to a game that the trainer has started.
type execLink struct{ *link }

func (l execLink) Name() string { return l.title() }

func (l execLink) Spec() env.Spec { return l.shared.get() }

// Check has nothing to do, since the handshake has compared the game with the run.
func (execLink) Check(env.Spec) error { return nil }

func (l execLink) Call(w *host.World) error {
	l.send(w)
	return l.apply(<-l.answers, w)
}

func (l execLink) Unanswered() (description string, paused bool) {
	if l.paused.Load() {
		return l.awaiting(), true
	}
	if size := l.unfinished.Load(); size > 0 {
		return fmt.Sprintf("The game had sent only part of a message of %d bytes.", size), false
	}
	return "The game was running, and had not answered with surefoot_send. " +
		"A game that pauses on purpose must call surefoot_pause.", false
}

func (l execLink) Close(fault error) (idle bool) {
	l.close(fault)
	return !l.awaited.Load()
}
