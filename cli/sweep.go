package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/sweep"
	"github.com/surefoot-rl/surefoot/internal/ui/terminal"
)

func (a *app) sweepCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sweep ENV|FILE.toml|FILE.yaml",
		Short: "Search for the best hyperparameters",
		Long: `Search hyperparameters. This trains one run, called a trial, for each choice of settings and each
seed. It then scores the trials, and ranks the settings.

--grid tries each value in a list. With several grids, it tries every combination.
KEY+KEY gives two settings the same value.

--random samples values from one of these:
  uniform:LOW:HIGH   a real number
  log:LOW:HIGH       a real number, on a log scale
  int:LOW:HIGH       a whole number
  logint:LOW:HIGH    a whole number, on a log scale
  choice:A,B,C       one of a list

Trials run in parallel, on every core. If one fails, it is reported and the others continue.
Ctrl-C saves the sweep and stops. The resume command finishes it.`,
		Example: `  surefoot sweep traffic --grid ppo.batch=1000,2000,4000 --seeds 3 --out runs/batch
  surefoot sweep traffic --grid ppo.batch+ppo.minibatch=1000,2000 --seeds 3
  surefoot sweep pendulum --random learning_rate=log:1e-5:1e-2 --trials 100 --stop-at 25%,50%`,
		Args: exactlyOne("an environment"), ValidArgsFunction: completeEnvironment,
	}
	var r sweep.Request
	own := command.Flags()
	own.StringArrayVar(&r.Grid, "grid", nil, "try each value in a list, as `KEY=A,B,C`; repeatable")
	own.StringArrayVar(&r.Random, "random", nil, "sample values at random, as `KEY=log:LOW:HIGH`; repeatable")
	own.Var((*countFlag)(&r.Draws), "trials", fmt.Sprintf("take `N` random samples (default %d)", sweep.DefaultDraws))
	own.Var((*countFlag)(&r.Seeds), "seeds", "train each choice of settings with `N` seeds (default 1)")
	own.StringVar(&r.StopAt, "stop-at", "", "stop weak trials early at these `STEPS`, such as 2e4,5e4 or 25%,50%")
	own.Float64Var(&r.Keep, "keep", 0, "the `SHARE` of the choices that continue at each --stop-at (default 0.5)")
	own.Var((*countFlag)(&r.Episodes), "episodes", "score each trial over `N` episodes (default 100)")
	evalPairs := own.StringArray("eval-set", nil, "change a setting only for scoring, as `KEY=VALUE`; repeatable")
	parallel := parallelFlag(command)
	out := own.String("out", "", "save the sweep in `FOLDER` (default: a new folder under runs)")
	flags := a.worldFlags(command)
	flags.add("algo", "algo", algoUsage)
	flags.add("steps", "steps", "train each trial for `N` steps")
	flags.add("seed", "seed", "use `N` as the first seed, and as the seed of --random (default 1)")
	flags.add("from", "from", "start each trial from the weights of a `RUN`")
	showBoard := own.Bool("board", false, boardUsage)
	for _, flag := range []string{"grid", "random", "eval-set"} {
		_ = command.RegisterFlagCompletionFunc(flag, completeSetting)
	}
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		if own.Changed("keep") && r.Keep == 0 {
			return finding.Refuse("--keep 0: it must be a share above 0 and below 1, such as 0.5")
		}
		if r.Settings, err = flags.settings(); err != nil {
			return err
		}
		forScoring, err := parsePairs("--eval-set", *evalPairs)
		if err != nil {
			return err
		}
		r.Environment = args[0]
		r.EvalChanges = typedValues(forScoring)
		plan, err := sweep.NewPlan(r, trialCommands)
		if err != nil {
			return err
		}
		a.showTranslation(r.Environment, r.Settings)
		s, err := sweep.Create(*out, plan)
		if err != nil {
			return err
		}
		defer func() { _ = s.Close() }() // runSweep closes it too, but is not reached if the board cannot start
		return a.withBoard(command.Context(), *showBoard, s.Path(), func() error {
			return a.runSweep(command.Context(), s, int(*parallel), sweep.Options{})
		})
	}
	return command
}

