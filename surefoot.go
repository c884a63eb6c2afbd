// Package surefoot trains reinforcement-learning agents on a CPU or a GPU.
//
//	cfg, err := surefoot.NewConfig("cartpole", surefoot.Settings{"steps": 200_000})
//	result, err := surefoot.Train(ctx, cfg, surefoot.Options{Out: "runs/first"})
//
// Write your own world against package env, and [Register] it. Package cli gives it the whole
// command line, and package policy runs the result in a game.
package surefoot

import (
	"context"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/session"
)

// NewConfig gives the settings for an environment, or those in a file whose name ends in .toml.
// One that ends in .yaml or .yml is read as Unity ML-Agents' settings, and a [Result] then says how they were taken.
// Each of these overrides the one before: the algorithm's defaults, the environment's tuned
// ones, the networks of the run that "from" names, the file, and the settings given here.
// Every bad setting is reported in one [Refusal].
func NewConfig(environment string, settings Settings) (Config, error) {
	return session.NewConfig(environment, settings)
}

// Train trains a new run. However it ends, what was learned is saved and the result says how
// far it got. The error is a *[Refusal] if no work was begun, a *[Finding] if a fault stopped
// the run, and ctx's own if that ended it.
func Train(ctx context.Context, c Config, o Options) (Result, error) {
	return session.Train(ctx, c, o)
}

// Resume goes on with a run from its newest checkpoint, or from step 0 if it has never saved one.
// The changes, such as a new total of "steps", become the run's settings.
// It ends as [Train] does, and does no training on a run that has all its steps.
func Resume(ctx context.Context, run string, changes Settings, o Options) (Result, error) {
	return session.Resume(ctx, run, changes, o)
}

// Evaluate plays whole episodes with the policy that a run ships, and changes nothing in the run.
// In place of the run, it takes a policy file, such as best.safetensors, or RUN@STEPS for an earlier policy.
// If the settings name an environment, no code that the run names is run.
func Evaluate(ctx context.Context, run string, o EvalOptions) (Result, error) {
	return session.Evaluate(ctx, run, o)
}

// Tournament has every player meet every other, on the same episodes from both seats, and rates them. A player is
// a run, a policy file, RUN@STEPS for a past self or a checkpoint, or a script as in the opponent setting.
// A run that is named alone meets its earlier policies, the world's own opponents and a random player.
// The table is in the result, and is stored for the board. It changes nothing in the runs.
func Tournament(ctx context.Context, players []string, o TournamentOptions) (Result, error) {
	return session.Tournament(ctx, players, o)
}

// Check plays random and extreme legal actions for a few seconds, through the checks that
// training makes and a few more. It writes nothing. If it finds faults, the first is its error.
func Check(ctx context.Context, c Config) (Result, error) {
	return session.Check(ctx, c)
}

// Replay plays the episode of a report, such as runs/first/faults/0001, from its seed and its actions.
// The error is a *[Finding] if a fault is met, and a plain one if the world does not repeat itself.
func Replay(ctx context.Context, folder string, o ReplayOptions) (Result, error) {
	return session.Replay(ctx, folder, o)
}

// Record plays episodes as [Evaluate] does, and writes each agent's life to a file as it ends.
// If ctx ends it, the lives that are under way are written as far as they got.
func Record(ctx context.Context, c Config, o RecordOptions) (Result, error) {
	return session.Record(ctx, c, o)
}

// Imitate makes a run whose policy acts as recordings do. Each is a file from [Record], Godot RL
// Agents' demonstrations, Unity's .demo files, or minari:ID. The run's environment is the first recording's,
// unless the settings name one; that is then started, to see that the recordings fit it.
// It ends as [Train] does. To go on with PPO, give a new run this one as its "from" setting.
func Imitate(ctx context.Context, recordings []string, settings Settings, o Options) (Result, error) {
	return session.Imitate(ctx, recordings, settings, o)
}

// Export writes the policy that a run ships, or a policy file, in a form that a game runs without Surefoot.
// It replaces only an earlier export, and writes no file unless it may write all. The error is then a *[Refusal].
func Export(run string, o ExportOptions) ([]Exported, error) {
	return session.Export(run, o)
}

// Register makes Go worlds known by name. One with the name of another replaces it.
// It panics if a definition has no New, or a name that is empty or has a colon.
func Register(definitions ...env.Definition) {
	session.Register(definitions...)
}

// RegisterOpponent makes a Go function known to the opponent setting, for any environment.
func RegisterOpponent(name string, play env.Opponent) {
	session.RegisterOpponent(name, play)
}

// Environments lists the Go worlds, built in and registered, by name.
func Environments() []env.Definition {
	return session.Environments()
}
