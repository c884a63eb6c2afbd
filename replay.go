package surefoot

import (
	"bufio"
	"context"
	"io"
	"time"

	"github.com/surefoot-rl/surefoot/internal/bridge"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/report"
	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/tape"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// ReplayOptions say how to play a report's episode again.
type ReplayOptions struct {
	// Settings change those that the run had.
	Settings Settings
	// Output, if set, gets what a Python world prints.
	Output io.Writer
	// Debugger, if set, has a Python world stop in pdb at the step of the finding. It is where
	// commands are read from, and pdb writes to Output.
	Debugger io.Reader
}

// forever is a time-out for a call that waits for a person.
const forever = 1e6 * time.Second

// Replay plays the episode of a report, such as runs/first/faults/0001, from its seed and its actions.
// The error is a *[Finding] if a fault is met, and a plain one if the world does not repeat itself.
func Replay(ctx context.Context, folder string, o ReplayOptions) (Result, error) {
	stored, err := rundir.ReadReport(folder)
	if err != nil {
		return report.Failure(err)
	}
	settings, err := config.Parse(folder, []byte(stored.Settings))
	if err != nil {
		return report.Failure(err)
	}
	if stored.Tape.Turn == nil { // every move is on the tape
		settings["opponent"] = ""
	}
	_, c, err := changedConfig(settings, o.Settings)
	if err != nil {
		return report.Failure(err)
	}
	p := plan{first: stored.Tape.World, worlds: 1, brisk: true, echo: o.Output}
	if o.Debugger != nil {
		if p.debugger, err = debugger(&c, stored, o); err != nil {
			return report.Failure(err)
		}
		c.Guard.StepTimeout = forever
	}
	return withSession(ctx, &c, p, func(s *session) (Result, error) { return train.Replay(ctx, &c, s.Machinery, stored) })
}

func debugger(c *Config, stored *tape.Report, o ReplayOptions) (*bridge.Debugger, error) {
	switch {
	case !bridge.IsPython(c.Environment):
		return nil, finding.Refuse("the debugger is for Python worlds", "For a Go world, run this command under Delve, without --debug.")
	case stored.Tape.Turn != nil:
		return nil, finding.Refuse("this fault is the opponent's, and the debugger stops only in the world")
	case o.Output == nil:
		o.Output = io.Discard
	}
	return &bridge.Debugger{Step: stored.Tape.Last, PostMortem: stored.Finding.Code == "env.error", In: bufio.NewReader(o.Debugger), Out: o.Output}, nil
}
