package session

import (
	"context"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// Check is surefoot.Check, where it is described.
func Check(ctx context.Context, c config.Config) (results.Result, error) {
	if err := resolve(&c, nil); err != nil {
		return results.Failure(err)
	}
	c.Worlds = min(c.Worlds, train.CheckWorlds)
	return withSession(ctx, &c, plan{brisk: true}, func(s *session) (results.Result, error) { return train.Check(ctx, &c, s.Runtime) })
}
