package godot

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/host/lockstep"
)

const syncAdvice = "Its main scene needs the plugin's Sync node, in the Training control mode, and an AIController."

// Launch starts a game for each world, and returns once all have connected.
func Launch(ctx context.Context, c *config.Config, o launcher.Options) (host.Set, error) {
	words, source, err := commandLine(c)
	if err == nil && source != nil {
		err = source.prepare(ctx, o.Output)
	}
	if err != nil {
		return host.Set{}, err
	}
	translators := make([]translator, o.Worlds) // they outlast restarts, so that no warning is given twice
	for i := range translators {
		translators[i] = newTranslator(c.Godot, o.Log)
	}
	protocol := launcher.Protocol{
		Program: func(address *net.TCPAddr, world int, seed uint64) launcher.Program {
			return newProgram(words, address.Port, seed, &translators[world-o.First], o.Worlds)
		},
		ConnectAdvice: syncAdvice,
		Lockstep:      true,
	}
	set, err := launcher.Launch(ctx, protocol, seeds.Seed(c.Seed).Named("godot"), o)
	if err != nil {
		if source != nil && ctx.Err() == nil {
			source.forgetImport() // the import may have lacked something, such as Blender
		}
		return host.Set{}, err
	}
	set.Live = true
	return set, nil
}

func newProgram(words []string, port int, seed uint64, t *translator, games int) launcher.Program {
	// These go first, since the plugin does not see what follows a bare "--".
	arguments := []string{fmt.Sprint("--port=", port), fmt.Sprint("--env_seed=", uint32(seed)>>1)}
	errs := newErrorReader(t.settings.Errors != string(finding.Warning))
	return launcher.Program{
		Command: exec.Command(words[0], append(arguments, words[1:]...)...),
		Errors:  errs,
		Handshake: func(conn net.Conn) (launcher.Link, *launcher.Rejection) {
			l, rejection := handshake(lockstep.Wrap(conn, games))
			if rejection != nil {
				return nil, rejection
			}
			return &launchedLink{link: l, translator: t, errs: errs}, nil
		},
	}
}

// launchedLink is the [launcher.Link] to a game that the trainer has started.
type launchedLink struct {
	*link
	translator        *translator
	errs              *errorReader
	awaited, reported sync.Once
}

func (*launchedLink) Name() string { return gameName }

func (l *launchedLink) Spec() env.Spec { return describe(l.spaces, l.translator.settings) }

func (l *launchedLink) Check(spec env.Spec) error { return l.spaces.differences(spec.Groups) }

func (l *launchedLink) Call(w *host.World) error {
	if err := l.translator.advance(l.link, w); err != nil {
		return err
	}
	if len(w.Spoiled) > 0 || l.sentNull() { // a script's error may be the cause of the first bad value
		l.awaited.Do(func() { l.errs.Await(nil) })
	}
	if !l.errs.fatal && l.errs.hasScriptError() {
		l.reported.Do(func() {
			time.Sleep(launcher.PrintTime)
			l.translator.log.Add(l.errs.finding(finding.Warning, "and went on"))
		})
	}
	return nil
}

func (*launchedLink) Unanswered() (description string, paused bool) {
	return "The game was running, and had not answered. " +
		"A script that loops for ever, or pauses the scene, can cause that.", false
}

func (l *launchedLink) Close(error) (idle bool) { return l.close() }