// showTranslation says how a file of ML-Agents' settings is taken. A trial gets the settings, and not the file.
func (a *app) showTranslation(name string, settings surefoot.Settings) {
	c, _ := surefoot.NewConfig(name, settings) // the plan has reported its problems
	if t := c.Translation(); t.For != nil {
		const unseen = "A sweep is planned before the game is seen. So it keeps SAC for any actions, does not divide beta " +
			"among continuous ones, and imitates nothing. For those, train once and sweep that run's config.toml."
		terminal.Translated(a.stderr, append(t.Notes, surefoot.Note{Keys: []string{"behaviors"}, Text: unseen}))
	}
}

func parallelFlag(command *cobra.Command) *countFlag {
	var n countFlag
	command.Flags().Var(&n, "parallel", "run `N` of a sweep's trials at once (default: enough to use every core)")
	return &n
}

type progressFunc = func(surefoot.Progress)

var trialCommands = sweep.Commands{
	NewConfig: surefoot.NewConfig,
	Train: func(ctx context.Context, c surefoot.Config, out string, progress progressFunc) (surefoot.Result, error) {
		return surefoot.Train(ctx, c, surefoot.Options{Out: out, Progress: progress})
	},
	Resume: func(
		ctx context.Context, run string, changes surefoot.Settings, progress progressFunc,
	) (surefoot.Result, error) {
		return surefoot.Resume(ctx, run, changes, surefoot.Options{Progress: progress})
	},
	Evaluate: func(ctx context.Context, run string, changes surefoot.Settings, episodes int) (surefoot.Result, error) {
		return surefoot.Evaluate(ctx, run, surefoot.EvalOptions{Settings: changes, Episodes: episodes})
	},
}

func (a *app) resumeSweep(ctx context.Context, folder string, slots int, o sweep.Options) error {
	if a.milestones != nil {
		return finding.Refuse(folder + " is a sweep, and a callback is for one run")
	}
	if err := sweep.CheckChanges(o.Changes); err != nil {
		return err
	}
	s, err := sweep.Open(folder)
	if err != nil {
		return err
	}
	return a.runSweep(ctx, s, slots, o)
}

// runSweep shows a sweep as it runs, and then its ranking. It closes the sweep.
func (a *app) runSweep(ctx context.Context, s *sweep.Sweep, slots int, o sweep.Options) error {
	defer func() { _ = s.Close() }()
	run, release, err := chooseRunner(ctx, s, slots, o)
	if err != nil {
		return err
	}
	defer release()
	view := terminal.NewSweepView(a.stderr, a.withProgramName)
	o.Show = view.Update
	if a.progressJSON {
		lines := json.NewEncoder(a.stderr)
		o.Show = func(l sweep.Live) { _ = lines.Encode(l.Progress()) }
	}
	r, err := run(o)
	if !a.progressJSON {
		view.Close(r)
	}
	if r == nil {
		return err
	}
	a.jsonOutput = r
	a.result.Run = r.Run
	if exitStatus(err) == exitFailed {
		r.Error = err.Error()
	}
	if !a.progressJSON {
		terminal.Swept(a.textOutput(), r, a.afterSweep(r))
	}
	return err
}

func (a *app) afterSweep(r *sweep.Result) (next []terminal.NextStep) {
	folder := shell.Quote(r.Run)
	if r.Status == sweep.Interrupted {
		next = append(next, a.nextStep("Go on", "resume "+folder))
	}
	if r.Count()[sweep.Stopped] > 0 {
		next = append(next, a.nextStep("Retry what failed", "resume "+folder+" --retry"))
	}
	next = append(next, a.nextStep("See the curves", "board "+folder))
	if r.HasBest {
		best := shell.Quote(filepath.Join(r.Run, sweep.BestFile))
		next = append(next, a.nextStep("Train with the best", "train "+best))
	}
	return next
}
