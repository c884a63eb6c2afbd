package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot/internal/cluster"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/session"
	"github.com/surefoot-rl/surefoot/internal/sweep"
)

// maxSweepWorkers is the most workers that a sweep asks Ray for, if --parallel is not given.
const maxSweepWorkers = 256

type sweepFunc func(sweep.Options) (*sweep.Result, error)

// chooseRunner prepares this machine or a cluster to run a sweep's trials. It runs up to slots of them at once,
// or chooses that number itself if slots is 0.
func chooseRunner(
	ctx context.Context, s *sweep.Sweep, slots int, options sweep.Options,
) (run sweepFunc, release func(), err error) {
	configs, err := s.Configs(options.Changes)
	if err != nil {
		return nil, nil, err
	}
	if !configs[0].OnCluster() || s.Due(options) == 0 {
		local, err := sweep.NewProcesses(slots, &configs[0])
		return func(o sweep.Options) (*sweep.Result, error) { return s.Run(ctx, local, o) }, func() {}, err
	}
	remote, err := cluster.StartTrials(ctx, configs, min(s.Due(options), cmp.Or(slots, maxSweepWorkers)))
	if err != nil {
		return nil, nil, err
	}
	return func(o sweep.Options) (*sweep.Result, error) {
		r, err := s.Run(ctx, remote, o)
		if fault := remote.Fault(); fault != nil && r != nil && r.Status == sweep.Interrupted {
			r.Findings = append(r.Findings, fault.WithExplainHint())
			return r, fault
		}
		return r, err
	}, remote.Close, nil
}

// workerCommand is what Ray runs on a node. It ends when its standard input closes.
func (a *app) workerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "worker", Hidden: true, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var worker cluster.WorkerConfig
			input := bufio.NewReader(a.stdin)
			line, _ := input.ReadBytes('\n')
			if json.Unmarshal(line, &worker) != nil {
				return finding.Refuse("a worker is started by Ray, and not by hand",
					"To train on a cluster: surefoot train ENV --set cluster=ray")
			}
			ctx, stop := context.WithCancel(command.Context())
			go func() {
				defer stop()
				_, _ = io.Copy(io.Discard, input)
			}()
			return cluster.Work(ctx, worker, version(), session.OpenWorlds)
		},
	}
}
