package api_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// declared is a world that has its spec, and so many agents.
type declared struct {
	spec   env.Spec
	agents int
}

func (w declared) Spec() env.Spec      { return w.spec }
func (declared) Step(*env.Frame) error { return nil }

func (w declared) Reset(_ uint64, f *env.Frame) error {
	for range w.agents {
		f.Join("ant", env.DefaultGroup)
	}
	return nil
}

func seeing(fields ...env.Field) env.Group {
	return env.Group{Name: env.DefaultGroup, Observation: fields, Action: []env.Head{env.Binary("go")}}
}

func TestInputPastALimitIsRefusedBeforeAnyWork(t *testing.T) {
	world := func(name string, groups ...env.Group) string {
		return register(name, func() env.Env { return declared{spec: env.Spec{Groups: groups}} })
	}
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "settings.toml")
		if err := os.WriteFile(path, []byte("environment = 'gym:CartPole-v1'\n"+text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	keys := func(count int) (text string) {
		for i := range count {
			text += fmt.Sprintf("env.k%d = 1\n", i)
		}
		return text
	}
	x, deep := env.Floats("x"), strings.Repeat("[", 40)+strings.Repeat("]", 40)
	huge := slices.Repeat([]env.Field{env.Categories("x", 2, 1<<24)}, 1<<16)
	for words, c := range map[string]struct {
		world    string
		settings surefoot.Settings
	}{
		"1025 groups; the limit is 1024": {world("groups", slices.Repeat([]env.Group{seeing(x)}, 1025)...), nil},
		"65537 fields":                   {world("fields", seeing(slices.Repeat([]env.Field{x}, 1<<16+1)...)), nil},
		"33 axes; the limit is 32":       {world("axes", seeing(env.Floats("x", slices.Repeat([]int{1}, 33)...))), nil},
		"the limit for each is 16777216": {world("inputs", seeing(huge...)), nil},
		"the limit is 1,073,741,824":     {"cartpole", surefoot.Settings{"net.hidden": slices.Repeat([]int{16384}, 6)}},
		"65 layers":                      {"cartpole", surefoot.Settings{"net.hidden": slices.Repeat([]int{1}, 65)}},
		"a narrower net.hidden": {
			"cartpole", surefoot.Settings{"net.hidden": []int{4096, 4096}, "guard.memory_gb": 1},
		},
		"108 MB for the batch": {
			"cartpole", surefoot.Settings{"steps": 1e6, "ppo.batch": 1e6, "guard.memory_gb": 0.1},
		},
		"for group default's replay buffer": {
			world("pixels", seeing(env.Floats("x", 1e6))),
			surefoot.Settings{"algo": "dqn", "dqn.buffer": 2e9, "steps": 2e9},
		},
		"is over 1 MiB":                       {file(strings.Repeat("#", 1<<20)), nil},
		"more than 10000 keys":                {file(keys(10_000)), nil},
		"the limit is 2000":                   {file(keys(2000)), nil},
		"cannot be used: it is nested more":   {file("env.x = " + deep), nil},
		"= 1: it is nested more than 32 deep": {"gym:CartPole-v1", surefoot.Settings{"env" + strings.Repeat(".x", 40): 1}},
	} {
		isRefused(t, c.world, c.settings, words)
	}
}

func TestOnlyMemoryThatARunWillUseCounts(t *testing.T) {
	trained(t, "cartpole", surefoot.Settings{"steps": 100, "ppo.batch": 1e9, "guard.memory_gb": 0.1})
	trained(t, "cartpole", surefoot.Settings{"steps": 100, "algo": "dqn", "dqn.buffer": 2e9, "guard.memory_gb": 0.1})
}

func TestAWorldOfTooManyAgentsIsAFault(t *testing.T) {
	testutil.Heavy(t)
	spec := env.Spec{Groups: []env.Group{seeing(env.Floats("x"))}}
	world := register("anthill", func() env.Env { return declared{spec: spec, agents: 1<<20 + 1} })
	_, err := attempt(t, world, surefoot.Settings{"worlds": 1, "guard.on_fault": "stop"})
	expect(t, err, "1048576 agents, which is the limit")
}
