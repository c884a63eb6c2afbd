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
		Use:   "record ENV|FILE.toml",
		Short: "Record play, to be imitated",
		Long: `Play episodes, and write each agent's life to a file as it ends. A recording that is
there already is added to. Ctrl-C keeps the lives that are under way too.

--by names who plays:
  RUN               a run's policy
  NAME              a controller or an opponent that the world offers, or random
  file.py:function  called as function(obs, mask)
  me                you, in the terminal, where the action is one choice
  game              the player of a game, which says what they did with surefoot_took`,
		Example: `  surefoot record flight --by pilot --episodes 200 --out pilot.sfrec
  surefoot record bao --by me --set opponent=greedy --episodes 3 --out mine.sfrec
  surefoot record listen: --by game --out session.sfrec`,
		Args: one("an environment"), ValidArgsFunction: completeEnvironment,
	}
	var o surefoot.RecordOptions
	command.Flags().StringVar(&o.By, "by", "", "`WHO` plays")
	command.Flags().StringVar(&o.Out, "out", "", "the `FILE` to write, or add to")
	episodes := command.Flags().String("episodes", "100", "play `N` episodes")
	command.Flags().Float64Var(&o.Noise, "noise", 0, "for a run, scale its noise by `X`, as eval does")
	flags := a.worldFlags(command)
	flags.add("seed", "seed", "choose the episodes by `N` (default 1)")
	command.RunE = func(_ *cobra.Command, args []string) error {
		settings, err := flags.settings()
		if err != nil {
			return err
		} else if o.Episodes, err = episodeCount(*episodes); err != nil {
			return err
		}
		ctx := command.Context()
		if o.By == "me" {
			var p *player
			ctx, p = a.newPlayer(ctx, settings)
			defer p.quit(nil)
			o.Player, settings["worlds"] = p.move, 1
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
		a.showFindings()
		if exitStatus(err) != exitUsage {
			terminal.Recorded(a.prose(), a.result, o.Out, a.program+" imitate "+shell.Quote(o.Out))
		}
		return err
	}
	return command
}

func (a *app) imitateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "imitate RECORDING...",
		Short: "Train a policy to act as recordings do",
		Long: `Make a run whose policy acts as recordings do, and score it on steps that it did not learn from.
The run can be evaluated and exported, and "train --from" goes on with PPO.

A recording is a file from "record", Godot RL Agents' demonstrations, which need --env, or minari:ID.`,
		Example: `  surefoot imitate pilot.sfrec --out runs/clone
  surefoot imitate monday.sfrec tuesday.sfrec --set net.memory=64
  surefoot imitate demos.json --env godot:./game
  surefoot imitate minari:mujoco/hopper/expert-v0`,
		Args: func(command *cobra.Command, args []string) error {
			return one("a recording")(command, args[:min(len(args), 1)])
		},
	}
	out := command.Flags().String("out", "", "the `FOLDER` for the run")
	flags := a.worldFlags(command)
	flags.add("env", "environment", "the `ENV` that the policy is for (default: the recording's)")
	flags.add("epochs", "imitate.epochs", "pass over the recordings `N` times (default: by their length)")
	flags.add("seed", "seed", "seed the run with `N` (default 1)")
	flags.add("from", "from", "start from the weights of another `RUN`")
	command.RunE = func(_ *cobra.Command, args []string) error {
		settings, err := flags.settings()
		if err != nil {
			return err
		}
		return a.watch(command.Context(), args[0], func(ctx context.Context, o surefoot.Options) (surefoot.Result, error) {
			o.Out = *out
			return surefoot.Imitate(ctx, args, settings, o)
		})
	}
	return command
}
