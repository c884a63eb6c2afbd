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
		Short: "Continue a run from its newest checkpoint, or finish a sweep",
		Long: `Continue training a run, from its newest checkpoint.

To train a finished run further, give a larger total with --steps. The learning rate and the
exploration continue from where they were.

Settings that you change are saved in the run. Those that the weights depend on, such as
net.hidden, cannot change.

Given a sweep's folder, this finishes the sweep's trials and ranks them.`,
		Example: `  surefoot resume runs/cartpole
  surefoot resume runs/lander --steps 3e6
  surefoot resume runs/traffic-sweep --retry`,
		Args: exactlyOne("a run's folder"), ValidArgsFunction: completeRun,
	}
	flags := a.worldFlags(command)
	flags.add("steps", "steps", "train up to a new total of `N` steps")
	parallel := parallelFlag(command)
	retry := command.Flags().Bool("retry", false, "in a sweep, run the failed trials again")
	showBoard := command.Flags().Bool("board", false, boardUsage)
	command.RunE = func(_ *cobra.Command, args []string) error {
		settings, err := flags.settings()
		if err != nil {
			return err
		}
		isSweep := sweep.Is(args[0])
		if !isSweep && (*retry || *parallel > 0) {
			return finding.Refuse("--retry and --parallel are for a sweep, and " + args[0] + " is not one")
		}
		resume := func(ctx context.Context, o surefoot.Options) (surefoot.Result, error) {
			return surefoot.Resume(ctx, args[0], settings, o)
		}
		return a.withBoard(command.Context(), *showBoard, args[0], func() error {
			if isSweep {
				o := sweep.Options{Changes: typedValues(settings), Retry: *retry}
				return a.resumeSweep(command.Context(), args[0], int(*parallel), o)
			}
			return a.trainWithProgress(command.Context(), args[0], resume)
		})
	}
	return command
}
