package session

import (
	"context"
	"maps"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/train/eval"
)

// Check implements surefoot.Check, which documents it.
func Check(ctx context.Context, c config.Config) (results.Result, error) {
	if err := resolve(&c, nil); err != nil {
		return results.Failure(err)
	}
	suitFlatRuns(&c, c.Opponent)
	c.Worlds = min(c.Worlds, eval.CheckWorlds)
	options := worldOptions{interactive: true, state: true}
	result, err := withSession(ctx, &c, options, func(s *session) (results.Result, error) {
		if err := c.Retranslate(s.spec().Groups).Err(); err != nil {
			return results.Failure(err)
		}
		return eval.Check(ctx, &c, s.Runtime)
	})
	result.Translated = c.Translation().Notes
	for _, name := range slices.Sorted(maps.Keys(result.Groups)) {
		if warning := c.Unlisted(name); warning != nil {
			result.Findings = append(result.Findings, warning.WithExplainHint())
		}
	}
	return result, err
}
