package surefoot

import (
	"cmp"
	"context"
	"maps"
	"runtime"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/bridge"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/report"
	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/team"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// session is the threads and the worlds of one command.
type session struct {
	train.Machinery
	output rundir.Output
}

// withSession starts the worlds, does the work, and closes them whatever happens.
func withSession(ctx context.Context, c *Config, work func(*session) (Result, error)) (result Result, err error) {
	s := &session{Machinery: train.Machinery{Log: &finding.Log{}}}
	if s.Kernels, err = kernel.Choose(); err != nil {
		return report.Failure(finding.Refuse(err.Error()))
	}
	cores := runtime.GOMAXPROCS(0)
	s.Team = team.New(cmp.Or(c.Threads, cores), team.Patience)
	defer s.Team.Close()
	defer s.output.Close()

	closeOpponent, err := s.openOpponent(ctx, c)
	if err != nil {
		return report.Failure(err)
	}
	defer closeOpponent()
	if definition, ok := lookup(c.Environment); ok {
		newWorld := func() (env.Env, error) { return definition.New(maps.Clone(c.Env)) }
		s.Hosts, err = host.Local(newWorld, c.Worlds, min(c.Worlds, s.Team.Size()))
	} else {
		s.Hosts, err = bridge.StartPython(ctx, c, min(c.Worlds, cmp.Or(c.Workers, cores)), &s.output, s.Log)
	}
	if err != nil {
		return report.Failure(err)
	}
	defer func() {
		if closeErr := s.Hosts.Close(); closeErr != nil {
			warning := finding.New(finding.Warning, "env.error", "the environment failed as it was closed; no work was lost", closeErr.Error())
			result.Findings = append(result.Findings, *warning)
		}
	}()
	return work(s)
}
