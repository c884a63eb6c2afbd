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
		Use:   "sweep ENV|FILE.toml",
		Short: "Search settings, and rank them over seeds",
		Long: `Train one ordinary run for each choice of settings and each seed, evaluate them, and rank the settings.

--grid lists values, and several grids are crossed. KEY+KEY moves settings together.
--random draws them: log:LOW:HIGH, uniform:LOW:HIGH, int:LOW:HIGH, logint:LOW:HIGH or choice:A,B,C.

Trials fill the cores. One that fails is reported while the rest go on. Ctrl-C saves, and resume finishes the sweep.`,
		Example: `  surefoot sweep traffic --grid ppo.batch=1000,2000,4000 --seeds 3 --out runs/batch
  surefoot sweep traffic --grid ppo.batch+ppo.minibatch=1000,2000 --seeds 3
  surefoot sweep pendulum --random learning_rate=log:1e-5:1e-2 --trials 100 --stop-at 25%,50%`,
		Args: one("an environment"), ValidArgsFunction: completeEnvironment,
	}
	var r sweep.Request
	own := command.Flags()
	own.StringArrayVar(&r.Grid, "grid", nil, "try each of some values, as `KEY=A,B,C`; repeatable")
	own.StringArrayVar(&r.Random, "random", nil, "draw values, as `KEY=log:LOW:HIGH`; repeatable")
	own.Var((*tally)(&r.Draws), "trials", fmt.Sprintf("make `N` random draws (default %d)", sweep.DefaultDraws))
	own.Var((*tally)(&r.Seeds), "seeds", "train each choice of settings with `N` seeds (default 1)")
	own.StringVar(&r.StopAt, "stop-at", "", "prune the weak at these `STEPS`, as in 2e4,5e4 or 25%,50%")
	own.Float64Var(&r.Keep, "keep", 0, "the `SHARE` of the settings that go on at each stop (default 0.5)")
	own.Var((*tally)(&r.Episodes), "episodes", "score each trial over `N` episodes (default 100)")
	evalPairs := own.StringArray("eval-set", nil, "change a setting for scoring alone, as `KEY=VALUE`; repeatable")
	parallel := parallelFlag(command)
	out := own.String("out", "", "the `FOLDER` for the sweep")
	flags := a.worldFlags(command)
	flags.add("algo", "algo", "the algorithm's `NAME`: ppo, a2c, dqn or sac (default ppo)")
	flags.add("steps", "steps", "train each trial for `N` decisions")
	flags.add("seed", "seed", "count the seeds, and draw the settings, from `N` (default 1)")
	flags.add("from", "from", "start each trial from the weights of a `RUN`")
	shown := own.Bool("board", false, "show the sweep on a page, as the board command does")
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
		r.Environment, r.EvalChanges = args[0], texts(forScoring)
		plan, err := sweep.NewPlan(r, trialCommands)
		if err != nil {
			return err
		}
		s, err := sweep.Create(*out, plan)
		if err != nil {
			return err
		}
		defer func() { _ = s.Close() }() // if the board is refused
		return a.withBoard(command.Context(), *shown, s.Path(), func() error {
			return a.runSweep(command.Context(), s, int(*parallel), sweep.Options{})
		})
	}
	return command
}

func parallelFlag(command *cobra.Command) *tally {
	var n tally
	command.Flags().Var(&n, "parallel", "run `N` of a sweep's trials at once (default: enough to fill the cores)")
	return &n
}

var trialCommands = sweep.Commands{
	NewConfig: surefoot.NewConfig,
	Train: func(ctx context.Context, c surefoot.Config, out string, progress func(surefoot.Progress)) (surefoot.Result, error) {
		return surefoot.Train(ctx, c, surefoot.Options{Out: out, Progress: progress})
	},
	Resume: func(ctx context.Context, run string, changes surefoot.Settings, progress func(surefoot.Progress)) (surefoot.Result, error) {
		return surefoot.Resume(ctx, run, changes, surefoot.Options{Progress: progress})
	},
	Evaluate: func(ctx context.Context, run string, changes surefoot.Settings, episodes int) (surefoot.Result, error) {
		return surefoot.Evaluate(ctx, run, surefoot.EvalOptions{Settings: changes, Episodes: episodes})
	},
}

func (a *app) resumeSweep(ctx context.Context, folder string, slots int, o sweep.Options) error {
	if a.milestones != nil {
		return finding.Refuse(folder + " is a sweep, and a callback is for one run")
	} else if err := sweep.CheckChanges(o.Changes); err != nil {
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
	view := terminal.NewSweepView(a.stderr, a.retitle)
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
	a.answer, a.result.Run = r, r.Run
	if exitStatus(err) == exitFailed {
		r.Error = err.Error()
	}
	if !a.progressJSON {
		terminal.Swept(a.prose(), r, a.afterSweep(r))
	}
	return err
}

func (a *app) afterSweep(r *sweep.Result) (next [][2]string) {
	folder := shell.Quote(r.Run)
	if r.Status == sweep.Interrupted {
		next = append(next, [2]string{"Go on", a.program + " resume " + folder})
	}
	if r.Count()[sweep.Stopped] > 0 {
		next = append(next, [2]string{"Retry what failed", a.program + " resume " + folder + " --retry"})
	}
	next = append(next, [2]string{"See the curves", a.program + " board " + folder})
	if r.HasBest {
		next = append(next, [2]string{"Train with the best", a.program + " train " + shell.Quote(filepath.Join(r.Run, sweep.BestFile))})
	}
	return next
}
