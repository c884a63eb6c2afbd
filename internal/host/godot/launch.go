package godot

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/host/lockstep"
	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
)

const syncAdvice = "Its main scene needs the plugin's Sync node, in the Training control mode, and an AIController."

// Launch starts a game for each world, and returns once all have connected. Only a running game can say that it has a
// camera, so one that needs a window for that is started twice.
func Launch(ctx context.Context, c *config.Config, o launcher.Options) (host.Set, error) {
	game, err := newCommand(c)
	if err == nil && game.source != nil {
		err = game.source.prepare(ctx, o.Output)
	}
	if err != nil {
		return host.Set{}, err
	}
	set, seen, err := launch(ctx, c, game, plainArguments(c), o)
	switch blind := c.Godot.Headless && !hasDisplay(); {
	case seen == noCamera || ctx.Err() != nil:
	case seen == drawn && c.Godot.Headless: // a script makes its images
	case seen == black && blind:
		o.Log.Add(blackWarning())
	case blind:
		_ = set.Close()
		return host.Set{}, refuseBlindGame(err)
	default:
		if err == nil { // surefoot_sync.gd may have told it
			game.actionRepeat = int(math.Round(set.Spec().Interval * godotplugin.TicksPerSecond))
		}
		_ = set.Close()
		announceWindow(ctx, game.actionRepeat, o.Output)
		set, _, err = launch(ctx, c, game, cameraArguments(c, game.actionRepeat), o)
	}
	if err != nil && game.source != nil && ctx.Err() == nil {
		game.source.forgetImport() // the import may have lacked something, such as Blender
	}
	if fault, ok := errors.AsType[*finding.Finding](err); ok && !c.Godot.Headless && !hasDisplay() {
		err = fault.With("With godot.headless=false it needs a window, and this machine has no display.", displayAdvice)
	}
	return set, err
}

// launch also gives the worst view of any game's cameras, even with an error.
func launch(
	ctx context.Context, c *config.Config, game command, shown []string, o launcher.Options,
) (host.Set, view, error) {
	words := game.words(shown)
	players := make([]player, o.Worlds)
	for i := range players {
		players[i].translator = newTranslator(c.Godot, o)
		players[i].actionRepeat = game.actionRepeat
	}
	protocol := launcher.Protocol{
		Program: func(address *net.TCPAddr, world int, seed uint64) launcher.Program {
			return players[world-o.First].program(c, words, address.Port, seed, o.Worlds)
		},
		ConnectAdvice: syncAdvice,
		Lockstep:      true,
	}
	set, err := launcher.Launch(ctx, protocol, seeds.Seed(c.Seed).Named("godot"), o)
	set.Live = err == nil
	worst := noCamera
	for i := range players {
		worst = max(worst, view(players[i].view.Load()))
	}
	return set, worst, err
}

// player is what a world keeps from one start of its game to the next, so that no warning is given twice.
type player struct {
	translator
	view atomic.Int32
}

func (p *player) program(c *config.Config, words []string, port int, seed uint64, games int) launcher.Program {
	// These go first, since the plugin does not see what follows a bare "--".
	arguments := []string{fmt.Sprint("--port=", port), fmt.Sprint("--env_seed=", uint32(seed)>>1)}
	errs := newErrorReader(p.settings.Errors != string(finding.Warning))
	return launcher.Program{
		Command: exec.Command(words[0], append(arguments, words[1:]...)...),
		Errors:  errs,
		Handshake: func(conn net.Conn) (launcher.Link, *launcher.Rejection) {
			l, rejection := handshake(lockstep.Wrap(conn, games))
			if rejection != nil {
				return nil, rejection
			}
			p.view.Store(int32(l.look(c)))
			return &gameLink{link: l, translator: &p.translator, errs: errs}, nil
		},
	}
}

// gameLink is the [launcher.Link] to a game. One that the editor has started has no errs.
type gameLink struct {
	*link
	translator        *translator
	errs              *errorReader
	awaited, reported sync.Once
}

func (*gameLink) Name() string { return gameName }

func (l *gameLink) Spec() env.Spec { return l.translator.describe(l.link) }

func (l *gameLink) Check(spec env.Spec) error { return l.translator.differences(l.link, spec) }

func (l *gameLink) Call(w *host.World) error {
	if err := l.translator.advance(l.link, w); err != nil || l.errs == nil {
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

func (*gameLink) Unanswered() (description string, paused bool) {
	return "The game was running, and had not answered. " +
		"A script that loops for ever, or pauses the scene, can cause that.", false
}

func (l *gameLink) Close(error) (idle bool) { return l.close() }
