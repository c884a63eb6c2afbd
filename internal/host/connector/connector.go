// Package connector is the table of the kinds of world that run outside this process: games, Godot, Unity and Python.
// Other code looks up what a kind can do here, and never tests the prefix of an environment's name.
package connector

import (
	"cmp"
	"context"
	"io"
	"runtime"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/game"
	"github.com/surefoot-rl/surefoot/internal/host/godot"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/host/unity"
)

// Connector is one kind of world. The zero Connector stands for a Go world, or for a name that means nothing.
type Connector struct {
	// Family is the same for kinds that can take one another's env.NAME settings.
	Family string
	// Python means that a Python worker runs it. Game means that it is a program with a window of its own.
	Python, Game bool
	// UserStarted means that a person starts it, and may take any time over that.
	UserStarted bool
	// ReportsActions means that it can say what its own player did.
	ReportsActions bool
	// Worlds, if not 0, is how many copies a run has by default. With OneAtATime, that is all that it can have.
	Worlds     int
	OneAtATime bool

	// Anchor, if set, makes the relative path in a name absolute, given the folder that it is relative to.
	Anchor func(environment, folder string) string
	// Open starts the worlds, and returns once they are ready.
	Open func(context.Context, *config.Config, Options) (host.Set, error)

	matches func(environment string) bool
}

// Options say which of a run's worlds to open, and how.
type Options struct {
	First, Worlds int
	// Output takes what the worlds print.
	Output io.Writer
	Log    *finding.Log
	// State means that a critic will read the worlds' state. Without it, a host need not fetch or declare one.
	State bool
	// Debugger, Pictures, Coexist and Relocate are as in [python.Python].
	Debugger *python.Debugger
	Pictures bool
	Coexist  bool
	Relocate func(text string) string
}

// connectors has every kind. The first that matches a name is its connector. A game that Surefoot starts may be a
// whole engine, so by default it has one world.
var connectors = []Connector{
	{
		matches: game.IsExec, Family: "game", Open: openGames(game.Exec), Anchor: game.Anchor,
		Game: true, ReportsActions: true, Worlds: 1,
	},
	{
		matches: game.IsListen, Family: "game", Open: openGames(game.Listen),
		Game: true, ReportsActions: true, UserStarted: true,
	},
	{
		matches: godot.IsEditor, Family: "editor", Open: openGames(godot.Listen),
		Game: true, UserStarted: true, Worlds: 1, OneAtATime: true,
	},
	{
		matches: godot.Is, Family: "godot", Open: openGames(godot.Launch), Anchor: godot.Anchor,
		Game: true, Worlds: 1,
	},
	{
		matches: unity.IsEditor, Family: "unity", Open: openGames(unity.Listen),
		Game: true, UserStarted: true, Worlds: 1, OneAtATime: true,
	},
	{
		matches: unity.Is, Family: "unity", Open: openGames(unity.Launch), Anchor: unity.Anchor,
		Game: true, Worlds: 1,
	},
	{matches: python.IsPython, Family: "python", Open: openPython, Python: true},
}

// For finds the connector for the name of an environment.
func For(environment string) Connector {
	for _, c := range connectors {
		if c.matches(environment) {
			return c
		}
	}
	return Connector{}
}

// opener opens worlds, given options of type O.
type opener[O any] = func(context.Context, *config.Config, O) (host.Set, error)

func openGames(open opener[launcher.Options]) opener[Options] {
	return func(ctx context.Context, c *config.Config, o Options) (host.Set, error) {
		return open(ctx, c, launcher.Options{First: o.First, Worlds: o.Worlds, Output: o.Output, Log: o.Log, State: o.State})
	}
}

func openPython(ctx context.Context, c *config.Config, o Options) (host.Set, error) {
	return python.Python{
		First:    o.First,
		Worlds:   o.Worlds,
		Workers:  min(o.Worlds, cmp.Or(c.Workers, runtime.GOMAXPROCS(0))),
		Output:   o.Output,
		Log:      o.Log,
		Debugger: o.Debugger,
		Pictures: o.Pictures,
		State:    o.State,
		Coexist:  o.Coexist,
		Relocate: o.Relocate,
	}.Start(ctx, c)
}
