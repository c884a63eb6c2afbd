package session

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/config/unityyaml"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// NewConfig implements surefoot.NewConfig, which documents it.
func NewConfig(environment string, settings config.Settings) (config.Config, error) {
	typed := config.Flatten(settings)
	file, translation, err := readSettingsFile(environment, typed)
	if err != nil {
		return config.Config{}, err
	}
	given := file.Settings
	maps.Copy(given, typed)
	if given.Word("environment", "") == "" {
		return config.Config{}, finding.Refuse("no environment is named",
			`A file of settings names one at its top: environment = "gym:CartPole-v1"`)
	}
	inherited, err := inherit(given.Word("from", ""))
	if err != nil {
		return config.Config{}, err
	}
	algo := strings.ToLower(given.Word("algo", inherited.Word("algo", config.DefaultAlgo)))
	c := config.Defaults(algo)
	definition, _ := lookup(given.Word("environment", ""))
	tuned, err := config.Parse("the tuned settings of "+definition.Name, []byte(definition.Tuned[algo]))
	if err != nil {
		return config.Config{}, err
	}
	c.Worlds = defaultWorlds(given.Word("environment", ""), algo)
	c.Algo = config.DefaultAlgo // so that a bad one is reported once
	if given.Word("opponent", "") == policymap.SelfPlay {
		c.PPO.Entropy = config.SelfPlayEntropy
	}
	problems := slices.Concat(translation.Problems, c.Apply(tuned), c.Apply(inherited), c.Apply(given))
	problems = append(problems, continueEpsilon(&c, given, typed)...)
	c.NoteMisplaced(file.Misplaced)
	c.NoteGiven(tuned, inherited, given)
	err = resolve(&c, problems)
	if unityyaml.Is(environment) {
		c.NoteTranslation(translation)
	}
	return c, err
}

// readSettingsFile reads the file that a name means. Any other name is the only setting.
func readSettingsFile(name string, typed config.Settings) (file config.File, t config.Translation, err error) {
	switch {
	case unityyaml.Is(name):
		t, err = unityyaml.Load(name, typed)
		file.Settings = maps.Clone(t.Settings)
	case strings.EqualFold(filepath.Ext(name), ".toml"):
		file, err = config.Load(name)
	default:
		return config.File{Settings: config.Settings{"environment": name}}, t, nil
	}
	resolveFilePaths(file.Settings, filepath.Dir(name))
	return file, t, err
}

func defaultWorlds(environment, algo string) int {
	return cmp.Or(connector.For(environment).Worlds, config.Defaults(algo).Worlds)
}

// runConfig gives the settings of a run as they are stored, and as changed.
func runConfig(run string, changes config.Settings) (stored, changed config.Config, err error) {
	file, err := rundir.LoadSettings(run)
	if err != nil {
		return stored, changed, err
	}
	return changedConfig(file, changes)
}

func changedConfig(file config.File, changes config.Settings) (stored, changed config.Config, err error) {
	stored, problems := config.FromStored(file.Settings)
	stored.NoteMisplaced(file.Misplaced)
	changed = stored
	changes = config.Flatten(changes)
	if other := changes.Word("environment", stored.Environment); other != stored.Environment {
		if settingsFamily(other) != settingsFamily(stored.Environment) {
			changed.Env = nil
			changed.NoteMisplaced(nil)
		}
		kind, worlds := connector.For(other), defaultWorlds(other, stored.Algo)
		if kind.OneAtATime || kind.Game && worlds != defaultWorlds(stored.Environment, stored.Algo) {
			changed.Worlds = worlds
		}
	}
	err = resolve(&changed, append(problems, changed.Apply(changes)...))
	return stored, changed, err
}

// settingsFamily is the same for environments that may take one another's env.NAME settings.
func settingsFamily(environment string) string {
	return cmp.Or(connector.For(environment).Family, environment)
}

// resolve checks a config, and makes it mean the same from any folder.
func resolve(c *config.Config, problems config.Problems) error {
	problems = append(problems, c.Check()...)
	if err := refuseMisplaced(c); err != nil {
		return err
	}
	if definition, ok := lookup(c.Environment); ok {
		problems = append(problems, c.FitEnv(definition.Options)...)
	} else if kind := connector.For(c.Environment); kind.Anchor != nil {
		c.Environment = kind.Anchor(c.Environment, ".")
	} else if kind.Open == nil {
		return unknownEnvironment(c.Environment, problems)
	}
	if err := cmp.Or(problems.Err(), resolveOpponent(c), resolveEvalWorlds(c)); err != nil {
		return err
	}
	resolvePaths(c)
	return nil
}

// refuseMisplaced refuses a setting that was typed below [env], unless the world declares one of that name.
// A Python world is asked by its worker.
func refuseMisplaced(c *config.Config) error {
	definition, _ := lookup(c.Environment)
	for _, name := range c.Misplaced() {
		if _, declared := definition.Options[name]; !declared && !connector.For(c.Environment).Python {
			headline, advice, _ := strings.Cut(config.MisplacedAdvice(name), "\n")
			return finding.Refuse(headline, advice)
		}
	}
	return nil
}

var gymID = regexp.MustCompile(`^[\w/.-]+-v\d+$`)

func unknownEnvironment(name string, problems config.Problems) error {
	var names []string
	for _, d := range Environments() {
		names = append(names, d.Name)
	}
	advice := fmt.Sprintf("The nearest built-in one is %s: surefoot train %[1]s", config.Nearest(name, names))
	switch {
	case exists(filepath.Join(name, rundir.ConfigFile)):
		advice = "That is a run. To go on with it: surefoot resume " + shell.Quote(name)
	case gymID.MatchString(name):
		advice = "For Gymnasium's: surefoot train gym:" + name
	case strings.Contains(name, ":"):
		advice = "Python environments are written gym:ID, pettingzoo:ID, path/file.py:Name or " +
			"py:package.module:Name, and games exec:./game, listen:127.0.0.1:PORT, godot:./game or unity:./Build"
	}
	lines := []string{advice, "To list them all: surefoot envs"}
	for _, problem := range problems {
		lines = append(lines, "Also a bad setting: "+problem)
	}
	return finding.Refuse(fmt.Sprintf("there is no environment named %q", name), lines...)
}
