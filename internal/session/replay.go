package session

import (
	"bufio"
	"context"
	"io"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train/eval"
)

// forever is a time-out for a call that waits for a person.
const forever = 1e6 * time.Second

// Replay implements surefoot.Replay, which documents it.
func Replay(ctx context.Context, folder string, o ReplayOptions) (results.Result, error) {
	stored, c, withheld, err := readReport(folder, o.Settings, true)
	if err != nil {
		return results.Failure(err)
	}
	p := worldOptions{first: stored.Log.World, worlds: 1, interactive: true, echo: o.Output, state: true}
	if o.Debugger != nil {
		if p.debugger, err = debugger(&c, stored, o); err != nil {
			return results.Failure(err)
		}
		c.Guard.StepTimeout = forever
	}
	result, err := withSession(ctx, &c, p, func(s *session) (results.Result, error) {
		return eval.Replay(ctx, &c, s.Runtime, stored)
	})
	if warning := withheldWarning(folder, withheld, o.Settings); warning != nil {
		result.Findings = append(result.Findings, warning.WithExplainHint())
	}
	result.Environment = c.Environment
	return result, err
}

// readReport gives a report, the settings to play it under, and the names of those that it leaves out.
// The opponent plays only if it is wanted, and the fault was its own. Otherwise every move is in the log.
func readReport(
	folder string, changes config.Settings, opponent bool,
) (stored *episodelog.Report, c config.Config, withheld []string, err error) {
	if stored, err = rundir.ReadReport(folder); err != nil {
		return nil, c, nil, err
	}
	shared, err := rundir.ReportSettings(folder, stored)
	if err != nil {
		return nil, c, nil, err
	}
	settings := shared.Settings
	delete(settings, "cluster")
	delete(settings, "eval.opponent")
	if !opponent || stored.Log.Turn == nil {
		delete(settings, "opponent")
	}
	if !shared.Whole { // another machine's programs are not this one's
		for _, key := range programKeys {
			delete(settings, key)
		}
	}
	if err := dropNamedCode(settings, changes, true); err != nil {
		return nil, c, nil, err
	}
	_, c, err = changedConfig(config.File{Settings: settings}, changes)
	return stored, c, shared.Withheld, err
}

func debugger(c *config.Config, stored *episodelog.Report, o ReplayOptions) (*python.Debugger, error) {
	switch {
	case !connector.For(c.Environment).Python:
		return nil, finding.Refuse("the debugger is for Python worlds",
			"For a Go world, run this command under Delve, without --debug.")
	case stored.Log.Turn != nil:
		return nil, finding.Refuse("this fault is the opponent's, and the debugger stops only in the world")
	case o.Output == nil:
		o.Output = io.Discard
	}
	return &python.Debugger{
		Step:       stored.Log.Last,
		PostMortem: stored.Finding.Code == "env.error",
		In:         bufio.NewReader(o.Debugger),
		Out:        o.Output,
	}, nil
}
