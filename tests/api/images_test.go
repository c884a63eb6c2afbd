package api_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/testutil/beacon"
	"github.com/surefoot-rl/surefoot/policy"
)

func init() { surefoot.Register(beacon.Definition) }

// prepared uses every way of preparing an image, with every other kind of input beside it.
var prepared = surefoot.Settings{
	"image.stack": 3, "image.deflicker": true, "image.grey": true, "image.size": "5,6", "action_repeat": 3,
	"env.extras": true, "net.memory": 4, "net.set_heads": 1,
	"steps": 600, "worlds": 4, "ppo.batch": 200, "ppo.minibatch": 100, "ppo.epochs": 1, "threads": 1,
}

func readRecording(t *testing.T, file string) *recording.Recording {
	t.Helper()
	r, damage, err := recording.Parse(read(t, file))
	if err != nil || damage != nil {
		t.Fatal(damage, err)
	}
	return r
}

// follower requires each action to be the one that the Go package takes with a run's policy.
func follower(t *testing.T, run string, seen *atomic.Int64) func(int, []float32, []bool, []float32) error {
	shipped, err := policy.Load(run)
	must(t, err)
	actor, err := shipped.Actor("")
	must(t, err)
	must(t, actor.SetNoise(0, 0))
	return func(step int, obs []float32, legal []bool, action []float32) error {
		if step == 0 {
			actor.Forget()
		}
		seen.Add(1)
		if want, err := actor.Act(obs, legal); err != nil || !slices.Equal(action, want) {
			return fmt.Errorf("at step %d the action is %v, and the package's %v (%w)", step, action, want, err)
		}
		return nil
	}
}

func TestEvalARecordingAndACloneSeeAsThePolicyPackageDoes(t *testing.T) {
	t.Parallel()
	run := trained(t, "beacon", with(prepared, surefoot.Settings{"learning_rate": 0})).Run // so that every byte tells
	var seen atomic.Int64
	spied := register(t.Name(), func() env.Env {
		return &beacon.World{Agents: 1, Extras: true, Spy: follower(t, run, &seen)}
	})
	o := surefoot.EvalOptions{Episodes: 30, Greedy: true, Settings: surefoot.Settings{"environment": spied}}
	scored, err := surefoot.Evaluate(t.Context(), run, o)
	if err != nil || !found(scored) || seen.Swap(0) != 30*beacon.Steps || scored.Steps >= 30*beacon.Steps {
		t.Fatalf("eval gives %+v, %v", scored, err)
	}

	file, _ := record(t, "beacon", surefoot.Settings{"env.extras": true}, surefoot.RecordOptions{By: run, Episodes: 30})
	r, follow := readRecording(t, file), follower(t, run, &seen)
	for _, l := range r.Lives {
		must(t, l.EachObservation(r.Groups[0], func(step int, obs []float32) error {
			if bits := math.Float32bits(obs[0]); bits != 0x7f800001+uint32(step) {
				return fmt.Errorf("frame %d begins with %x", step, bits)
			}
			return follow(step, obs, l.Legal[3*step:][:3], l.Action[step:][:1])
		}))
	}
	if seen.Load() != 30*beacon.Steps {
		t.Errorf("the recording has %d observations", seen.Load())
	}

	// A clone that starts as the player and learns nothing agrees with it only if it is shown the same.
	clone := imitated(t, surefoot.Settings{
		"from": run, "learning_rate": 0, "imitate.epochs": 1, "imitate.held_out": 0.9, "threads": 1,
	}, file)
	if score := clone.Groups["default"].HeldOut; *score.Agreement != 1 || score.Steps >= 27*beacon.Steps {
		t.Errorf("it agrees on %v of %d steps", *score.Agreement, score.Steps)
	}
	fresh := imitated(t, surefoot.Settings{"imitate.epochs": 1, "threads": 1}, file)
	if got, want := policies(t, fresh.Run)[0].Design, policies(t, run)[0].Design; got.Repeat != want.Repeat ||
		!slices.Equal(got.Images, want.Images) {
		t.Errorf("a clone sees as %+v, and its player as %+v", got.Images, want.Images)
	}
}

