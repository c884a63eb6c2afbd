package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
)

func TestValuesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]any{
		"steps=1e6":                   int64(1e6),
		"steps=20_000":                int64(20_000),
		"steps= 5 ":                   int64(5),
		"gamma=.5":                    0.5,
		"gamma=1":                     1.0,
		"reseed=False":                false,
		"algo=A2C":                    "a2c",
		`algo="dqn"`:                  "dqn",
		"python.mask=123":             "123",
		"net.hidden=[8, 9]":           []int{8, 9},
		"net.hidden=8,9":              []int{8, 9},
		"net.hidden=8":                []int{8},
		"net.hidden=[]":               []int{},
		"python.path=[c]ar,car_[0-4]": []string{"[c]ar", "car_[0-4]"},
		"python.path=0":               []string{"0"},
		"python.path=[a, b]":          []string{"a", "b"},
		"checkpoint.every=90":         "1m30s",
		"checkpoint.every=2m":         "2m0s",
	} {
		key, value, _ := strings.Cut(typed, "=")
		c := Defaults("ppo")
		s, _ := lookup(key)
		problems := c.Apply(Settings{key: Text(value)})
		if problems != nil || !reflect.DeepEqual(s.Value(&c), want) {
			t.Errorf("%s gives %#v, %v", typed, s.Value(&c), problems)
		}
	}
}

func TestEveryBadSettingIsReportedWithAdvice(t *testing.T) {
	c := Defaults("ppo")
	problems := c.Apply(Settings{
		"ppo.bach": 3, "epochs": 3, "lr": 1, "gamma": Text("nan"), "steps": 1.5, "worlds": 0,
		"device": "gpu", "net.hidden": Text("8,0"), "seed": Text("1,000"),
		"groups.red.worlds": 2, "groups.red.gamma": 7, "noise.min": 3,
	})
	text := append(problems, c.Check()...).Err().Error()
	for _, want := range []string{
		"12 bad settings", "nearest is ppo.batch", "nearest is ppo.epochs", "nearest is learning_rate",
		"gamma = nan", "whole number", "worlds = 0", "auto, cpu, vulkan or vulkan:N",
		"a group cannot have", "groups.red.gamma = 7", "above noise.max",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestTOMLIsEnoughToRepeatARunHoweverItIsSaved(t *testing.T) {
	want := Defaults("dqn")
	err := want.Apply(Settings{
		"environment": `C:\it's\mön.py:Env`,
		"env.level":   Text("3"), "env.rules.wind": Text("1.0"), "env.odd key": Text("a\nb"),
		"groups.red team": "red_*,r?", "groups.red team.dqn.n_step": 5, "groups.blue.frozen": true,
	}).Err()
	if err != nil {
		t.Fatal(err)
	}
	plain := string(want.TOML())
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	notepad := "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n")
	for name, text := range map[string]string{"plain": plain, "notepad": notepad, "powershell": wide} {
		path := filepath.Join(t.TempDir(), "c.toml")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		settings, err := ReadFile(path)
		got := Defaults("ppo")
		problems := got.Apply(settings)
		if err != nil || problems != nil {
			t.Fatal(name, err, problems)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(Config{})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestBadTOMLNamesItsLine(t *testing.T) {
	_, err := Parse("c.toml", []byte("steps = 1\nalgo = ppo\n"))
	if err == nil || !strings.Contains(err.Error(), "c.toml, line 2") {
		t.Errorf("got %v", err)
	}
}

func TestEveryDefaultIsValidAndDescribed(t *testing.T) {
	for _, algo := range algorithmNames() {
		if c := Defaults(algo); c.Check() != nil {
			t.Error(algo, c.Check())
		}
	}
	for _, s := range All {
		if !strings.HasSuffix(s.Description(), ".") {
			t.Errorf("%s needs a comment above its field, in whole sentences; it has %q", s.Key, s.Description())
		}
	}
}
