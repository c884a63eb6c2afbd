package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// Settings are values by name, such as "ppo.batch". A value may be of the setting's own type,
// any number that fits it, or text as --set takes it.
type Settings map[string]any

// Word gives a setting that holds text, or the fallback.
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

// Apply changes c by each of the settings that is good, and returns what is wrong with the rest.
func (c *Config) Apply(settings Settings) Problems {
	if len(settings) > maxSettings {
		return Problems{fmt.Sprintf("count: there are %d, and the limit is %d; a list is one setting, however long", len(settings), maxSettings)}
	}
	var problems Problems
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		problems.add(key, settings[key], c.set(key, settings[key]))
	}
	return problems
}

func (c *Config) set(key string, value any) error {
	if name, ok := strings.CutPrefix(key, "env."); ok {
		if text, ok := value.(Text); ok {
			value = text.literal(maxDepth)
			if strings.Contains(fmt.Sprint(value), numberKey+":true") {
				return errors.New("the keys of a table must be text; put them in quotes, and have the world read them")
			}
		}
		if levels := maxDepth - 1 - strings.Count(key, "."); levels < 0 || !nestsWithin(value, levels) {
			return errTooDeep
		}
		var err error
		c.Env, err = withPath(c.Env, strings.Split(name, "."), decodeNulls(value))
		return err
	}
	if rest, ok := strings.CutPrefix(key, "groups."); ok {
		return c.setGroup(rest, value)
	}
	s, ok := lookup(key)
	if !ok {
		return unknown(key)
	}
	v, err := convert(value, s.in(c).Type())
	if err != nil {
		return err
	}
	if len(s.Choices) > 0 {
		v = reflect.ValueOf(strings.ToLower(strings.TrimSpace(v.String())))
	}
	if err := s.check(v); err != nil {
		return err
	}
	s.in(c).Set(v)
	return nil
}

// withPath copies the tables on the way down, so that copies of a Config never share a change.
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
	changed := map[string]any{}
	maps.Copy(changed, table)
	changed[path[0]] = value
	return changed, nil
}

// otherNames are what other trainers call a setting.
var otherNames = map[string]string{
	"lr": "learning_rate", "n_envs": "worlds", "num_envs": "worlds", "total_timesteps": "steps", "num_workers": "workers",
	"n_steps": "ppo.batch", "train_batch_size": "ppo.batch", "batch_size": "ppo.minibatch", "n_epochs": "ppo.epochs",
	"gae_lambda": "ppo.lambda", "clip_range": "ppo.clip", "ent_coef": "ppo.entropy", "vf_coef": "ppo.value_weight",
	"buffer_size": "dqn.buffer", "learning_starts": "dqn.burn_in", "train_freq": "dqn.learn_every", "target_update_interval": "dqn.sync_every",
	"net_arch": "net.hidden", "env": "environment", "algorithm": "algo",
}

func unknown(key string) error {
	meant, ok := otherNames[key]
	if !ok {
		keys := make([]string, len(All))
		for i, s := range All {
			keys[i] = s.Key
		}
		meant = Nearest(key, keys)
	}
	return fmt.Errorf("there is no such setting; the nearest is %s", meant)
}

// Nearest finds the name that is most like the one given. Leaving out a name's section costs little.
func Nearest(given string, names []string) string {
	given = strings.ToLower(given[:min(len(given), 100)])
	distance := func(name string) int {
		last := name[strings.LastIndex(name, ".")+1:]
		return min(2*levenshtein.ComputeDistance(given, name), 2*levenshtein.ComputeDistance(given, last)+1)
	}
	return slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
}

// Check finds what is wrong with a config, which Go code may have changed directly.
func (c *Config) Check() Problems {
	var problems Problems
	for _, s := range All {
		problems.add(s.Key, s.Value(c), s.check(s.in(c)))
	}
	problems = append(problems, c.checkGroups()...)
	if c.Noise.Min > c.Noise.Max {
		problems.add("noise.min", c.Noise.Min, fmt.Errorf("it must not be above noise.max, which is %v", c.Noise.Max))
	}
	if c.SelfPlay.Latest+c.SelfPlay.Random > 1 {
		problems.add("self_play.latest", c.SelfPlay.Latest, fmt.Errorf("with self_play.random, which is %v, it comes to more than 1", c.SelfPlay.Random))
	}
	if c.Eval.Target != nil && c.Eval.Every == 0 {
		problems.add("eval.target", *c.Eval.Target, errors.New("it needs evaluations; add one such as eval.every=20000"))
	}
	problems = append(problems, c.checkCluster()...)
	if len(c.Net.Hidden) > 64 {
		problems.add("net.hidden", c.Net.Hidden[:3], fmt.Errorf("it goes on for %d layers; the limit is 64", len(c.Net.Hidden)))
	}
	for _, name := range append(c.GroupNames(), "") {
		if own := c.ForGroup(name).Net.Memory; own > 0 && !c.Algorithm().Recurrent {
			problems.add("net.memory", own, fmt.Errorf("%s cannot train memory; PPO and A2C can", c.Algo))
			break
		}
	}
	if c.Python.Mask != "" && c.Python.LegalActions != "" {
		problems.add("python.mask", c.Python.Mask, errors.New("set either it or python.legal_actions"))
	}
	return problems
}

// FitEnv completes the env.NAME settings from those that a Go world declares, and gives each
// the declared type.
func (c *Config) FitEnv(declared map[string]any) Problems {
	var problems Problems
	fitted := maps.Clone(declared)
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		var v reflect.Value
		err := fmt.Errorf("%s has no settings of its own", c.Environment)
		if like, ok := declared[name]; ok {
			v, err = convert(c.Env[name], reflect.TypeOf(like))
		} else if len(declared) > 0 {
			err = fmt.Errorf("%s has no such setting; the nearest is env.%s", c.Environment, Nearest(name, slices.Sorted(maps.Keys(declared))))
		}
		problems.add("env."+name, c.Env[name], err)
		if err == nil {
			fitted[name] = v.Interface()
		}
	}
	c.Env = fitted
	return problems
}
