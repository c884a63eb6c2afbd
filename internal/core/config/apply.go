package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// Settings are values by name, such as "ppo.batch". A value may be of the setting's own type,
// any number that fits it, or text as --set takes it.
type Settings map[string]any

// Word gives the value of a setting that holds text. It gives the fallback if the setting is absent or not text.
func (s Settings) Word(key, fallback string) string {
	if v, err := convert(s[key], reflect.TypeFor[string]()); err == nil {
		return v.String()
	}
	return fallback
}

// Problems are the bad settings found so far, so that all can be reported at once.
type Problems []string

func (p *Problems) add(key string, value any, err error) {
	if err != nil {
		*p = append(*p, fmt.Sprintf("%.200s = %.200s: %v", key, Format(value), err))
	}
}

// Err is a refusal that lists the problems, or nil if there are none.
func (p Problems) Err() error {
	const advice = "To list the settings: surefoot help settings"
	switch len(p) {
	case 0:
		return nil
	case 1:
		return finding.Refuse("bad setting "+p[0], advice)
	}
	return finding.Refuse(fmt.Sprintf("%d bad settings", len(p)), append(p, advice)...)
}

// Apply changes c by each valid setting, and returns what is wrong with the others.
func (c *Config) Apply(settings Settings) Problems {
	if len(settings) > maxSettings {
		const tooMany = "count: there are %d, and the limit is %d; a list is one setting, however long"
		return Problems{fmt.Sprintf(tooMany, len(settings), maxSettings)}
	}
	var problems Problems
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		problems.add(key, settings[key], c.set(key, settings[key]))
	}
	return problems
}

func (c *Config) set(key string, value any) error {
	if name, ok := strings.CutPrefix(key, "env."); ok {
		return c.setEnv(name, value)
	}
	if rest, ok := strings.CutPrefix(key, parametersPrefix); ok {
		return c.setParameter(rest, value)
	}
	if rest, ok := strings.CutPrefix(key, "groups."); ok {
		return c.setGroup(rest, value)
	}
	if section, name, _ := strings.Cut(key, "."); section == "teams" {
		return c.setTeam(name, value)
	}
	s, ok := lookup(key)
	if !ok && slices.Contains([]string{"parameters", "parameter", "params"}, strings.Split(key, ".")[0]) {
		return errors.New("there is no such setting; the nearest is parameters.NAME")
	} else if !ok {
		return fmt.Errorf("there is no such setting; the nearest is %s", c.suggest(key, All))
	}
	v, err := s.parse(value, s.in(c).Type())
	if err != nil {
		return err
	}
	s.in(c).Set(v)
	return nil
}

func (c *Config) setEnv(name string, value any) (err error) {
	if text, ok := value.(Text); ok {
		value = text.literal(maxDepth)
		if strings.Contains(fmt.Sprint(value), numberKey+":true") {
			return errors.New("a dictionary's keys must be text; put them in quotes, and convert them in your code")
		}
	}
	path := strings.Split(name, ".")
	levelsLeft := maxDepth - 1 - len(path)
	if levelsLeft < 0 || !nestsWithin(value, levelsLeft) {
		return errTooDeep
	}
	c.Env, err = withPath(c.Env, path, decodeNulls(value))
	return err
}

// withPath returns a copy of the table, with a nested key set.
func withPath(table map[string]any, path []string, value any) (map[string]any, error) {
	if path[0] == "" {
		return table, errors.New("it needs a name")
	}
	if len(path) > 1 {
		inner, _ := table[path[0]].(map[string]any)
		var err error
		if value, err = withPath(inner, path[1:], value); err != nil {
			return table, err
		}
	}
	return withEntry(table, path[0], value), nil
}

// withEntry returns a copy of a map, with one entry set. Copies of a Config share their maps, so none is changed
// in place.
func withEntry[M ~map[string]V, V any](original M, key string, value V) M {
	changed := M{}
	maps.Copy(changed, original)
	changed[key] = value
	return changed
}

const maxHiddenLayers = 64

// Check finds what is wrong with a config, which Go code may have changed directly.
func (c *Config) Check() Problems {
	var problems Problems
	for _, s := range All {
		if !s.isAuto(s.in(c)) {
			problems.add(s.Key, s.Value(c), s.check(s.in(c)))
		}
	}
	problems = append(problems, c.checkGroups()...)
	problems = append(problems, c.checkParameters()...)
	problems = append(problems, c.checkTeams()...)
	problems.checkPatterns("critic.fields", c.Critic.Fields)
	problems.add("noise.min", c.Noise.Min, c.Noise.check())
	if c.SelfPlay.Latest+c.SelfPlay.Random > 1 {
		problems.add("self_play.latest", c.SelfPlay.Latest,
			fmt.Errorf("it and self_play.random, which is %v, must not add up to more than 1", c.SelfPlay.Random))
	}
	if c.Eval.Target != nil && c.Eval.Every == 0 {
		problems.add("eval.target", *c.Eval.Target,
			errors.New("it needs evaluations during training; add a setting such as eval.every=20000"))
	}
	problems = append(problems, c.checkCluster()...)
	if layers := len(c.Net.Hidden); layers > maxHiddenLayers {
		problems.add("net.hidden", c.Net.Hidden[:3],
			fmt.Errorf("the whole list has %d layers, and the limit is %d", layers, maxHiddenLayers))
	}
	for _, name := range append(c.GroupNames(), "") {
		if own := c.ForGroup(name).Net.Memory; own > 0 && !c.Algorithm().Recurrent {
			problems.add("net.memory", own,
				fmt.Errorf("%s cannot train memory (a recurrent policy); PPO, A2C and PQN can", c.Algo))
			break
		}
	}
	for _, name := range append(c.GroupNames(), "") {
		if size := c.ForGroup(name).Image.Size; len(size) != 0 && len(size) != 2 {
			problems.add("image.size", size, errors.New("it must be a height and a width, such as [84, 84]"))
			break
		}
	}
	if c.Python.Mask != "" && c.Python.LegalActions != "" {
		problems.add("python.mask", c.Python.Mask, errors.New("set either it or python.legal_actions, but not both"))
	}
	return problems
}

func (n Noise) check() error {
	if n.Min > n.Max {
		return fmt.Errorf("it must not be above noise.max, which is %v", n.Max)
	}
	return nil
}

// FitEnv checks the env.NAME settings against the options that a Go world declares. It converts each to the declared
// type, and adds the defaults of those that are missing.
func (c *Config) FitEnv(declared map[string]any) Problems {
	var problems Problems
	fitted := maps.Clone(declared)
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		var v reflect.Value
		err := fmt.Errorf("%s has no settings of its own", c.Environment)
		if like, ok := declared[name]; ok {
			v, err = convert(c.Env[name], reflect.TypeOf(like))
		} else if len(declared) > 0 {
			nearest := Nearest(name, slices.Sorted(maps.Keys(declared)))
			err = fmt.Errorf("%s has no such setting; the nearest is env.%s", c.Environment, nearest)
		}
		problems.add("env."+name, c.Env[name], err)
		if err == nil {
			fitted[name] = v.Interface()
		}
	}
	c.Env = fitted
	return problems
}
