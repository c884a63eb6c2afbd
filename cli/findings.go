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
		Use:   "check ENV|FILE.toml|FILE.yaml",
		Short: "Look for bugs in an environment, without training",
		Long: `Play random and extreme legal actions for a few seconds, with the same checks as in training.
This finds faults: problems such as NaNs, wrong shapes, exceptions and hangs.

It also tests whether a seed repeats its episode, finds values that never change, and measures
the environment's speed.

The exit status is 3 if there is a fault.`,
		Example: "  surefoot check my_game.py:MyEnv",
		Args:    exactlyOne("an environment"), ValidArgsFunction: completeEnvironment,
	}
	flags := a.worldFlags(command)
	flags.add("seed", "seed", seedUsage)
	command.RunE = func(_ *cobra.Command, args []string) error {
		c, err := flags.config(args[0])
		if err != nil {
			return err
		}
		a.result, err = surefoot.Check(command.Context(), c)
		terminal.Translated(a.stderr, a.result.Translated)
		a.showFindings()
		if status := exitStatus(err); status == exitDone || status == exitFault {
			terminal.Checked(a.textOutput(), a.result)
		}
		return err
	}
	return command
}

func (a *app) replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "replay REPORT",
		Short: "Reproduce a fault, to debug it",
		Long: `Play the episode in which a fault happened again, with the same seed and actions. What the
environment prints is shown. REPORT is the folder that the fault's message names.

The exit status is 3 if a fault happens, and 0 if none does. It is 1 if the environment behaves
differently with the same seed and actions.`,
		Example: `  surefoot replay runs/highway/faults/0001
  surefoot replay runs/highway/faults/0001 --debug`,
		Args: exactlyOne("a report's folder"), ValidArgsFunction: completeRun,
	}
	debug := command.Flags().Bool("debug", false,
		"stop in Python's debugger, where the exception is raised or else at the start of the step")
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
			terminal.Replayed(a.textOutput(), a.result)
		}
		return err
	}
	return command
}

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use: "explain CODE", Short: "Say what a fault or a warning means, and how to fix it",
		Example: "  surefoot explain obs.nonfinite",
		Args:    exactlyOne("the code of a fault or a warning"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			entry, err := surefoot.Explain(args[0])
			if err == nil {
				_, err = fmt.Fprintln(a.stdout, entry)
			}
			return err
		},
	}
}

func (a *app) showFindings() {
	terminal.Findings(a.stderr, a.findingsWithProgramName(a.result.Findings))
}

// findingsWithProgramName copies findings, and applies withProgramName to their messages.
func (a *app) findingsWithProgramName(findings []finding.Finding) (changed []finding.Finding) {
	for _, f := range findings {
		f.Message = a.withProgramName(f.Message)
		changed = append(changed, f)
	}
	return changed
}
