package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestAWorldsValuesAsPythonAndJSONWriteThem(t *testing.T) {
	type list = []any
	type table = map[string]any
	for typed, want := range (table{
		"None": Null{}, "null": Null{}, `"None"`: "None", "none": "none", "False": false,
		"[True,False]":                    list{true, false},
		"[1, None, .5,]":                  list{int64(1), Null{}, 0.5},
		"[a, b c]":                        list{"a", "b c"},
		"(84, 84)":                        list{int64(84), int64(84)},
		"(1,)":                            list{int64(1)},
		"(x)":                             "(x)",
		"[[True],[]]":                     list{list{true}, list{}},
		`{'a': None, "b": [True, 'x,y']}`: table{"a": Null{}, "b": list{true, "x,y"}},
		"{a: 1}":                          table{"a": int64(1)},
		"[a]b[c]":                         "[a]b[c]", "{name}": "{name}", "[1, 2": "[1, 2", "it's": "it's",
	}) {
		c, again := Defaults("ppo"), Defaults("ppo")
		problems := c.Apply(Settings{"env.x": Text(typed)})
		if problems != nil || !reflect.DeepEqual(c.Env["x"], want) {
			t.Errorf("%s gives %#v, %v", typed, c.Env["x"], problems)
		}
		stored, err := Parse("c.toml", c.TOML())
		again.Apply(stored)
		if err != nil || !reflect.DeepEqual(again.Env["x"], want) {
			t.Errorf("%s is stored as %#v, %v", typed, again.Env["x"], err)
		}
	}
	c := Defaults("ppo")
	if c.Apply(Settings{"env.x": Text("[{1: 2}]")}) == nil {
		t.Error("a number was taken for a key")
	}
	if c.Apply(Settings{"env.x": Text(strings.Repeat("[", 500) + "True" + strings.Repeat("]", 500))}) == nil {
		t.Error("a list that is 500 deep was taken")
	}
}

func TestASettingBelowEnvIsNoticed(t *testing.T) {
	c := Defaults("ppo")
	c.Apply(Settings{"env.steps": 5, "env.level": 1})
	own := LocationLine("/elsewhere/config.toml") + string(c.TOML())
	for text, want := range map[string][]string{
		"[env]\r\nlevel = 3\r\nsteps = 5e6\r\nppo.batch = 9\r\n[net]\r\nmemory = 1": {"steps", "ppo.batch"},
		"env.seed = 1\n[env.rules]\ngamma = 1":                                      nil,
		"[env]\n\"steps\" = 5\nmax_episode_steps = 3":                               nil,
		own:                   nil,
		own + "gamma = 0.5\n": {"gamma"},
	} {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if file, err := Load(path); err != nil || !slices.Equal(file.Misplaced, want) {
			t.Errorf("%.60q gives %q, %v", text, file.Misplaced, err)
		}
	}
}
