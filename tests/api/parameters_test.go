package api_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
)

// safe pays once, for so many right keys in a row. A slip ends it. Its prize is the parameter of that name.
type safe struct {
	puzzle
	keys        int
	prize, flaw float64
}

func (s *safe) SetParameters(p *env.Parameters) error {
	s.keys, s.prize, s.flaw = p.Int("keys", 1), p.Float("prize", 1), p.Float("flaw", 0)
	return nil
}

func (s *safe) Step(action []float32) (float64, env.Ending, error) {
	right := int(action[0]) == s.state
	anyState(&s.puzzle)
	switch s.keys--; {
	case s.flaw > 0.995:
		return 0, env.Running, fmt.Errorf("the flaw is %v", s.flaw)
	case !right:
		return 0, env.Terminated, nil
	case s.keys == 0:
		return s.prize, env.Terminated, nil
	}
	return 0, env.Running, nil
}

var safeWorld = register("safe", func() env.Env {
	return env.OneAgent(&safe{puzzle: puzzle{rules: rules{start: anyState}}})
})

var quickLessons = surefoot.Settings{
	"steps": 20_000, "threads": 1, "worlds": 4, "net.hidden": []int{16}, "learning_rate": 0.01, "explore": "off",
	"ppo.batch": 250, "ppo.minibatch": 125, "ppo.epochs": 4,
}

func lessons(values any, more ...any) map[string]any {
	table := map[string]any{"lessons": values}
	for i := 0; i < len(more); i += 2 {
		table[more[i].(string)] = more[i+1]
	}
	return table
}

func TestLessonsTeachWhatChanceNeverFinds(t *testing.T) {
	t.Parallel()
	direct := trained(t, safeWorld, with(quickLessons, surefoot.Settings{"parameters.keys": 16}))
	r := trained(t, safeWorld, with(quickLessons, surefoot.Settings{
		"parameters.keys": lessons([]int{1, 4, 16}, "advance_at", 0.8), "eval.every": 1000,
	}))
	if keys := r.Parameters["keys"]; !found(r) || !keys.Last || len(keys.History) != 3 || keys.Value != "16" {
		t.Fatalf("got %+v", r)
	}
	scored := evaluate(t, r.Run, nil)
	if *scored.MeanReturn != 1 || *scored.Groups["default"].MeanLength != 16 || meanReturn(t, direct.Run) != 0 {
		t.Errorf("with lessons it scores %+v, and without %v", scored, meanReturn(t, direct.Run))
	}
	var last struct{ Parameters map[string]float64 }
	for line := range bytes.Lines(read(t, r.Run, "metrics.jsonl")) {
		if err := json.Unmarshal(line, &last); err != nil {
			t.Fatal(err)
		}
	}
	if m := last.Parameters; m["keys/lesson"] != 3 || m["keys/value"] != 16 || m["keys/return"] < 0.8 {
		t.Errorf("the last metrics are %v", m)
	}
}

func TestAReturnThatFallsWithTheLessonIsNoFall(t *testing.T) {
	t.Parallel()
	for _, at := range []float64{0.5, 0.99} { // the second leaves no steps in which to play the last lesson
		r := trained(t, safeWorld, with(quickLessons, surefoot.Settings{
			"parameters.prize": lessons([]float64{100, 1}, "measure", "progress", "advance_at", at), "ppo.batch": 100,
			"ppo.minibatch": 100,
		}))
		if !found(r) || r.Shipped != nil || meanReturn(t, r.Run) != 1 {
			t.Errorf("with the change at %v: got %+v", at, r)
		}
	}
}

func TestARunThatEndsBeforeItsLastLessonSaysSo(t *testing.T) {
	t.Parallel()
	r := trained(t, safeWorld, with(quickLessons, surefoot.Settings{
		"steps": 4000, "eval.every": 4000, "parameters.prize": lessons([]int{1, 2, 7}, "advance_at", []float64{0.5, 3}),
	}))
	if !found(r, "lesson.unfinished") || !strings.Contains(r.Findings[0].Message, "lesson 2 of 3") ||
		!strings.Contains(r.Findings[0].Message, "moves on at 3") || r.Evaluations.MeanReturn != 7 {
		t.Fatalf("got %+v", r)
	}
	r, err := tryResuming(t, r.Run, surefoot.Settings{"steps": 6000, "parameters.prize.advance_at": 1.5})
	if history := r.Parameters["prize"].History; err != nil || !found(r) || len(history) != 3 || history[1].Steps > 4000 {
		t.Errorf("after the cure: got %v and %+v", err, r)
	}
}

