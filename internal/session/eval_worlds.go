package session

import (
	"cmp"
	"context"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// evalConfig gives the settings under which a run is evaluated as it trains: those of [Evaluate].
func evalConfig(c *config.Config) config.Config {
	evaluated := *c
	evaluated.Opponent = cmp.Or(c.Eval.Opponent, c.Opponent)
	if c.OnCluster() {
		evaluated.Workers = 0 // the cluster's number would swamp this machine
	}
	fitWorlds(&evaluated, c.Eval.Episodes)
	return evaluated
}

// resolveEvalWorlds refuses evaluations that cannot be made, and makes the path of their opponent absolute.
func resolveEvalWorlds(c *config.Config) error {
	if c.Eval.Opponent == "" || c.Eval.Opponent == noOpponent {
		return nil
	}
	evaluated := evalConfig(c)
	err := resolveOpponent(&evaluated)
	c.Eval.Opponent = cmp.Or(evaluated.Opponent, noOpponent)
	return err
}

// withEvalWorlds does the work with worlds for eval.every, which are nil if that is not set.
func (s *session) withEvalWorlds(
	ctx context.Context, c *config.Config, work func(*train.EvalWorlds) (results.Result, error),
) (results.Result, error) {
	if c.Eval.Every == 0 {
		return work(nil)
	}
	evaluated := evalConfig(c)
	if evaluated.Opponent == noOpponent {
		evaluated.Opponent = ""
	}
	return withSession(ctx, &evaluated, s.helperOptions(), func(evalSession *session) (results.Result, error) {
		return work(&train.EvalWorlds{Runtime: evalSession.Runtime, Config: &evaluated})
	})
}

func refuseEvalWorlds(c *config.Config) error {
	if c.Eval.Every > 0 && connector.For(c.Environment).UserStarted {
		return finding.Refuse(
			"eval.every needs worlds of its own, and Surefoot cannot start a game that connects by itself",
			"Train with exec:, godot:PATH or unity:PATH, or set eval.every=0 and use surefoot eval afterwards.")
	}
	return nil
}
