package cli

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/display"
	"github.com/surefoot-rl/surefoot/internal/report"
	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/shell"
	"github.com/surefoot-rl/surefoot/internal/watch"
)

func (a *app) trainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "train ENV|FILE.toml",
		Short: "Train an agent",
		Long: `Train an agent on an environment, or by a file of settings that names one.

The run goes in a new folder under runs, unless --out names one. Ctrl-C saves it first.`,
		Example: `  surefoot train cartpole
  surefoot train gym:LunarLander-v3 --steps 1e6 --out runs/lander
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
	flags.add("from", "from", "start from the weights of another `RUN`")
	command.RunE = func(_ *cobra.Command, args []string) error {
		settings, err := flags.settings()
		if err != nil {
			return err
		}
		c, err := surefoot.NewConfig(args[0], settings)
		if err != nil {
			return err
		}
		return a.watch(command.Context(), args[0], func(ctx context.Context, o surefoot.Options) (surefoot.Result, error) {
			o.Out = *out
			return surefoot.Train(ctx, c, o)
		})
	}
	return command
}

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

// watch shows a run as it trains, and then says where it is and what to type next.
func (a *app) watch(ctx context.Context, title string, train func(context.Context, surefoot.Options) (surefoot.Result, error)) (err error) {
	if a.progressJSON {
		lines := json.NewEncoder(a.stderr)
		a.result, err = train(ctx, surefoot.Options{Progress: func(p surefoot.Progress) { _ = lines.Encode(p) }})
		return err
	}
	view := display.NewView(a.stderr, title)
	a.result, err = train(watch.WithObserver(ctx, view.Tell), surefoot.Options{Progress: func(p surefoot.Progress) {
		p.Findings = a.retitled(p.Findings)
		view.Update(p)
	}})
	last := a.result
	last.Findings = a.retitled(last.Findings)
	view.Close(last)
	if a.result.Run == "" {
		return err
	}
	run := shell.Quote(a.result.Run)
	eval, resume := a.program+" eval "+run, a.program+" resume "+run
	var next [][2]string
	stored, _ := rundir.ReadSettings(a.result.Run)
	imitated, _ := stored["imitate.recordings"].([]any)
	switch status := exitStatus(err); {
	case a.result.Status == report.Finished && len(imitated) > 0:
		next = [][2]string{{"Score it", eval}, {"Go on with PPO", fmt.Sprintf("%s train %s --from %s", a.program, shell.Quote(stored.Word("environment", "ENV")), run)}}
	case a.result.Status == report.Finished:
		next = [][2]string{{"Score it", eval}, {"Train more", fmt.Sprintf("%s --steps %d", resume, 2*view.Total())}}
	case status == exitFault:
		next = [][2]string{{"Once it is mended", resume}}
	case status == exitInterrupted:
		next = [][2]string{{"Go on", resume}, {"Score it", eval}}
	default:
		return err
	}
	display.Trained(a.prose(), a.result, next)
	return err
}