func TestAScriptIsClonedFromItsFramesAndFineTuned(t *testing.T) {
	t.Parallel()
	script := func(turn env.Turn) error {
		turn.Action[0] = beacon.Answer(turn.Obs)
		return nil
	}
	file, _ := record(t, "beacon", nil, surefoot.RecordOptions{Player: script, Episodes: 20})
	record(t, "beacon", nil, surefoot.RecordOptions{Player: script, Episodes: 20, Out: file})
	clone := imitated(t, surefoot.Settings{
		"image.stack": 2, "action_repeat": 2, "imitate.epochs": 15, "ppo.minibatch": 32, "threads": 1,
	}, file)
	design := policies(t, clone.Run)[0].Design
	if clone.Steps != 15*36*beacon.Steps/2 || design.Activation != "relu" || len(design.Hidden) != 0 {
		t.Errorf("it took %d steps, with the design %+v", clone.Steps, design)
	}
	resumed(t, clone.Run, surefoot.Settings{"imitate.epochs": 16})
	tuned := trained(t, "beacon", surefoot.Settings{
		"from": clone.Run, "steps": 600, "ppo.batch": 200, "ppo.warm_up": 1, "threads": 1,
	})
	for _, run := range []string{clone.Run, tuned.Run} {
		if got := meanReturn(t, run); got < beacon.Steps-0.5 {
			t.Errorf("%s scores %v", filepath.Base(run), got)
		}
	}
}

func TestAPolicyFileOrAConfigGivesARunItsImageSettings(t *testing.T) {
	t.Parallel()
	for _, settings := range []surefoot.Settings{prepared, {"steps": 100}, {"steps": 100, "net.encoder": "none"}} {
		run := trained(t, "beacon", settings).Run
		if again := trained(t, filepath.Join(run, rundir.ConfigFile), nil); !samePolicyFile(t, run, again.Run) {
			t.Errorf("the config.toml of %v does not repeat its run", settings)
		}
		file := filepath.Join(t.TempDir(), model.FileName)
		must(t, os.WriteFile(file, read(t, run, model.FileName), 0o666))
		for _, from := range []string{run, file} {
			next := trained(t, "beacon", surefoot.Settings{
				"from": from, "steps": 50, "learning_rate": 0, "env.extras": settings["env.extras"] != nil,
			})
			got, want := policies(t, next.Run)[0], policies(t, run)[0]
			if got.Design.Repeat != want.Design.Repeat || !slices.Equal(got.Params.Data, want.Params.Data) {
				t.Errorf("a run from %s, with %v, starts otherwise", filepath.Base(from), settings)
			}
		}
	}
}

func TestARunFromBeforeConvolutionsKeepsItsGridFlat(t *testing.T) {
	t.Parallel()
	world := register(t.Name(), func() env.Env { return grid{} })
	run := trained(t, world, surefoot.Settings{"steps": 100, "net.encoder": "none"}).Run
	edit(t, filepath.Join(run, rundir.ConfigFile), "encoder = 'none'\n", "")
	file := filepath.Join(t.TempDir(), model.FileName)
	must(t, os.WriteFile(file, read(t, run, model.FileName), 0o666))
	for _, r := range []surefoot.Result{
		trained(t, filepath.Join(run, rundir.ConfigFile), nil),
		trained(t, world, surefoot.Settings{"steps": 100, "from": run}),
		trained(t, world, surefoot.Settings{"steps": 100, "from": file}),
		trained(t, world, surefoot.Settings{"steps": 100, "groups.default.from": run}),
		resumed(t, run, surefoot.Settings{"steps": 200}),
	} {
		if images := policies(t, r.Run)[0].Design.Images; images != nil {
			t.Errorf("%s reads the images %+v", r.Run, images)
		}
	}
	if fresh := trained(t, world, surefoot.Settings{"steps": 100}); policies(t, fresh.Run)[0].Design.Images == nil {
		t.Error("a new run does not read the grid as an image")
	}
}

