package session

import (
	"context"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/train"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// sideWorlds gives the function that opens worlds for a run's games against a random player. It is nil for
// an external game, since a copy of that may need a window, a port or a person.
func (s *session) sideWorlds(c *config.Config) train.OpenWorlds {
	if connector.For(c.Environment).Game {
		return nil
	}
	side := *c
	side.Worlds = train.SideWorlds
	side.Workers, side.Threads = 1, 1
	options := s.helperOptions()
	// Copies that interfere would each have been given a host.
	options.coexist = len(s.Hosts.Hosts) > 0 && len(s.Hosts.Hosts) < c.Worlds
	return func(ctx context.Context) (runner.Runtime, func(), error) {
		opened := make(chan runner.Runtime)
		released, closed := make(chan struct{}), make(chan error)
		go func() {
			_, err := withSession(ctx, &side, options, func(s *session) (results.Result, error) {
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
		case rt := <-opened:
			return rt, release, nil
		case err := <-closed:
			return runner.Runtime{}, nil, err
		}
	}
}
