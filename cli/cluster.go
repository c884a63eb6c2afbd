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

// mostSweepWorkers is how many a sweep asks Ray for, unless it has fewer trials or is told.
const mostSweepWorkers = 256

// chooseRunner readies this machine or a cluster for a sweep's trials. With 0 slots it chooses their number.
func chooseRunner(ctx context.Context, s *sweep.Sweep, slots int, asked sweep.Options) (run func(sweep.Options) (*sweep.Result, error), release func(), err error) {
	configs, err := s.Configs(asked.Changes)
	if err != nil {
		return nil, nil, err
	}
	if !configs[0].OnCluster() || s.Due(asked) == 0 {
		local, err := sweep.NewProcesses(slots, &configs[0])
		return func(o sweep.Options) (*sweep.Result, error) { return s.Run(ctx, local, o) }, func() {}, err
	}
	remote, err := cluster.StartTrials(ctx, configs, min(s.Due(asked), cmp.Or(slots, mostSweepWorkers)))
	if err != nil {
		return nil, nil, err
	}
	return func(o sweep.Options) (*sweep.Result, error) {
		r, err := s.Run(ctx, remote, o)
		if fault := remote.Fault(); fault != nil && r != nil && r.Status == sweep.Interrupted {
			r.Findings, err = append(r.Findings, fault.Signposted()), fault
		}
		return r, err
	}, remote.Close, nil
}

// workerCommand is what Ray runs on a node. It ends when its standard input closes.
func (a *app) workerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "worker", Hidden: true, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var post cluster.WorkerConfig
			input := bufio.NewReader(a.stdin)
			if line, _ := input.ReadBytes('\n'); json.Unmarshal(line, &post) != nil {
				return finding.Refuse("a worker is started by Ray, and not by hand", "To train on a cluster: surefoot train ENV --set cluster=ray")
			}
			ctx, stop := context.WithCancel(command.Context())
			go func() {
				defer stop()
				_, _ = io.Copy(io.Discard, input)
			}()
			return cluster.Work(ctx, post, version(), session.OpenWorlds)
		},
	}
}
