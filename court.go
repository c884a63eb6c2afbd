package surefoot

import (
	"cmp"
	"context"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// courtConfig gives the settings under which a run is evaluated as it trains: those of [Evaluate].
func courtConfig(c *Config) Config {
	judged := *c
	judged.Opponent = cmp.Or(c.Eval.Opponent, c.Opponent)
	if c.OnCluster() {
		judged.Workers = 0 // the cluster's number would swamp this machine
	}
	fitWorlds(&judged, c.Eval.Episodes)
	return judged
}

// settleCourt refuses evaluations that cannot be made, and makes the path of their opponent absolute.
func settleCourt(c *Config) error {
	if c.Eval.Opponent == "" || c.Eval.Opponent == noOpponent {
		return nil
	}
	judged := courtConfig(c)
	err := settleOpponent(&judged)
	c.Eval.Opponent = cmp.Or(judged.Opponent, noOpponent)
	return err
}

// withCourt does the work with worlds for eval.every, which are nil if that is not set.
func (s *session) withCourt(ctx context.Context, c *Config, work func(*train.EvalWorlds) (Result, error)) (Result, error) {
	if c.Eval.Every == 0 {
		return work(nil)
	}
	judged := courtConfig(c)
	if judged.Opponent == noOpponent {
		judged.Opponent = ""
	}
	return withSession(ctx, &judged, plan{echo: s.prints, common: s.common}, func(court *session) (Result, error) {
		return work(&train.EvalWorlds{Runtime: court.Runtime, Config: &judged})
	})
}

func refuseCourt(c *Config) error {
	if c.Eval.Every > 0 && awaitsPlay(c.Environment) {
		return finding.Refuse("eval.every needs worlds of its own, and Surefoot cannot start a game that connects by itself",
			"Train with exec: or godot:PATH, or set eval.every=0 and use surefoot eval afterwards.")
	}
	return nil
}
