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
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/config"
)

func (a *app) envsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "envs", Short: "List the environments", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			var text strings.Builder
			text.WriteString("Built in:\n")
			for _, d := range surefoot.Environments() {
				fmt.Fprintf(&text, "  %s\t%s\n", d.Name, d.Summary)
				var options []string
				for _, name := range slices.Sorted(maps.Keys(d.Options)) {
					options = append(options, "env."+name+"="+config.Format(d.Options[name]))
				}
				if len(d.Opponents) > 0 {
					fmt.Fprintf(&text, "  \tOpponents: %s\n", strings.Join(slices.Sorted(maps.Keys(d.Opponents)), ", "))
				}
				if len(d.Controllers) > 0 {
					fmt.Fprintf(&text, "  \tControllers: %s\n", strings.Join(slices.Sorted(maps.Keys(d.Controllers)), ", "))
				}
				if options != nil {
					fmt.Fprintf(&text, "  \tSettings: %s\n", strings.Join(options, " "))
				}
			}
			text.WriteString("\nFrom Python:\n" +
				"  gym:ID\tAnything in Gymnasium's registry, such as gym:LunarLander-v3\n" +
				"  pettingzoo:ID\tAnything in PettingZoo's, such as pettingzoo:classic/tictactoe-v3\n" +
				"  path/file.py:Name\tA class or a function in a file\n" +
				"  py:package.module:Name\tThe same in a module\n" +
				"\nGames, over sdk/surefoot.h:\n" +
				"  exec:./game\tA program that the trainer starts\n" +
				"  listen:127.0.0.1:PORT\tGames that connect by themselves, as from an editor\n" +
				"\nGames that use Godot RL Agents:\n" +
				"  godot:./game\tA build, or a project's folder\n" +
				"  godot:\tThe editor\n")
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			if _, err := table.Write([]byte(text.String())); err != nil {
				return err
			}
			return table.Flush()
		},
	}
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version, and the kernels that this processor gets", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			kernels, err := kernel.Choose()
			if err == nil {
				_, err = fmt.Fprintf(a.stdout, "surefoot %s, %s, %s/%s, %s kernels\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, kernels.Name)
			}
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
groups.NAME.agents
    Patterns of agent ids, such as car_*. The agents that match share a policy of their own.
groups.NAME.frozen
    Whether that group only acts, and does not learn.
groups.NAME.from
    A run whose weights that group starts from.
groups.NAME.SETTING
    A setting for that group only, such as groups.red.learning_rate.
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