func TestAFaultReplaysWithItsOwnParameters(t *testing.T) {
	t.Parallel()
	r, _ := attempt(t, safeWorld, with(quickLessons, surefoot.Settings{
		"guard.on_fault":  "stop",
		"parameters.flaw": lessons([]any{0, map[string]any{"uniform": []int{0, 1}}, 0}, "measure", "progress"),
	}))
	if !found(r, "env.error") || !strings.Contains(r.Findings[0].Message, "The episode's parameters: flaw=0.99") {
		t.Fatalf("got %+v", r.Findings)
	}
	again, _ := surefoot.Replay(t.Context(), filepath.Join(r.Run, r.Findings[0].Report), surefoot.ReplayOptions{})
	if !found(again, "env.error") || again.Findings[0].Headline() != r.Findings[0].Headline() {
		t.Errorf("the replay gave %+v; want %s", again.Findings, r.Findings[0].Headline())
	}
}

func TestAParameterThatIsMisspeltOrMistypedIsNamed(t *testing.T) {
	t.Parallel()
	settings := with(quickLessons, surefoot.Settings{"steps": 1000, "parameters.prise": 2})
	r := trained(t, safeWorld, settings)
	for _, r := range []surefoot.Result{r, evaluate(t, r.Run, nil)} {
		if !found(r, "parameter.unread") || !strings.Contains(r.Findings[0].Message, "nearest is parameters.prize") {
			t.Errorf("got %+v", r.Findings)
		}
	}
	r, err := tryResuming(t, r.Run, surefoot.Settings{"steps": 2000, "parameters.prise": "none"})
	if err != nil || !found(r) {
		t.Errorf("without it: got %v and %+v", err, r.Findings)
	}
	_, err = attempt(t, safeWorld, with(quickLessons, surefoot.Settings{"parameters.keys": 1.5}))
	if err == nil || !strings.Contains(err.Error(), "parameters.keys is 1.5, and the world needs a whole number") {
		t.Errorf("got %v", err)
	}
	byRed := lessons([]int{1, 2}, "advance_at", 1, "group", "red")
	_, err = attempt(t, safeWorld, surefoot.Settings{"parameters.keys": byRed})
	if _, refused := errors.AsType[*surefoot.Refusal](err); !refused {
		t.Errorf("an unknown group gives %v", err)
	}
}

// carousel never ends. Each of its riders stays for 1 step or for 99, and is then paid its fare, and born again.
type carousel struct {
	rng  *rand.Rand
	left [4]int
}

func (*carousel) Spec() env.Spec {
	spec := pair{}.Spec()
	spec.Endless = true
	return spec
}

func (c *carousel) Reset(seed uint64, f *env.Frame) error {
	c.rng = rand.New(rand.NewPCG(seed, 0))
	for range c.left {
		c.board(f, f.Join("rider", env.DefaultGroup))
	}
	return nil
}

func (c *carousel) board(f *env.Frame, slot int) {
	c.left[slot] = 1 + 98*c.rng.IntN(2)
	obs, _ := f.Ask(slot)
	obs[0] = c.rng.Float32()
}

func (c *carousel) Step(f *env.Frame) error {
	for slot := range c.left {
		if c.left[slot]--; c.left[slot] > 0 {
			obs, _ := f.Ask(slot)
			obs[0] = c.rng.Float32()
			continue
		}
		f.Reward(slot, f.Parameters().Float("fare", 0))
		f.End(slot, env.Terminated)
		c.board(f, slot)
	}
	return nil
}

var carouselWorld = register("carousel", func() env.Env { return &carousel{} })

func TestAnEndlessWorldGetsNewParameters(t *testing.T) {
	t.Parallel()
	settings := with(quickLessons, surefoot.Settings{"steps": 5000, "worlds": 1, "ppo.epochs": 1})
	r := trained(t, carouselWorld, with(settings, surefoot.Settings{
		"parameters.fare": lessons([]int{1, 2, 3}, "advance_at", []int{1, 2}, "min_episodes", 10),
	}))
	if !r.Parameters["fare"].Last || *r.MeanReturn < 2 {
		t.Errorf("with lessons: got %+v", r)
	}
	r = trained(t, carouselWorld, with(settings, surefoot.Settings{
		"steps": 12_000, "parameters.fare": map[string]any{"choice": []int{0, 1}},
	}))
	if *r.MeanReturn == 0 || *r.MeanReturn == 1 {
		t.Errorf("training had one fare, %v", *r.MeanReturn)
	}
	scored, err := surefoot.Evaluate(t.Context(), r.Run, surefoot.EvalOptions{Episodes: 1000})
	g := scored.Groups["default"]
	if err != nil || g.Episodes != 1000 || *g.StdReturn == 0 || math.Abs(*g.MeanLength-50) > 5 {
		t.Errorf("the evaluation gave %v, and %d lives of length %v, whose returns vary by %v",
			err, g.Episodes, *g.MeanLength, *g.StdReturn)
	}
}
