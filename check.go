package surefoot

import (
	"context"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// Check plays random and extreme legal actions for a few seconds, through the checks that
// training makes and a few more. It writes nothing. If it finds faults, the first is its error.
func Check(ctx context.Context, c Config) (Result, error) {
	if err := settle(&c, nil); err != nil {
		return results.Failure(err)
	}
	c.Worlds = min(c.Worlds, train.CheckWorlds)
	return withSession(ctx, &c, plan{brisk: true}, func(s *session) (Result, error) { return train.Check(ctx, &c, s.Runtime) })
}
