package session

import (
	"io"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
)

// Options say where a run goes, and who watches it.
type Options struct {
	// Out is the folder of a new run. Empty is a new one under runs.
	Out string
	// Progress, if set, is called several times a second, on the goroutine that asked for the run.
	Progress func(results.Progress)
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
	Settings config.Settings
	// Opponent, if set, plays the other side in place of the one that the settings name.
	Opponent env.Opponent
	// Record, if set, is a recording that gets the other side's play, as from [Record].
	Record string
}

// TournamentOptions say how to play a tournament.
type TournamentOptions struct {
	// Out is the folder for its table. Empty is a new one under runs.
	Out string
	// Games is how many each pair plays; 0 is 100. An odd number is rounded up.
	Games int
	// Earlier is how many of each run's past selves and checkpoints also play, at most.
	// If it is nil, that is 7 for a run that is named alone, and otherwise none.
	Earlier *int
	// Opening is the steps at the start of each game that are played at random. If it is nil, there are
	// a few only if the world has no chance in it.
	Opening *int
	// Noise and Greedy are as in [EvalOptions], for every policy.
	Noise  float64
	Greedy bool
	// Settings change those of the first run, in whose world the games are played.
	Settings config.Settings
	// Labels gives some scripts other names for the table.
	Labels map[string]string
	// Progress, if set, is called after each pair, on another goroutine. Its Steps and Total count games.
	Progress func(results.Progress)
}

// RecordOptions say whose play to record, and where.
type RecordOptions struct {
	// Out is the file. A recording that is there already is added to.
	Out string
	// By is who plays: a run's folder, a controller or an opponent that the world offers, one that
	// was registered, "random", file.py:function, or "game" for a game that says what its player did.
	By string
	// Player, if set, plays in place of By.
	Player env.Opponent
	// Episodes and Noise are as in [EvalOptions].
	Episodes int
	Noise    float64
	// Progress, if set, is called several times a second, on another goroutine, with the steps so far.
	Progress func(results.Progress)
}

// ReplayOptions say how to play a report's episode again.
type ReplayOptions struct {
	// Settings change those that the run had.
	Settings config.Settings
	// Output, if set, gets what a Python world prints.
	Output io.Writer
	// Debugger, if set, has a Python world stop in pdb at the step of the finding. It is where
	// commands are read from, and pdb writes to Output.
	Debugger io.Reader
}
