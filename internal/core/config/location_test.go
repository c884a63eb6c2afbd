package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestStoredPathsFollowTheirProject(t *testing.T) {
	top := t.TempDir()
	at := func(path string) string { return filepath.Join(top, path) }
	put := func(path, text string) {
		if os.MkdirAll(filepath.Dir(at(path)), 0o777) != nil || os.WriteFile(at(path), []byte(text), 0o666) != nil {
			t.Fatal("cannot write", path)
		}
	}
	for _, project := range []string{"first", "my copy"} {
		for _, file := range []string{"world.py", "game", "levels/1.json"} {
			put(filepath.Join(project, file), "")
		}
	}
	put("tools/python", "")
	settingsIn := func(project, environment string) Settings {
		return Settings{
			"environment":       strings.ReplaceAll(environment, "@", at(project)+string(filepath.Separator)),
			"python.path":       []any{at(project)},
			"env.level":         at(project + "/levels/1.json"),
			"python.executable": at("tools/python"),
		}
	}
	for _, environment := range []string{"@world.py:World", "py:world:World", `exec:"@game" --fast`} {
		c := Defaults("ppo")
		c.Apply(settingsIn("first", environment))
		stored := LocationLine(at("first/runs/a/config.toml")) + string(c.TOML())
		for place, project := range map[string]string{
			"first/runs/a/config.toml": "first", "my copy/runs/renamed/config.toml": "my copy",
			"archive/runs/a/config.toml": "first", "my copy/runs/a/mine.toml": "first",
		} {
			put(place, stored)
			got, err := ReadFile(at(place))
			for key, want := range settingsIn(project, environment) {
				if err != nil || !reflect.DeepEqual(got[key], want) {
					t.Errorf("from %s, %s is %v and not %v; %v", place, key, got[key], want, err)
				}
			}
		}
	}
}

func TestPublicSettingsKeepOnlyWhatCannotBeASecret(t *testing.T) {
	project := filepath.Join(t.TempDir(), "alice", "project")
	private := Settings{
		"env.api_key": "abcd", "env.apiKey": "abcd", "env.pin": 123456, "env.hftoken": "hunter",
		"env.pem": "BEGIN\nQ2VydA\\x", "env.db": "postgres://a:b@c/d", "env.wandb": "0f3a9c77d1e24b58",
		"env.file":   filepath.Join(project, "x"),
		"env.server": map[string]any{"password": "swordfish"},
		"env.list":   []any{"ok", "hunter2!"},
	}
	public := Settings{
		"env.map": "8x8", "env.mode": "rgb_array", "env.keys": 3, "env.wind": 1.5, "env.hard": true, "env.none": nil,
	}
	privateWrapper := filepath.Join(project, "a (1)", "w.py") + ":Auth(cache='/x/(alice)', code='wr4pped!')"
	c := Defaults("ppo")
	problems := append(c.Apply(private), c.Apply(public)...)
	problems = append(problems, c.Apply(Settings{
		"environment":     "exec:" + filepath.Join(project, "bin", "game") + " --token=t0p-s3cret",
		"python.path":     []any{project},
		"opponent":        filepath.Join(project, "..", "rival"),
		"from":            project,
		"groups.a.from":   project,
		"cluster":         "ray://10.1.2.3:1",
		"python.wrappers": []any{"Resize((8, 8), mode='area')", privateWrapper},
	})...)
	p := c.Public()
	keepsPlainWrapper := p.Config.Python.Wrappers[0] == c.Python.Wrappers[0]
	if len(p.Withheld) != len(private)+2 || !keepsPlainWrapper || len(p.Config.Env) != len(public) || problems != nil {
		t.Errorf("it withholds %q, and keeps %v; %v", p.Withheld, p.Config.Env, problems)
	}
	message := `BEGIN\nQ2VydA\\x swordfish at postgres://a:b@c/d, in ` + filepath.Join(project, "world.py")
	shown := string(p.Config.TOML()) + p.Scrub(message+" --token=t0p-s3cret")
	for _, secret := range []string{
		"alice", "swordfish", "postgres", "s3cret", "10.1.2.3", "abcd", "123456", "hunter", "Q2VydA", "wr4pped",
	} {
		if strings.Contains(shown, secret) {
			t.Errorf("%s is in:\n%s", secret, shown)
		}
	}
	if p.Config.Environment != "exec:./bin/game" || c.Groups["a"].From != project {
		t.Errorf("the world is %s, and the settings are now %+v", p.Config.Environment, c.Groups)
	}
}
