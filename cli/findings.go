package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/ui/terminal"
)

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check ENV|FILE.toml",
		Short: "Look for faults in an environment, without training",
		Long: `Play random and extreme legal actions for a few seconds, through the checks that training makes.
Also see whether a seed repeats, which values never change, and how fast the environment is.

The exit status is 3 if there is a fault.`,
		Example: "  surefoot check my_game.py:MyEnv",
		Args:    one("an environment"), ValidArgsFunction: completeEnvironment,
	}
	flags := a.worldFlags(command)
	flags.add("seed", "seed", "seed the episodes with `N` (default 1)")
	command.RunE = func(_ *cobra.Command, args []string) error {
		c, err := flags.config(args[0])
		if err != nil {
			return err
		}
		a.result, err = surefoot.Check(command.Context(), c)
		a.showFindings()
		if status := exitStatus(err); status == exitDone || status == exitFault {
			terminal.Checked(a.prose(), a.result)
		}
		return err
	}
	return command
}

func (a *app) replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "replay REPORT",
		Short: "Meet a fault again",
		Long: `Play the episode of a fault's report again, from its seed and its actions. What the world prints is shown.

The exit status is 3 if a fault is met, 0 if none is, and 1 if the world does not repeat itself.`,
		Example: `  surefoot replay runs/highway/faults/0001
  surefoot replay runs/highway/faults/0001 --debug`,
		Args: one("a report's folder"), ValidArgsFunction: completeRun,
	}
	debug := command.Flags().Bool("debug", false, "stop in Python's debugger: where the exception is raised, or else as the step begins")
	flags := a.worldFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		o := surefoot.ReplayOptions{Output: terminal.Printable(a.stderr)}
		if o.Settings, err = flags.settings(); err != nil {
			return err
		}
		if *debug {
			o.Debugger = a.stdin
		}
		a.result, err = surefoot.Replay(command.Context(), args[0], o)
		a.showFindings()
		if a.result.Replay != nil && exitStatus(err) != exitFailed {
			terminal.Replayed(a.prose(), a.result)
		}
		return err
	}
	return command
}

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use: "explain CODE", Short: "Say what a finding means, and how to cure it",
		Example: "  surefoot explain obs.nonfinite",
		Args:    one("a finding's code"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			entry, err := surefoot.Explain(args[0])
			if err == nil {
				_, err = fmt.Fprintln(a.stdout, entry)
			}
			return err
		},
	}
}

func (a *app) showFindings() { terminal.Findings(a.stderr, a.retitled(a.result.Findings)) }

// retitled is findings whose advice names this program.
func (a *app) retitled(findings []finding.Finding) (changed []finding.Finding) {
	for _, f := range findings {
		f.Message = a.retitle(f.Message)
		changed = append(changed, f)
	}
	return changed
}