// grid shows an empty board for one step.
type grid struct{}

func (grid) Spec() env.Spec {
	g := env.Group{
		Name: "default", Observation: []env.Field{env.Categories("board", 2, 5, 5)},
		Action: []env.Head{env.Discrete("key", 2)},
	}
	return env.Spec{Groups: []env.Group{g}, Alone: true}
}

func (grid) Reset(_ uint64, f *env.Frame) error {
	f.Ask(f.Join("", "default"))
	return nil
}

func (grid) Step(f *env.Frame) error {
	f.Over(env.Terminated)
	return nil
}

func TestImagesWithOpponentsEvaluationsAndLateGroups(t *testing.T) {
	t.Parallel()
	duel := with(prepared, surefoot.Settings{"env.agents": 2, "eval.every": 300, "eval.episodes": 5, "eval.keep": "last"})
	first := trained(t, "beacon", with(duel, surefoot.Settings{"opponent": "random"}))
	// The two sides prepare the same frames in different ways.
	duel["image.stack"], duel["action_repeat"] = 1, 1
	second := trained(t, "beacon", with(duel, surefoot.Settings{"opponent": first.Run}))
	for _, r := range []surefoot.Result{first, second} {
		scored, err := surefoot.Evaluate(t.Context(), r.Run, surefoot.EvalOptions{Episodes: 5, Greedy: true})
		if err != nil || *scored.MeanReturn != r.Evaluations.MeanReturn {
			t.Errorf("eval gives %+v and %v, and training %+v", scored, err, r.Evaluations)
		}
	}
	late := trained(t, "beacon", with(prepared, surefoot.Settings{
		"env.late": true, "env.extras": false, "eval.every": 200,
	}))
	all := policies(t, late.Run)
	if len(all) != 2 || all[1].Design.Name != beacon.LateGroup || len(all[1].Design.Hidden) == 0 || !found(late) {
		t.Errorf("it has %d policies, the last of them %+v, and finds %v", len(all), all[len(all)-1].Design, codes(late))
	}
}

func TestAFaultAmongRepeatedActionsReplays(t *testing.T) {
	t.Parallel()
	faulty := with(prepared, surefoot.Settings{"env.nan": true, "guard.on_fault": "stop"})
	r, err := attempt(t, "beacon", faulty)
	expect(t, err, "reward.nonfinite")
	meetsAgain(t, r)

	// After a resume, a report begins from a saved state, in the middle of its lives.
	healthy := register(t.Name(), func() env.Env { return &beacon.World{Agents: 1} })
	settings := with(prepared, surefoot.Settings{"steps": 64, "worlds": 32, "guard.on_fault": "stop"})
	delete(settings, "env.extras")
	run := trained(t, healthy, settings).Run
	register(t.Name(), func() env.Env { return &beacon.World{Agents: 1, NaN: true} })
	r, err = tryResuming(t, run, surefoot.Settings{"steps": 1000})
	expect(t, err, "reward.nonfinite")
	meetsAgain(t, r)
	if report, err := rundir.ReadReport(filepath.Join(run, r.Findings[0].Report)); err != nil || report.Log.First == 0 {
		t.Errorf("the report does not begin from a saved state: %v", err)
	}
}

func TestImageSettingsThatCannotServeAreRefusedOrNoted(t *testing.T) {
	t.Parallel()
	isRefused(t, "beacon", surefoot.Settings{"image.size": "4096,4096"}, "a smaller image.size")
	r := trained(t, "cartpole", surefoot.Settings{"steps": 100, "net.encoder": "nature", "image.stack": 4})
	if !found(r, "image.unused") || r.Findings[0].Count != 1 ||
		!strings.Contains(r.Findings[0].Message, "net.encoder, image.stack") {
		t.Errorf("it finds %+v", r.Findings)
	}
}
