package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
)

func (a *app) trainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "train ENV|FILE.toml|FILE.yaml",
		Short: "Train an agent",
		Long: `Train an agent in an environment.

ENV is a built-in name such as cartpole, a Gymnasium id such as gym:LunarLander-v3, or your own
class, such as my_game.py:MyEnv. The envs command lists every form. FILE.toml is a file of
settings that names the environment. FILE.yaml is a file of Unity ML-Agents' settings.

The result is a run: a folder with the trained policy, its settings and its checkpoints.
Ctrl-C saves the run and stops. The resume command continues it.`,
		Example: `  surefoot train cartpole
  surefoot train gym:LunarLander-v3 --steps 1e6 --out runs/lander
  surefoot train flight --board
  surefoot train bao --algo dqn --set opponent=random
  surefoot train my_game.py:MyEnv --set env.level=3 --set net.hidden=[128,128]
  surefoot train examples/hopper.toml --seed 2
  surefoot train 3DBall.yaml --set environment=unity:./Build`,
		Args: exactlyOne("an environment"), ValidArgsFunction: completeEnvironment,
	}
	out := command.Flags().String("out", "", outUsage)
	flags := a.worldFlags(command)
	flags.add("algo", "algo", algoUsage)
	flags.add("steps", "steps", "train for `N` steps, where a step is one decision of one agent")
	flags.add("seed", "seed", seedUsage)
	flags.add("from", "from", "fine-tune: start from the weights of another `RUN`, or of a policy file")
	showBoard := command.Flags().Bool("board", false, boardUsage)
	command.RunE = func(_ *cobra.Command, args []string) error {
		c, err := flags.config(args[0])
		if err != nil {
			return err
		}
		train := func(ctx context.Context, o surefoot.Options) (surefoot.Result, error) {
			o.Out = *out
			return surefoot.Train(ctx, c, o)
		}
		return a.withBoard(command.Context(), *showBoard, *out, func() error {
			return a.trainWithProgress(command.Context(), args[0], train)
		})
	}
	return command
}
