package api_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func record(
	t *testing.T, world string, settings surefoot.Settings, o surefoot.RecordOptions,
) (string, surefoot.Result) {
	t.Helper()
	if o.Out == "" {
		o.Out = filepath.Join(t.TempDir(), "play.sfrec")
	}
	r, err := surefoot.Record(t.Context(), configure(t, world, settings), o)
	if err != nil {
		t.Fatal(err)
	}
	return o.Out, r
}

func tryImitating(t *testing.T, settings surefoot.Settings, recordings ...string) (surefoot.Result, error) {
	return surefoot.Imitate(t.Context(), recordings, settings, surefoot.Options{Out: filepath.Join(t.TempDir(), "clone")})
}

func imitated(t *testing.T, settings surefoot.Settings, recordings ...string) surefoot.Result {
	t.Helper()
	r, err := tryImitating(t, settings, recordings...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAClonedPilotFliesAndPPOKeepsItsSkill(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	few := surefoot.Settings{"env.agents": 40, "threads": 1}
	file, pilot := record(t, "flight", few, surefoot.RecordOptions{By: "pilot", Episodes: 40})
	if *pilot.Recorded != (surefoot.Recorded{Episodes: 40, Steps: 40_000}) {
		t.Errorf("it recorded %+v", *pilot.Recorded)
	}
	clone := imitated(t, surefoot.Settings{
		"imitate.epochs": 12, "learning_rate": 3e-3, "ppo.minibatch": 200, "threads": 1,
	}, file)
	if score := clone.Groups["default"].HeldOut; score.Steps != 4000 || *score.Error > 0.25 || score.Agreement != nil {
		t.Errorf("its score is %+v, with an error of %v", score, *score.Error)
	}
	few["from"], few["ppo.warm_up"], few["ppo.batch"] = clone.Run, 3, 4000
	few["steps"] = 12_000
	warmed := trained(t, "flight", few)
	few["steps"] = 60_000
	if !slices.Equal(policies(t, warmed.Run)[0].Params.Data, policies(t, clone.Run)[0].Params.Data) {
		t.Error("the policy changed while the critic warmed up")
	}
	for _, run := range []string{clone.Run, trained(t, "flight", few).Run} {
		if got := meanReturn(t, run); got < 0.85**pilot.MeanReturn {
			t.Errorf("%s reaches %v goals, and the pilot %v", filepath.Base(run), got, *pilot.MeanReturn)
		}
	}
}

// desk wants one of each kind of action: the lamp that was lit at first, unless the mask forbids it.
type desk struct{ puzzle }

func (*desk) Spaces() ([]env.Field, []env.Head) {
	fields := []env.Field{env.Floats("lamp", 3), env.Floats("locked")}
	return fields, []env.Head{env.Continuous("slider", 10, 30), env.Discrete("key", 3), env.Binary("button")}
}

func (d *desk) Observe(obs []float32, legal []bool) {
	if d.age == 0 {
		obs[d.state] = 1
	}
	if d.age == 2 {
		obs[3], legal[0], legal[1] = 1, false, false
	}
}

func (d *desk) right() []float32 {
	key := d.state
	if d.age == 2 {
		key = 2
	}
	return []float32{12 + 8*float32(d.state), float32(key), float32(d.state % 2)}
}

func (d *desk) Step(action []float32) (reward float64, end env.Ending, _ error) {
	if want := d.right(); slices.Equal(action[1:], want[1:]) && max(action[0]-want[0], want[0]-action[0]) < 2 {
		reward = 1
	}
	d.age++
	if d.age == 5 {
		end = env.Terminated
	}
	return reward, end, nil
}

func recordDesk(t *testing.T) string {
	one := &desk{puzzle{rules: rules{start: anyState}}}
	world := register(t.Name(), func() env.Env { return env.OneAgent(one) })
	player := func(turn env.Turn) error {
		copy(turn.Action, one.right())
		return nil
	}
	file, _ := record(t, world, surefoot.Settings{"worlds": 1}, surefoot.RecordOptions{Episodes: 200, Player: player})
	register(t.Name(), func() env.Env { return env.OneAgent(&desk{puzzle{rules: rules{start: anyState}}}) })
	return file
}

func TestEveryKindOfHeadIsClonedWithMemory(t *testing.T) {
	t.Parallel()
	file := recordDesk(t)
	for memory, want := range map[int]bool{0: false, 12: true} {
		clone := imitated(t, surefoot.Settings{
			"net.memory": memory, "net.hidden": 16, "imitate.epochs": 60,
			"ppo.minibatch": 100, "learning_rate": 1e-2, "threads": 1,
		}, file)
		score, got := clone.Groups["default"].HeldOut, meanReturn(t, clone.Run)
		if (*score.Agreement == 1) != want || (*score.Error < 0.05) != want || (got == 5) != want {
			t.Errorf("with a memory of %d it agrees on %v, errs by %v, and scores %v",
				memory, *score.Agreement, *score.Error, got)
		}
	}
}

// impatient ends after it has been asked so many times, however fast the machine is.
type impatient struct {
	context.Context
	asked atomic.Int32
}

func (c *impatient) Err() error {
	if c.asked.Add(1) > 20 {
		return context.Canceled
	}
	return nil
}

func TestAnInterruptedImitationResumesToTheSameWeights(t *testing.T) {
	t.Parallel()
	file := recordDesk(t)
	settings := surefoot.Settings{"net.memory": 4, "net.hidden": 8, "imitate.epochs": 150, "threads": 1}
	unbroken, run := imitated(t, settings, file), filepath.Join(t.TempDir(), "run")
	r, err := surefoot.Imitate(&impatient{Context: t.Context()}, []string{file}, settings, surefoot.Options{Out: run})
	if !errors.Is(err, context.Canceled) || r.Steps == 0 || r.Steps >= unbroken.Steps || os.Remove(file) != nil {
		t.Fatalf("got %+v, %v", r, err)
	}
	for range 2 {
		r, err = tryResuming(t, run, surefoot.Settings{"threads": 2})
		if err != nil || r.Steps != unbroken.Steps || !samePolicyFile(t, run, unbroken.Run) {
			t.Errorf("it differs from an unbroken run: %+v, %v", r, err)
		}
	}
	_, err = tryResuming(t, run, surefoot.Settings{"steps": 5})
	expect(t, err, "To go on with PPO", "--from")
}

func TestARecordingGrowsAndSurvivesACrash(t *testing.T) {
	t.Parallel()
	run := trained(t, "traffic", surefoot.Settings{"steps": 100, "groups.odd.agents": "*[13579]", "agent_ids": 3}).Run
	short := surefoot.Settings{"env.seconds": 20}
	file, first := record(t, "traffic", short, surefoot.RecordOptions{By: run, Episodes: 2})
	whole := read(t, file)
	_, second := record(t, "traffic", short, surefoot.RecordOptions{By: run, Episodes: 2, Out: file})
	if !bytes.HasPrefix(read(t, file), whole) || *first.MeanReturn == *second.MeanReturn {
		t.Error("adding to it changed what it had, or repeated that")
	}
	all := surefoot.Settings{"imitate.epochs": 1, "imitate.held_out": 0}
	both := first.Recorded.Steps + second.Recorded.Steps
	if r := imitated(t, all, file); r.Steps != both || len(r.Groups) != 2 || evaluate(t, r.Run, nil).MeanReturn == nil {
		t.Errorf("of %+v and %+v, it learned %+v", first.Recorded, second.Recorded, r)
	}

	if err := os.Truncate(file, int64(len(whole)+30)); err != nil {
		t.Fatal(err)
	}
	if r := imitated(t, all, file); r.Steps != first.Recorded.Steps || !found(r, "recording.damaged") {
		t.Errorf("torn, it gives %+v", r)
	}
	record(t, "traffic", short, surefoot.RecordOptions{By: run, Episodes: 2, Out: file})
	if r := imitated(t, all, file); r.Steps != first.Recorded.Steps+second.Recorded.Steps || len(r.Findings) > 0 {
		t.Errorf("mended, it gives %+v", r)
	}
}

func TestWhatCannotBeRecordedOrImitatedIsRefused(t *testing.T) {
	t.Parallel()
	pole, _ := record(t, "cartpole", nil, surefoot.RecordOptions{By: "random", Episodes: 20})
	car, _ := record(t, "mountaincar", nil, surefoot.RecordOptions{By: "random", Episodes: 1})
	save := func(text string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	sound := string(read(t, pole))
	damaged := save(sound[:len(sound)-2000] + "?" + sound[len(sound)-1999:])
	for words, c := range map[string]struct {
		world string
		o     surefoot.RecordOptions
	}{
		"obs was floats of shape [4], and is now floats of shape [2]": {
			"mountaincar", surefoot.RecordOptions{By: "random", Out: pole},
		},
		"it is not a recording":   {"cartpole", surefoot.RecordOptions{By: "random", Out: save("my notes")}},
		"it is damaged after":     {"cartpole", surefoot.RecordOptions{By: "random", Out: damaged}},
		"pilot, random, me, game": {"flight", surefoot.RecordOptions{By: "pilote", Out: pole}},
		"only a game on exec: o":  {"cartpole", surefoot.RecordOptions{By: "game", Out: pole}},
	} {
		before := read(t, c.o.Out)
		_, err := surefoot.Record(t.Context(), configure(t, c.world, nil), c.o)
		expect(t, err, words)
		if !errors.As(err, new(*surefoot.Refusal)) || !bytes.Equal(read(t, c.o.Out), before) {
			t.Errorf("%s: it was no refusal, or the file changed", words)
		}
	}
	inCar := surefoot.Settings{"environment": "mountaincar"}
	for words, c := range map[string]struct {
		settings surefoot.Settings
		files    []string
	}{
		"action was discrete from 0 to 1, and is now discrete from 0 to 2": {
			nil, []string{pole, car},
		},
		"other spaces than mountaincar has": {inCar, []string{pole}},
		"not one for dqn":                   {surefoot.Settings{"algo": "dqn"}, []string{pole}},
		"format version 2":                  {nil, []string{save(strings.Replace(sound, "\x01", "\x02", 1))}},
		"need their game":                   {nil, []string{save("[]")}},
		"no whole life":                     {inCar, []string{save("[]")}},
		"step 0: it took action=7":          {inCar, []string{save("[[[[0,0],[0,0]],[[7]]]]")}},
		"episode 1, step 0 has 3 values in its observation": {
			inCar, []string{save("[[[[0,0,0],[0,0,0]],[[1]]]]")},
		},
	} {
		r, err := tryImitating(t, c.settings, c.files...)
		expect(t, err, words)
		if !errors.As(err, new(*surefoot.Refusal)) || r.Run != "" {
			t.Errorf("%s: it was no refusal", words)
		}
	}
	demonstrations := save("\ufeff[[[[-1,0],[0.5,0],[0,0]],\r\n[[0],[2.0]]]]")
	r := imitated(t, surefoot.Settings{"environment": "mountaincar", "imitate.epochs": 3}, demonstrations)
	if r.Steps != 6 {
		t.Errorf("Godot's demonstrations give %+v", r)
	}
}

// The recording in testdata has format version 1, and must open in every later release.
func TestAStoredRecordingStillOpens(t *testing.T) {
	t.Parallel()
	r := imitated(t, surefoot.Settings{"imitate.epochs": 1, "imitate.held_out": 0}, filepath.Join("testdata", "v1.sfrec"))
	if r.Steps != 5 || len(r.Findings) > 0 || evaluate(t, r.Run, nil).Groups["default"].Games == nil {
		t.Errorf("got %+v", r)
	}
}
