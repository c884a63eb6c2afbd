package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/sweep"
)

func (a *app) resumeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "resume RUN|SWEEP",
		Short: "Go on with a run, from its newest checkpoint, or with a sweep",
		Long: `Go on with a run, from its newest checkpoint. Changed settings become the run's own;
those that its weights depend on, such as net.hidden, cannot change. With more --steps, the
learning rate and exploration go on from where they were.

Given a sweep's folder, finish its trials and rank them.`,
		Example: `  surefoot resume runs/cartpole
  surefoot resume runs/lander --steps 3e6
  surefoot resume runs/traffic-sweep --retry`,
		Args: one("a run's folder"), ValidArgsFunction: completeRun,
	}
	flags := a.worldFlags(command)
	flags.add("steps", "steps", "train up to a new total of `N` decisions")
	parallel := parallelFlag(command)
	retry := command.Flags().Bool("retry", false, "in a sweep, give the trials that failed another go")
	shown := command.Flags().Bool("board", false, "show it on a page, as the board command does")
	command.RunE = func(_ *cobra.Command, args []string) error {
		settings, err := flags.settings()
		if err != nil {
			return err
		}
		isSweep := sweep.Is(args[0])
		if !isSweep && (*retry || *parallel > 0) {
			return finding.Refuse("--retry and --parallel are for a sweep, and " + args[0] + " is not one")
		}
		return a.withBoard(command.Context(), *shown, args[0], func() error {
			if isSweep {
				return a.resumeSweep(command.Context(), args[0], int(*parallel), sweep.Options{Changes: texts(settings), Retry: *retry})
			}
			return a.watch(command.Context(), args[0], func(ctx context.Context, o surefoot.Options) (surefoot.Result, error) {
				return surefoot.Resume(ctx, args[0], settings, o)
			})
		})
	}
	return command
}
