// Package unity trains games that use the unmodified Unity ML-Agents package, in place of mlagents-learn. A game is one
// endless world: either a build that the trainer starts, or one that a person plays in the editor.
//
// A behaviour's name is a group, as package mlagents describes. Its team id is a side, and an agent group is a team.
package unity

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

const prefix = "unity:"

const agentAdvice = "Its first scene needs an Agent whose Behavior Type is Default, and that requests decisions, " +
	"as it does with a Decision Requester."

// silentTime is how long a game in the editor may have no agent before the person is told what is awaited.
const silentTime = 5 * time.Second

// Is reports whether an environment is a Unity game.
func Is(environment string) bool { return strings.HasPrefix(environment, prefix) }

// IsEditor reports whether an environment is a game played in the editor, which connects by itself.
func IsEditor(environment string) bool { return environment == prefix }

// Launch starts a build for each world, and returns once an agent in each has asked for a decision.
func Launch(ctx context.Context, c *config.Config, o launcher.Options) (host.Set, error) {
	if err := checkSettings(c); err != nil {
		return host.Set{}, err
	}
	build, err := findBuild(strings.TrimPrefix(c.Environment, prefix))
	if err != nil {
		return host.Set{}, err
	}
	protocol := launcher.Protocol{
		Listen: func() (net.Listener, error) { return listenFrom(c.Unity.BasePort) },
		Program: func(address *net.TCPAddr, world int, seed uint64) launcher.Program {
			command := newCommand(build, c.Unity, address.Port, world)
			output := newPlayerLog(o.Log)
			setup := setup{config: c, seed: seeds.Seed(seed), output: output, headless: isHeadless(c.Unity, world)}
			setup.debugger = &debugger{command: command, output: output}
			return launcher.Program{Command: command, Errors: output, Handshake: setup.handshake}
		},
		ConnectAdvice: agentAdvice,
	}
	set, err := launcher.Launch(ctx, protocol, seeds.Seed(c.Seed).Named("unity"), o)
	if fault, ok := errors.AsType[*finding.Finding](err); ok && fault.Code == "env.crash" && !c.Unity.Headless {
		err = fault.With("If this machine has no display: --set unity.headless=true")
	}
	set.Live, set.Draws = true, drawsItself
	return set, err
}

// Listen waits for a game in the editor, for as long as that takes. Calls to the host end when ctx does.
func Listen(ctx context.Context, c *config.Config, o launcher.Options) (host.Set, error) {
	if o.Worlds != 1 {
		return host.Set{}, finding.Refuse(fmt.Sprintf("worlds is %d, and the editor plays one game", o.Worlds),
			"For more at once, name a build: unity:./Build")
	}
	if err := checkSettings(c); err != nil {
		return host.Set{}, err
	}
	listener, err := listenLoopback(c.Unity.Port)
	if err != nil {
		return host.Set{}, finding.Refuse(fmt.Sprintf("cannot listen for Unity on port %d: %v", c.Unity.Port, err),
			"If another trainer has the port, end that one. "+
				"Or --set unity.port=PORT, and give the same Editor Port under ML-Agents in the Project Settings.")
	}
	var games atomic.Uint64
	greet := func(conn net.Conn) (launcher.Link, *launcher.Rejection) {
		reminder := time.AfterFunc(silentTime, func() {
			watchdog.Tell(ctx, "A game has connected, and no agent has asked for a decision yet. "+agentAdvice)
		})
		defer reminder.Stop()
		return setup{config: c, seed: seeds.Seed(c.Seed).Named("unity").Numbered(games.Add(1) - 1)}.handshake(conn)
	}
	set, err := launcher.Editor{Engine: "Unity", Listener: listener, Handshake: greet}.Await(ctx, o)
	set.Draws = drawsItself
	return set, err
}

// checkSettings refuses those that cannot reach a Unity game.
func checkSettings(c *config.Config) error {
	for name := range c.Env {
		return finding.Refuse("env."+name+" cannot reach a Unity game",
			"For a value in Academy.Instance.EnvironmentParameters, set parameters."+name+". "+
				"For a command-line argument, set unity.args.")
	}
	return checkParameters(c.Plan())
}
