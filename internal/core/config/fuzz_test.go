package config

import (
	"bytes"
	"strings"
	"testing"
)

// checkRoundTrip requires that settings which are accepted can be stored, and read back the same.
func checkRoundTrip(t *testing.T, settings Settings) {
	c := Defaults("ppo")
	if append(c.Apply(settings), c.Check()...) != nil {
		return
	}
	stored, err := Parse("the stored settings", c.TOML())
	if err != nil {
		t.Fatal(err)
	}
	again := Defaults("ppo")
	if problems := again.Apply(stored); problems != nil || !bytes.Equal(again.TOML(), c.TOML()) {
		t.Fatalf("%v\nstored:\n%s\nread back:\n%s", problems, c.TOML(), again.TOML())
	}
}

func FuzzFile(f *testing.F) {
	f.Add("env = 'cartpole'\nsteps = 1e6\n[net]\nhidden = [8, 9]\n[guard]\nstep_timeout = '2m'")
	f.Add("[env]\nmap = [[1, 2], [3.0]]\nrules = {wild = true}\n[groups.red]\nagents = ['r*']\ngamma = 0.5")
	f.Fuzz(func(t *testing.T, text string) {
		if settings, err := Parse("the file", []byte(text)); err == nil {
			checkRoundTrip(t, settings)
		}
	})
}

func FuzzTyped(f *testing.F) {
	for _, typed := range []string{
		"steps=2_000", "net.hidden=8,9", "env.a.b={c=[1,'d']}", "groups.red.agents=r[0-4],x", "checkpoint.every=1.5",
		"python.mask=a b",
	} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		key, value, _ := strings.Cut(typed, "=")
		checkRoundTrip(t, Settings{key: Text(value)})
	})
}
