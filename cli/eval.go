package cli

import (
	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/ui/terminal"
)

func (a *app) evalCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "eval RUN",
		Short: "Score a trained policy",
		Long: `Play whole episodes with a run's trained policy, and print its mean return. A return is the sum
of one agent's rewards in an episode. The run is not changed.

The seed chooses the episodes, so the same command gives the same score.

If max_episode_steps is not set, an episode is cut off at 10,000 steps. If longer episodes are
known to end, the limit is twice the longest of those.`,
		Example: `  surefoot eval runs/cartpole
  surefoot eval runs/cartpole --env gym:CartPole-v1 --episodes 500
  surefoot eval runs/lander/best.safetensors
  surefoot eval runs/cartpole --video cartpole.gif
  surefoot eval runs/bao --set opponent=greedy
  surefoot eval runs/lander --noise 1 --set env.enable_wind=true`,
		Args: exactlyOne("a run's folder"), ValidArgsFunction: completeRun,
	}
	var o surefoot.EvalOptions
	episodes := command.Flags().String("episodes", "100", "play `N` episodes")
	command.Flags().Float64Var(&o.Noise, "noise", 0,
		"how randomly to act: `X`=0 is deterministic, and 1 explores as in training;\n"+
			"for DQN and PQN, the chance of a random action (default: the policy's own, usually 0)")
	command.Flags().StringVar(&o.Video, "video", "",
		"save a video of the first episodes in `FILE`: a .gif, or with ffmpeg an .mp4 or .webm")
	flags := a.worldFlags(command)
	flags.add("env", "environment", "play in another `ENV`, which must have the same observations and actions")
	flags.add("seed", "seed", "use `N` as the seed of the episodes (default: the run's seed)")
	_ = command.RegisterFlagCompletionFunc("env", completeEnvironment)
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		if o.Episodes, err = episodeCount(*episodes); err != nil {
			return err
		}
		if o.Settings, err = flags.settings(); err != nil {
			return err
		}
		o.Greedy = asksGreedy(command, o.Noise)
		a.result, err = surefoot.Evaluate(command.Context(), args[0], o)
		terminal.World(a.textOutput(), a.result)
		a.showFindings()
		if err != nil {
			return err
		}
		terminal.Evaluated(a.textOutput(), a.result)
		if o.Noise == 0 && len(o.Settings) == 0 {
			a.adviseNoise(args[0])
		}
		return nil
	}
	return command
}

// asksGreedy reports whether --noise 0 was given. With no --noise, each policy keeps its own noise.
func asksGreedy(command *cobra.Command, noise float64) bool {
	return noise == 0 && command.Flags().Changed("noise")
}

func episodeCount(typed string) (int, error) {
	episodes, err := config.Text(typed).Int()
	if err != nil || episodes < 1 {
		return 0, finding.Refuse("--episodes " + typed + ": it must be a whole number, at least 1")
	}
	return episodes, nil
}
