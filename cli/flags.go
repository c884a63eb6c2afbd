package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
)

// settingFlags are the flags of a command that stand for settings.
type settingFlags struct {
	command *cobra.Command
	pairs   []string
	keys    map[string]string // by flag
}

// worldFlags adds the flags of every command that runs an environment.
func (a *app) worldFlags(command *cobra.Command) *settingFlags {
	f := &settingFlags{command: command, keys: map[string]string{}}
	command.Flags().SortFlags = false
	command.Flags().StringArrayVar(&f.pairs, "set", nil, "change a setting, as `KEY=VALUE`; repeatable (see: help settings)")
	_ = command.RegisterFlagCompletionFunc("set", completeSetting)
	f.add("python", "python.executable", "the `PATH` of the Python that runs the environment (default: the active one)")
	command.Flags().BoolVar(&a.json, "json", false, "print the result as one JSON object")
	command.Flags().BoolVar(&a.progressJSON, "progress-json", false, "for a program: JSON lines on standard error, and stop when standard input closes")
	_ = command.Flags().MarkHidden("progress-json")
	return f
}

func (f *settingFlags) add(flag, key, usage string) {
	f.command.Flags().String(flag, "", usage)
	f.keys[flag] = key
	for _, s := range config.All {
		if s.Key == key && len(s.Choices) > 0 {
			_ = f.command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(s.Choices, cobra.ShellCompDirectiveNoFileComp))
		}
	}
}

func (f *settingFlags) settings() (surefoot.Settings, error) {
	settings := surefoot.Settings{}
	for _, pair := range f.pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, finding.Refuse(fmt.Sprintf("--set %s has no value", pair), "Write it with no spaces: --set "+pair+"=VALUE")
		}
		settings[strings.TrimSpace(key)] = config.Text(value)
	}
	for flag, key := range f.keys {
		if given := f.command.Flags().Lookup(flag); given.Changed {
			settings[key] = config.Text(given.Value.String())
		}
	}
	return settings, nil
}

func completeSetting(_ *cobra.Command, _ []string, typed string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, s := range config.All {
		if !strings.HasPrefix(typed, s.Key+"=") {
			words = append(words, cobra.CompletionWithDesc(s.Key+"=", s.Doc))
			continue
		}
		words = nil
		for _, choice := range s.Choices {
			words = append(words, s.Key+"="+choice)
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
	return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func completeEnvironment(_ *cobra.Command, args []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, d := range surefoot.Environments() {
		if len(args) == 0 && strings.HasPrefix(d.Name, typed) {
			names = append(names, cobra.CompletionWithDesc(d.Name, d.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}

var completeRun = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)

// one accepts exactly one argument.
func one(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			example, _, _ := strings.Cut(strings.TrimSpace(command.Example), "\n")
			return fmt.Errorf("%s needs %s, as in: %s", command.Name(), what, example)
		case len(args) > 1 && strings.Contains(args[1], "="):
			return fmt.Errorf("each setting needs its own flag: --set %s", args[1])
		case len(args) > 1:
			return fmt.Errorf("%s takes just %s, but also got %q", command.Name(), what, args[1])
		}
		return nil
	}
}
