package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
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
	command.Flags().Func("milestones", "with --progress-json: save, report and wait for a line, every `N` steps", func(text string) error {
		every, err := strconv.ParseUint(text, 10, 63)
		a.milestones = new(int64(every))
		return err
	})
	_, _ = command.Flags().MarkHidden("progress-json"), command.Flags().MarkHidden("milestones")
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
	settings, err := parsePairs("--set", f.pairs)
	if err != nil {
		return nil, err
	}
	for flag, key := range f.keys {
		if given := f.command.Flags().Lookup(flag); given.Changed {
			settings[key] = config.Text(given.Value.String())
		}
	}
	return settings, nil
}

func (f *settingFlags) config(environment string) (surefoot.Config, error) {
	settings, err := f.settings()
	if err != nil {
		return surefoot.Config{}, err
	}
	return surefoot.NewConfig(environment, settings)
}

func parsePairs(flag string, pairs []string) (surefoot.Settings, error) {
	settings := surefoot.Settings{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, finding.Refuse(fmt.Sprintf("%s %s has no value", flag, pair), fmt.Sprintf("Write it with no spaces: %s %s=VALUE", flag, pair))
		}
		settings[strings.TrimSpace(key)] = config.Text(value)
	}
	return settings, nil
}

// texts gives settings from flags as they were typed.
func texts(settings surefoot.Settings) map[string]string {
	typed := map[string]string{}
	for key, value := range settings {
		typed[key] = fmt.Sprint(value)
	}
	return typed
}

// tally is a flag's count, which may be written as 1e3. It is 0 until it is given.
type tally int

func (t *tally) String() string { return strconv.Itoa(int(*t)) }
func (t *tally) Type() string   { return "int" }

func (t *tally) Set(text string) error {
	n, err := config.Text(text).Int()
	if err != nil || n < 1 {
		return errors.New("it must be a whole number, at least 1")
	}
	*t = tally(n)
	return nil
}

func completeSetting(_ *cobra.Command, _ []string, typed string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, s := range config.All {
		if !strings.HasPrefix(typed, s.Key+"=") {
			words = append(words, cobra.CompletionWithDesc(s.Key+"=", s.Summary()))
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
