package session

import (
	"context"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/game"
	"github.com/surefoot-rl/surefoot/internal/host/godot"
)

func isGame(environment string) bool { return game.Is(environment) || godot.Is(environment) }

// awaitsPlay reports whether a person starts the game, and so may take any time over it.
func awaitsPlay(environment string) bool {
	return game.IsListen(environment) || godot.IsEditor(environment)
}

// anchorGame makes a game's path mean the same from any folder.
func anchorGame(environment, folder string) string {
	return godot.Anchor(game.Anchor(environment, folder), folder)
}

func (s *session) openGames(ctx context.Context, c *config.Config, first, worlds int) (host.Set, error) {
	options := godot.Options{First: first, Worlds: worlds, Output: s.prints, Log: s.Log}
	switch {
	case game.IsListen(c.Environment):
		return game.Listen(ctx, c, s.Log)
	case game.IsExec(c.Environment):
		return game.Exec(ctx, c, first, worlds, s.prints, s.Log)
	case godot.IsEditor(c.Environment):
		return godot.Listen(ctx, c, options)
	}
	return godot.Launch(ctx, c, options)
}
