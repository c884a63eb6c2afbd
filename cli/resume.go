package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
)

func (a *app) resumeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "resume RUN",
		Short: "Go on with a run, from its newest checkpoint",
		Long: `Go on with a run, from its newest checkpoint. Changed settings become the run's own;
those that its weights depend on, such as net.hidden, cannot change.`,
		Example: `  surefoot resume runs/cartpole
  surefoot resume runs/lander --steps 3e6`,
		Args: one("a run's folder"), ValidArgsFunction: completeRun,
	}
	flags := a.worldFlags(command)
	flags.add("steps", "steps", "train up to a new total of `N` decisions")
	command.RunE = func(_ *cobra.Command, args []string) error {
		settings, err := flags.settings()
		if err != nil {
			return err
		}
		return a.watch(command.Context(), args[0], func(ctx context.Context, o surefoot.Options) (surefoot.Result, error) {
			return surefoot.Resume(ctx, args[0], settings, o)
		})
	}
	return command
}
