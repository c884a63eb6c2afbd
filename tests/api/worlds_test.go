package api_test

import (
	"bytes"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestMain(m *testing.M) { testutil.Main(m) }

// puzzle is a world with one agent, three floats and three choices, whose rules a test supplies.
type puzzle struct {
	rules
	*rand.Rand
	state, age, total int
}

type rules struct {
	start func(p *puzzle)
	step  func(p *puzzle, action int) (float64, env.Ending)
	alter func(p *puzzle, obs []float32, legal []bool)
}

func (*puzzle) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("lamp", 3)}, []env.Head{env.Discrete("key", 3)}
}

func (p *puzzle) Reset(seed uint64) error {
	p.Rand = rand.New(rand.NewPCG(seed, 0))
	p.state, p.age = 0, 0
	if p.start != nil {
		p.start(p)
	}
	return nil
}

func (p *puzzle) Step(action []float32) (float64, env.Ending, error) {
	p.age++
	p.total++
	reward, end := p.step(p, int(action[0]))
	return reward, end, nil
}

func (p *puzzle) Observe(obs []float32, legal []bool) {
	obs[p.state] = 1
	if p.alter != nil {
		p.alter(p, obs, legal)
	}
}

func anyState(p *puzzle) { p.state = p.IntN(3) }

// echo pays 1 for the key under the lit lamp, ten times.
func echo(p *puzzle, action int) (reward float64, end env.Ending) {
	if action == p.state {
		reward = 1
	}
	anyState(p)
	if p.age == 10 {
		end = env.Terminated
	}
	return reward, end
}

func register(name string, newWorld func() env.Env) string {
	surefoot.Register(env.Definition{Name: name, New: func(env.Options) (env.Env, error) { return newWorld(), nil }})
	return name
}

func (r rules) register(name string) string {
	return register(name, func() env.Env { return env.OneAgent(&puzzle{rules: r}) })
}

// pair has two agents who see the same thing, and are each paid for pressing their own number.
type pair struct{}

func (pair) Spec() env.Spec {
	return env.Spec{Groups: []env.Group{{
		Name:        env.DefaultGroup,
		Observation: []env.Field{env.Floats("nothing")},
		Action:      []env.Head{env.Discrete("key", 2)},
	}}}
}

func (pair) Reset(_ uint64, f *env.Frame) error {
	f.Ask(f.Join("red_0", env.DefaultGroup))
	f.Ask(f.Join("blue_1", env.DefaultGroup))
	return nil
}

func (pair) Step(f *env.Frame) error {
	for slot := range 2 {
		if int(f.Action(slot)[0]) == slot {
			f.Reward(slot, 1)
		}
	}
	f.Over(env.Terminated)
	return nil
}

func configure(t *testing.T, environment string, settings surefoot.Settings) surefoot.Config {
	t.Helper()
	c, err := surefoot.NewConfig(environment, settings)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func attempt(t *testing.T, environment string, settings surefoot.Settings) (surefoot.Result, error) {
	t.Helper()
	return surefoot.Train(t.Context(), configure(t, environment, settings), newRun(t))
}

func newRun(t testing.TB) surefoot.Options {
	return surefoot.Options{Out: filepath.Join(t.TempDir(), "run")}
}

func tryResuming(t *testing.T, run string, changes surefoot.Settings) (surefoot.Result, error) {
	return surefoot.Resume(t.Context(), run, changes, surefoot.Options{})
}

// samePolicyFile reports whether two runs ship the same bytes.
func samePolicyFile(t *testing.T, run, other string) bool {
	t.Helper()
	return bytes.Equal(read(t, run, model.FileName), read(t, other, model.FileName))
}

// meanReturn evaluates a run as it is.
func meanReturn(t *testing.T, run string) float64 {
	t.Helper()
	return *evaluate(t, run, nil).MeanReturn
}

// found reports whether a result's findings have just these codes.
func found(r surefoot.Result, want ...string) bool { return slices.Equal(codes(r), want) }

func trained(t *testing.T, environment string, settings surefoot.Settings) surefoot.Result {
	t.Helper()
	result, err := attempt(t, environment, settings)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func evaluate(t *testing.T, run string, settings surefoot.Settings) surefoot.Result {
	t.Helper()
	result, err := surefoot.Evaluate(t.Context(), run, surefoot.EvalOptions{Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func codes(r surefoot.Result) (all []string) {
	for _, f := range r.Findings {
		all = append(all, f.Code)
	}
	return all
}
