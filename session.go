package surefoot

import (
	"cmp"
	"context"
	"errors"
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
		return failure(finding.Refuse(err.Error()))
	}
	cores := runtime.GOMAXPROCS(0)
	s.Team = team.New(cmp.Or(c.Threads, cores), team.Patience)
	defer s.Team.Close()
	defer s.output.Close()

	if definition, ok := lookup(c.Environment); ok {
		newWorld := func() (env.Env, error) { return definition.New(maps.Clone(c.Env)) }
		s.Hosts, err = host.Local(newWorld, c.Worlds, min(c.Worlds, s.Team.Size()))
	} else {
		s.Hosts, err = bridge.StartPython(ctx, c, min(c.Worlds, cmp.Or(c.Workers, cores)), &s.output, s.Log)
	}
	if err != nil {
		return failure(err)
	}
	defer func() {
		if closeErr := s.Hosts.Close(); closeErr != nil {
			warning := finding.New(finding.Warning, "env.error", "the environment failed as it was closed; no work was lost", closeErr.Error())
			result.Findings = append(result.Findings, *warning)
		}
	}()
	return work(s)
}

// failure is the result of a command that did not get as far as any work.
func failure(err error) (Result, error) {
	result := Result{Status: report.StatusOf(err)}
	if fault, ok := errors.AsType[*Finding](err); ok {
		result.Findings = []Finding{*fault}
	}
	result.Complete()
	return result, err
}
