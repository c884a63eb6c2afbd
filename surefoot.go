// Package surefoot trains reinforcement-learning agents on a CPU or a GPU.
//
//	cfg, err := surefoot.NewConfig("cartpole", surefoot.Settings{"steps": 200_000})
//	result, err := surefoot.Train(ctx, cfg, surefoot.Options{Out: "runs/first"})
//
// Write your own world against package env, and [Register] it. Package cli gives it the whole
// command line, and package policy runs the result in a game.
package surefoot

import (
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
)

type (
	// Config is every setting of a run. Get one from [NewConfig], and change what you like.
	Config = config.Config
	// GroupConfig is the groups.NAME settings in a Config.
	GroupConfig = config.Group
	// Settings are values under the names that TOML and --set use, such as "ppo.batch".
	Settings = config.Settings

	// Result is the outcome of training or evaluating.
	Result = results.Result
	// GroupResult is one group's part of a Result.
	GroupResult = results.Group
	// Games is the wins, draws and losses in a GroupResult.
	Games = results.Games
	// ReplayResult is what came of a replay, in a Result.
	ReplayResult = results.Replay
	// HeldOut is imitation's score, in a GroupResult.
	HeldOut = results.HeldOut
	// Recorded is what was added to a recording, in a Result.
	Recorded = results.Recorded
	// Evaluations is what eval.every has found, in a Result.
	Evaluations = results.Evaluations
	// Shipped says which policy a run ships, in a Result.
	Shipped = results.Shipped
	// Progress is a run in mid-flight.
	Progress = results.Progress

	// Finding is a fault or a warning. A *Finding is the error of a run that a fault stopped.
	Finding = finding.Finding
	// Refusal is a request that was turned down before any work. The error is a *Refusal.
	Refusal = finding.Refusal
)

// Options say where a run goes, and who watches it.
type Options struct {
	// Out is the folder of a new run. Empty is a new one under runs.
	Out string
	// Progress, if set, is called several times a second, on the goroutine that asked for the run.
	Progress func(Progress)
}

// EvalOptions say how to evaluate a run.
type EvalOptions struct {
	// Episodes is how many to play; 0 is 100.
	Episodes int
	// Noise is 0 to act as the policy records, and 1 to explore as training did. For DQN it is the
	// chance of a random action.
	Noise float64
	// Greedy takes the best actions, even if the policy records that it draws them.
	Greedy bool
	// Video, if set, is a file that gets the episodes as an animation.
	Video string
	// Settings change the run's own. With "environment", the policy plays another one.
	Settings Settings
	// Opponent, if set, plays the other side in place of the one that the settings name.
	Opponent env.Opponent
	// Record, if set, is a recording that gets the other side's play, as from [Record].
	Record string
}
