package session

import (
	"context"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// sparringWorlds gives what opens the worlds for a run's side games. It is nil for a game, of which
// a copy may need a window, a port or a person.
func (s *session) sparringWorlds(c *config.Config) train.OpenWorlds {
	if connector.For(c.Environment).Game {
		return nil
	}
	side := *c
	side.Worlds, side.Workers, side.Threads = train.SparringWorlds, 1, 1
	return func(ctx context.Context) (train.Runtime, func(), error) {
		opened, released, closed := make(chan train.Runtime), make(chan struct{}), make(chan error)
		go func() {
			_, err := withSession(ctx, &side, plan{echo: s.prints, common: s.common}, func(s *session) (results.Result, error) {
				opened <- s.Runtime
				<-released
				return results.Result{}, nil
			})
			closed <- err
		}()
		release := func() {
			close(released)
			<-closed
		}
		select {
		case m := <-opened:
			return m, release, nil
		case err := <-closed:
			return train.Runtime{}, nil, err
		}
	}
}
