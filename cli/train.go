package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
)

func (a *app) trainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "train ENV|FILE.toml",
		Short: "Train an agent",
		Long: `Train an agent on an environment, or by a file of settings that names one.

The run goes in a new folder under runs, unless --out names one. Ctrl-C saves it first.`,
		Example: `  surefoot train cartpole
  surefoot train gym:LunarLander-v3 --steps 1e6 --out runs/lander
  surefoot train flight --board
  surefoot train bao --algo dqn --set opponent=random
  surefoot train my_game.py:MyEnv --set env.level=3 --set net.hidden=[128,128]
  surefoot train examples/hopper.toml --seed 2`,
		Args: one("an environment"), ValidArgsFunction: completeEnvironment,
	}
	out := command.Flags().String("out", "", "the `FOLDER` for the run")
	flags := a.worldFlags(command)
	flags.add("algo", "algo", "the algorithm's `NAME`: ppo, a2c, dqn or sac (default ppo)")
	flags.add("steps", "steps", "train for `N` decisions")
	flags.add("seed", "seed", "seed the run with `N` (default 1)")
	flags.add("from", "from", "start from the weights of another `RUN`, or of a policy file")
	shown := command.Flags().Bool("board", false, "show the run on a page, as the board command does")
	command.RunE = func(_ *cobra.Command, args []string) error {
		c, err := flags.config(args[0])
		if err != nil {
			return err
		}
		return a.withBoard(command.Context(), *shown, *out, func() error {
			return a.watch(command.Context(), args[0], func(ctx context.Context, o surefoot.Options) (surefoot.Result, error) {
				o.Out = *out
				return surefoot.Train(ctx, c, o)
			})
		})
	}
	return command
}
