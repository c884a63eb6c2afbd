package cli

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"charm.land/lipgloss/v2"
	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/config"
)

// otherEnvironments is rows of a table, whose columns are separated by tabs.
const otherEnvironments = `
From Python:
  gym:ID	An environment in Gymnasium's registry, such as gym:LunarLander-v3
  pettingzoo:ID	One in PettingZoo's registry, such as pettingzoo:classic/tictactoe-v3
  path/file.py:Name	Your own class in a file, or a function there that makes the environment
  py:package.module:Name	The same, in a module

Games that use sdk/surefoot.h:
  exec:./game	A program that Surefoot starts
  listen:127.0.0.1:PORT	A game that you start yourself, such as in an editor

Games that use Godot RL Agents:
  godot:./game	An exported build, or a project's folder
  godot:	The game that you play in the editor

Games that use Unity ML-Agents:
  unity:./Build	A build, or the folder that holds it
  unity:	The game that you play in the editor
`

func (a *app) envsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "envs", Short: "List the built-in environments, and the ways to name your own", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			var text strings.Builder
			for _, d := range surefoot.Environments() {
				text.WriteString(describeEnvironment(d))
			}
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			if _, err := fmt.Fprint(table, "Built in:\n", text.String(), otherEnvironments); err != nil {
				return err
			}
			return table.Flush()
		},
	}
}

// describeEnvironment gives rows of a table, whose columns are separated by tabs.
func describeEnvironment(d env.Definition) string {
	text := fmt.Sprintf("  %s\t%s\n", d.Name, d.Summary)
	addList := func(title string, items []string) {
		if len(items) > 0 {
			text += fmt.Sprintf("  \t%s: %s\n", title, strings.Join(items, ", "))
		}
	}
	var options []string
	for _, name := range slices.Sorted(maps.Keys(d.Options)) {
		options = append(options, "env."+name+"="+config.Format(d.Options[name]))
	}
	addList("Opponents", slices.Sorted(maps.Keys(d.Opponents)))
	addList("Scripted players to record", slices.Sorted(maps.Keys(d.Controllers)))
	addList("Settings", options)
	return text
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version, and the CPU instruction set that is used", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			kernels, err := kernel.Choose()
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(a.stdout, "surefoot %s, %s, %s/%s, %s kernels\n",
				version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, kernels.Name)
			return err
		},
	}
}

const (
	settingsOpening = `Give a setting with --set KEY=VALUE, or in a TOML file. Each is shown here with its default.
A built-in environment changes some defaults. A run's config.toml has the values that it used.
A world is one copy of the environment, and a step is one decision of one agent.

`
	settingsClosing = `env.NAME
    An argument for the environment. It is passed as a keyword argument, or in RLlib's config.
parameters.NAME
    A value that the environment gets at each reset: a constant, or a table such as {uniform=[0,5]}.
    The samplers are uniform, log_uniform, integers, gaussian and choice.
parameters.NAME.lessons
    A curriculum: a list of values or samplers. It moves on when the mean return reaches
    parameters.NAME.advance_at, or with parameters.NAME.measure=progress as the run goes by.
parameters.NAME.widen_from
    Automatic domain randomisation: the value from which a range widens, each time that the mean
    return at one of its ends reaches parameters.NAME.advance_at.
groups.NAME.agents
    Patterns of agent ids, such as car_*. The agents that match share a policy of their own.
groups.NAME.frozen
    Whether that group only acts, and does not learn.
groups.NAME.from
    A run whose weights that group starts from.
groups.NAME.SETTING
    A setting for that group only, such as groups.red.learning_rate.
teams.NAME
    Patterns of agent ids, such as red_*. The agents that match are a team, unless the environment gives them one.
`
)

func settingsTopic() *cobra.Command {
	topic := &cobra.Command{Use: "settings", Short: "List every setting (hyperparameter), with its default"}
	topic.SetHelpFunc(func(command *cobra.Command, _ []string) {
		var text strings.Builder
		for _, s := range config.All {
			description := s.Description()
			if len(s.Choices) > 0 {
				description += " It may be " + s.Allowed() + "."
			}
			if len(s.OtherNames) > 0 {
				description += "\nIn other trainers: " + strings.Join(s.OtherNames, ", ")
			}
			indented := strings.ReplaceAll(lipgloss.Wrap(description, 90, ""), "\n", "\n    ")
			fmt.Fprintf(&text, "%s = %s\n    %s\n", s.Key, s.Default(), indented)
		}
		_, _ = fmt.Fprint(command.OutOrStdout(), settingsOpening, text.String(), settingsClosing)
	})
	return topic
}
