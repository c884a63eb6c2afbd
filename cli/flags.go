package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/config/unityyaml"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// settingFlags are the flags of a command that stand for settings.
type settingFlags struct {
	command *cobra.Command
	pairs   []string
	keys    map[string]string // the setting that each flag stands for
}

const (
	algoUsage  = "the `NAME` of the algorithm: ppo, a2c, dqn, sac or pqn (default ppo)"
	seedUsage  = "use `N` as the random seed (default 1)"
	outUsage   = "save the run in `FOLDER` (default: a new folder under runs)"
	boardUsage = "also serve the dashboard, as the board command does"
	jsonUsage  = "print the result as one JSON object"
)

// worldFlags adds the flags of every command that runs an environment.
func (a *app) worldFlags(command *cobra.Command) *settingFlags {
	f := &settingFlags{command: command, keys: map[string]string{}}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.pairs, "set", nil, "change a setting, as `KEY=VALUE`; repeatable (see: help settings)")
	_ = command.RegisterFlagCompletionFunc("set", completeSetting)
	f.add("python", "python.executable", "use the Python or virtual environment at `PATH` (default: the active one)")
	flags.BoolVar(&a.json, "json", false, jsonUsage)

	// These two are for a program that controls this one.
	flags.BoolVar(&a.progressJSON, "progress-json", false,
		"write progress as JSON lines on standard error, and stop when standard input closes")
	flags.Func("milestones", "with --progress-json, save, report and wait for a line every `N` steps", a.setMilestones)
	_ = flags.MarkHidden("progress-json")
	_ = flags.MarkHidden("milestones")
	return f
}

func (a *app) setMilestones(text string) error {
	every, err := strconv.ParseUint(text, 10, 63)
	a.milestones = new(int64(every))
	return err
}

// add adds a flag that is short for a setting.
func (f *settingFlags) add(flag, key, usage string) {
	f.command.Flags().String(flag, "", usage)
	f.keys[flag] = key
	for _, s := range config.All {
		if s.Key == key && len(s.Choices) > 0 {
			completeChoices(f.command, flag, s.Choices)
		}
	}
}

func completeChoices(command *cobra.Command, flag string, choices []string) {
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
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

// mlagentsAdvice gives the equivalents of any of mlagents-learn's flags that a command which runs a world was given.
func mlagentsAdvice(command *cobra.Command, args []string) []string {
	has := func(flag string) bool { return command.Flags().Lookup(flag) != nil }
	lines := unityyaml.FlagAdvice(args, has)
	if lines == nil || !has("set") {
		return nil
	}
	for i := range lines {
		lines[i] = "  " + lines[i]
	}
	return append([]string{"In place of mlagents-learn's flags:"}, lines...)
}

func parsePairs(flag string, pairs []string) (surefoot.Settings, error) {
	settings := surefoot.Settings{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, finding.Refuse(flag+" "+pair+" has no value",
				fmt.Sprintf("Write it with no spaces: %s %s=VALUE", flag, pair))
		}
		settings[strings.TrimSpace(key)] = config.Text(value)
	}
	return settings, nil
}

// typedValues gives settings from flags as they were typed.
func typedValues(settings surefoot.Settings) map[string]string {
	typed := map[string]string{}
	for key, value := range settings {
		typed[key] = fmt.Sprint(value)
	}
	return typed
}

// countFlag is a flag that takes a positive whole number, which may be written as 1e3. It is 0 if it is not given.
type countFlag int

func (c *countFlag) String() string { return strconv.Itoa(int(*c)) }
func (c *countFlag) Type() string   { return "int" }

func (c *countFlag) Set(text string) error {
	n, err := config.Text(text).Int()
	if err != nil || n < 1 {
		return errors.New("it must be a whole number, at least 1")
	}
	*c = countFlag(n)
	return nil
}

func completeSetting(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var words []cobra.Completion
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

func completeEnvironment(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, d := range surefoot.Environments() {
		if len(args) == 0 && strings.HasPrefix(d.Name, typed) {
			names = append(names, cobra.CompletionWithDesc(d.Name, d.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}

var completeRun = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)

// exactlyOne accepts one argument, which its errors describe as what.
func exactlyOne(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			example, _, _ := strings.Cut(strings.TrimSpace(command.Example), "\n")
			return fmt.Errorf("%s needs %s, as in: %s", command.Name(), what, example)
		case len(args) > 1 && strings.Contains(args[1], "="):
			return fmt.Errorf("each setting needs its own flag: --set %s", args[1])
		case len(args) > 1:
			return fmt.Errorf("%s takes only %s, but also got %q", command.Name(), what, args[1])
		}
		return nil
	}
}
