package surefoot

import (
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/session"
)

// Auto stands for auto in a Config's Gamma.
const Auto = config.Auto

type (
	// Config is every setting of a run. Get one from [NewConfig], and change what you like.
	// A world with images changes some defaults as training begins. To keep one of those, give it to NewConfig.
	Config = config.Config
	// GroupConfig is the groups.NAME settings in a Config.
	GroupConfig = config.Group
	// Settings are values under the names that TOML and --set use, such as "ppo.batch".
	Settings = config.Settings

	// Options say where a run goes (Out), and who watches it (Progress).
	Options = session.Options
	// EvalOptions say how to evaluate a run: for how many Episodes, with what Noise, and under which Settings.
	EvalOptions = session.EvalOptions
	// TournamentOptions say how to play a tournament: how many Games for each pair, and where its table goes (Out).
	TournamentOptions = session.TournamentOptions
	// RecordOptions say whose play to record (By or Player), and in which file (Out).
	RecordOptions = session.RecordOptions
	// ReplayOptions say how to play a report's episode again.
	ReplayOptions = session.ReplayOptions
	// ExportOptions say which file to write (Out), and in which Format, such as "c", "gdscript" or "unity".
	ExportOptions = session.ExportOptions
	// Exported is one file that [Export] wrote, with its Inputs and Outputs.
	Exported = session.Exported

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
	// Parameter is what a parameter's values are drawn from, in a Result.
	Parameter = results.Parameter
	// Lesson is one that a run has begun, in a Parameter.
	Lesson = results.Lesson
	// Note says what has become of some keys in a file of ML-Agents' settings, in a Result.
	Note = results.Note
	// Shipped says which policy a run ships, in a Result.
	Shipped = results.Shipped
	// SelfPlay is how a run stands against its past selves, in a Result.
	SelfPlay = results.SelfPlay
	// PastSelf is one of those.
	PastSelf = results.PastSelf
	// Table is a tournament's, in a Result.
	Table = results.Tournament
	// Player is a row of a Table.
	Player = results.Player
	// Pair is the games between two of a Table's players.
	Pair = results.Pair
	// Video is the animation that an evaluation wrote, in a Result.
	Video = results.Video
	// Progress is a run that has yet to end.
	Progress = results.Progress

	// Finding is a fault or a warning. A *Finding is the error of a run that a fault stopped.
	Finding = finding.Finding
	// Refusal is a request that was turned down before any work. The error is a *Refusal.
	Refusal = finding.Refusal
)
