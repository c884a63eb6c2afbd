package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/ui/terminal"
)

func (a *app) recordCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "record ENV|FILE.toml|FILE.yaml",
		Short: "Record episodes, for imitation learning",
		Long: `Play episodes, and save them in a file that the imitate command can learn from.
If the file exists, the episodes are added to it. Ctrl-C also saves unfinished episodes.

--by says who plays:
  RUN               that run's policy
  NAME              a scripted player or opponent that the environment offers (see: envs)
  random            a player that takes any legal action
  file.py:function  your Python function, called as function(obs, mask)
  me                you, in the terminal; the action must be one discrete choice
  game              the person playing your game, which reports each action with surefoot_took`,
		Example: `  surefoot record flight --by pilot --episodes 200 --out pilot.sfrec
  surefoot record bao --by me --set opponent=greedy --episodes 3 --out mine.sfrec
  surefoot record listen: --by game --out session.sfrec`,
		Args: exactlyOne("an environment"), ValidArgsFunction: completeEnvironment,
	}
	var o surefoot.RecordOptions
	command.Flags().StringVar(&o.By, "by", "", "`WHO` plays: see above")
	command.Flags().StringVar(&o.Out, "out", "", "the `FILE` to write, or add to")
	episodes := command.Flags().String("episodes", "100", "play `N` episodes")
	command.Flags().Float64Var(&o.Noise, "noise", 0,
		"how randomly a run's policy acts, as in eval: `X`=0 is deterministic")
	flags := a.worldFlags(command)
	flags.add("seed", "seed", seedUsage)
	command.RunE = func(_ *cobra.Command, args []string) error {
		settings, err := flags.settings()
		if err != nil {
			return err
		}
		if o.Episodes, err = episodeCount(*episodes); err != nil {
			return err
		}
		ctx := command.Context()
		if o.By == "me" {
			var p *player
			ctx, p = a.newPlayer(ctx, settings)
			defer p.quit(nil)
			o.Player = p.move
			settings["worlds"] = 1
		} else if !a.progressJSON {
			o.Progress = terminal.Recording(a.stderr)
		}
		c, err := surefoot.NewConfig(args[0], settings)
		if err != nil {
			return err
		}
		a.result, err = surefoot.Record(ctx, c, o)
		if errors.Is(context.Cause(ctx), errQuit) {
			err = nil
		}
		terminal.Translated(a.stderr, a.result.Translated)
		a.showFindings()
		if exitStatus(err) != exitUsage {
			terminal.Recorded(a.textOutput(), a.result, o.Out, a.program+" imitate "+shell.Quote(o.Out))
		}
		return err
	}
	return command
}

func (a *app) imitateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "imitate RECORDING...",
		Short: "Train a policy to copy recorded play (behaviour cloning)",
		Long: `Train a policy to take the same actions as in some recordings. It is scored on a part of them that
it did not learn from. The result is a run, which you can eval and export. To improve it with PPO,
give it to "train --from".

A RECORDING is one of these:
  a file that the record command wrote
  demonstrations from Godot RL Agents, which also need --env
  a .demo file from Unity ML-Agents, or a folder of them
  minari:ID, for a Minari dataset`,
		Example: `  surefoot imitate pilot.sfrec --out runs/clone
  surefoot imitate monday.sfrec tuesday.sfrec --set net.memory=64
  surefoot imitate demos.json --env godot:./game
  surefoot imitate minari:mujoco/hopper/expert-v0`,
		Args: func(command *cobra.Command, args []string) error {
			return exactlyOne("a recording")(command, args[:min(len(args), 1)])
		},
	}
	out := command.Flags().String("out", "", outUsage)
	flags := a.worldFlags(command)
	flags.add("env", "environment", "the `ENV` that the policy is for (default: the recording's)")
	flags.add("epochs", "imitate.epochs", "make `N` passes over the recordings (default: chosen from their length)")
	flags.add("seed", "seed", seedUsage)
	flags.add("from", "from", "start from the weights of another `RUN`")
	command.RunE = func(_ *cobra.Command, args []string) error {
		settings, err := flags.settings()
		if err != nil {
			return err
		}
		imitate := func(ctx context.Context, o surefoot.Options) (surefoot.Result, error) {
			o.Out = *out
			return surefoot.Imitate(ctx, args, settings, o)
		}
		return a.trainWithProgress(command.Context(), args[0], imitate)
	}
	return command
}
