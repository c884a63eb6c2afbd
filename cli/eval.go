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
		Short: "Score a run's policy",
		Long: `Play whole episodes with the policy that a run ships, and average every life in them.

The episodes are chosen by seed, so the same command gives the same score. With no
max_episode_steps, an episode is cut at 10,000 steps, or at twice the longest that is
known to end if that is more. The run is not changed.`,
		Example: `  surefoot eval runs/cartpole
  surefoot eval runs/cartpole --env gym:CartPole-v1 --episodes 500
  surefoot eval runs/lander/best.safetensors
  surefoot eval runs/cartpole --video cartpole.gif
  surefoot eval runs/bao --set opponent=greedy
  surefoot eval runs/lander --noise 1 --set env.enable_wind=true`,
		Args: one("a run's folder"), ValidArgsFunction: completeRun,
	}
	var o surefoot.EvalOptions
	episodes := command.Flags().String("episodes", "100", "play `N` episodes")
	command.Flags().Float64Var(&o.Noise, "noise", 0, "scale the policy's noise by `X`: 0 takes the best actions, 1 explores as in training; for DQN, the chance of a random action (default: the policy's own)")
	command.Flags().StringVar(&o.Video, "video", "", "write the first episodes to `FILE`: a .gif, or with ffmpeg an .mp4 or .webm")
	flags := a.worldFlags(command)
	flags.add("env", "environment", "play another `ENV` with the same spaces")
	flags.add("seed", "seed", "choose the episodes by `N` (default: the run's seed)")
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
		terminal.World(a.prose(), a.result)
		a.showFindings()
		if err == nil {
			terminal.Evaluated(a.prose(), a.result)
		}
		return err
	}
	return command
}

// asksGreedy tells --noise 0 from no --noise, which leaves each policy its own.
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
