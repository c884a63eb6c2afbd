// Package session carries out each command. It resolves the settings, opens the worlds, the opponent
// and the run's folder, and hands them to package train or eval. The public package is a façade over it.
package session

import (
	"cmp"
	"context"
	"io"
	"maps"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// session is the threads and the worlds of one command.
type session struct {
	runner.Runtime
	remote train.Remote // the worlds, if they are on a cluster
	output rundir.Output
	prints io.Writer // takes what the worlds print
	*shared
}

// workFunc is a command's work, once its worlds are open.
type workFunc func(*session) (results.Result, error)

// shared is what the sessions of one command have in common.
type shared struct {
	opponents opponentFiles
	// moved gives the folder that a run had when it was opened, and the one that it has now.
	moved atomic.Pointer[func() (was, now string)]
}

// follow has workers that start from now on find the run's own files, wherever it is by then.
func (c *shared) follow(dir *rundir.Dir) {
	was := absolute(dir.Path())
	c.moved.Store(new(func() (string, string) { return was, absolute(dir.Path()) }))
}

func (c *shared) relocate(text string) string {
	moved := c.moved.Load()
	if moved == nil {
		return text
	}
	was, now := (*moved)()
	return strings.Replace(text, was+string(filepath.Separator), now+string(filepath.Separator), 1)
}

// worldOptions say how a command departs from training's way of running the worlds.
type worldOptions struct {
	// If worlds is not 0, only so many are made, numbered from first.
	first, worlds int
	// interactive shortens the watchdog's limits, for a command that a person waits for.
	interactive bool
	echo        io.Writer // gets what the worlds print
	debugger    *python.Debugger
	pictures    bool    // a Python world is to render itself
	state       bool    // the worlds are to show their state, if training would read it
	coexist     bool    // copies of the world are known to share a process without harm
	shared      *shared // if set, that of the session which this one serves
}

// helperOptions are those of extra worlds, which serve this session.
func (s *session) helperOptions() worldOptions { return worldOptions{echo: s.prints, shared: s.shared} }

// newSession starts the threads. It has no worlds yet.
func newSession(c *config.Config, p worldOptions) (s *session, err error) {
	s = &session{Runtime: runner.Runtime{Log: &finding.Log{}}}
	s.shared = cmp.Or(p.shared, &shared{opponents: opponentFiles{}})
	if s.Kernels, err = kernel.Choose(); err != nil {
		return nil, finding.Refuse(err.Error())
	}
	s.prints = &s.output
	if p.echo != nil {
		s.prints = p.echo
	}
	limits := watchdog.Limits{Step: c.Guard.StepTimeout, Start: c.Guard.StartTimeout, Interactive: p.interactive}
	s.Watchdog = watchdog.New(limits)
	spinTime := threadpool.SpinTime
	if connector.For(c.Environment).Open == nil {
		spinTime = threadpool.LongSpinTime
	}
	s.Pool = threadpool.New(cmp.Or(c.Threads, runtime.GOMAXPROCS(0)), spinTime)
	return s, nil
}

// spec describes the worlds, wherever they are.
func (s *session) spec() env.Spec {
	if s.remote != nil {
		return s.remote.Spec()
	}
	return s.Hosts.Spec()
}

func (s *session) close() {
	s.output.Close()
	s.Pool.Close()
}

// withSession starts the worlds, does the work, and closes them whatever happens.
func withSession(
	ctx context.Context, c *config.Config, p worldOptions, work workFunc,
) (result results.Result, err error) {
	s, err := newSession(c, p)
	if err != nil {
		return results.Failure(err)
	}
	defer s.close()

	var closeOpponent func()
	err = watchdog.Start(ctx, c.Guard.StartTimeout, func(ctx context.Context) (err error) {
		if s.Opponent, closeOpponent, err = s.openOpponent(ctx, c); err != nil {
			return err
		}
		if connector.For(c.Environment).UserStarted {
			return nil
		}
		if s.Hosts, err = s.openWorlds(ctx, c, p); err != nil {
			closeOpponent()
		}
		return err
	})
	if err != nil {
		return results.Failure(err)
	}
	defer closeOpponent()
	if connector.For(c.Environment).UserStarted {
		if s.Hosts, err = s.openWorlds(ctx, c, p); err != nil {
			return results.Failure(err)
		}
	}
	defer func() {
		if closeErr := s.Hosts.Close(); closeErr != nil {
			warning := finding.New(finding.Warning, "env.error",
				"the environment failed as it was closed; no work was lost", closeErr.Error())
			result.Findings = append(result.Findings, warning.WithExplainHint())
		}
	}()
	return work(s)
}

func (s *session) openWorlds(ctx context.Context, c *config.Config, p worldOptions) (host.Set, error) {
	worlds := cmp.Or(p.worlds, c.Worlds)
	if definition, ok := lookup(c.Environment); ok {
		newWorld := func() (env.Env, error) { return definition.New(maps.Clone(c.Env)) }
		return host.Local(newWorld, p.first, worlds, min(worlds, s.Pool.Size()))
	}
	return connector.For(c.Environment).Open(ctx, c, connector.Options{
		First: p.first, Worlds: worlds, Output: s.prints, Log: s.Log,
		Debugger: p.debugger, Pictures: p.pictures, Coexist: p.coexist, Relocate: s.relocate,
		State: p.state && c.ReadsState(),
	})
}
