package api_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/envs/classic"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// sometimes is echo, with a strike on step 7 of a share of the episodes.
func sometimes(chance float64, strike func() float64) rules {
	return rules{start: anyState, step: func(p *puzzle, key int) (float64, env.Ending) {
		reward, end := echo(p, key)
		if p.age == 7 && p.Float64() < chance {
			reward = strike()
		}
		return reward, end
	}}
}

func panics() float64 { panic("lost the map") }

func replay(t *testing.T, r surefoot.Result, settings surefoot.Settings) (surefoot.Result, error) {
	t.Helper()
	report := filepath.Join(r.Run, r.Findings[0].Report)
	return surefoot.Replay(t.Context(), report, surefoot.ReplayOptions{Settings: settings})
}

// meetsAgain requires that the run's first finding replays, in its own world and on its own step.
func meetsAgain(t *testing.T, r surefoot.Result) {
	t.Helper()
	was := r.Findings[0]
	again, err := replay(t, r, nil)
	isFault := was.Severity == "fault"
	if again.Replay == nil || !again.Replay.Met || again.Replay.Differed != nil || (err != nil) != isFault {
		t.Fatalf("replaying %s gives %+v, %v", was.Code, again, err)
	}
	if now := again.Findings[0]; *now.World != *was.World || *now.Step != *was.Step {
		t.Errorf("it was\n%s\nand is now\n%s", was.Message, now.Message)
	}
}

func TestRareFaultsAreContainedAlikeOnAnyThreadsAndReplay(t *testing.T) {
	for code, strike := range map[string]func() float64{"reward.nonfinite": math.NaN, "env.error": panics} {
		world := sometimes(0.005, strike).register("rare")
		one := trained(t, world, surefoot.Settings{"steps": 40_000, "threads": 1})
		two := trained(t, world, surefoot.Settings{"steps": 40_000, "threads": 2})
		if !found(one, code) || one.Findings[0].Count < 11 || *one.MeanReturn < 9 {
			t.Fatalf("got %+v", one)
		}
		if string(read(t, one.Run, "policy.safetensors")) != string(read(t, two.Run, "policy.safetensors")) {
			t.Error("the threads changed the weights")
		}
		meetsAgain(t, one)

		sometimes(0, strike).register("rare")
		if mended, err := replay(t, one, nil); err != nil || mended.Replay.Met {
			t.Errorf("once it is mended, replaying gives %+v, %v", mended, err)
		}
	}
}

func TestManyFaultsStopTheRun(t *testing.T) {
	for words, c := range map[string]struct {
		chance float64
		worlds int
	}{"11 faults in": {0.05, 16}, "5 faults in a row": {1, 1}} {
		world := sometimes(c.chance, panics).register("often")
		r, err := attempt(t, world, surefoot.Settings{"worlds": c.worlds, "threads": 1})
		expect(t, err, "fault env.error")
		if !found(r, "env.error", "faults.many") {
			t.Fatalf("got %+v", r)
		}
		expect(t, &r.Findings[1], words)
	}
}

func TestAnEvaluationScoresTheSoundLivesAndFailsWithNone(t *testing.T) {
	run := trained(t, sometimes(0, panics).register("scored"), surefoot.Settings{"steps": 1}).Run
	sometimes(0.05, panics).register("scored")
	r := evaluate(t, run, nil)
	if g := r.Groups["default"]; len(r.Findings) != 1 || g.Episodes != 100-r.Findings[0].Count || *g.MeanLength != 10 {
		t.Errorf("got %+v", r)
	}
	sometimes(1, panics).register("scored")
	_, err := surefoot.Evaluate(t.Context(), run, surefoot.EvalOptions{Episodes: 3})
	expect(t, err, "fault env.error")
}

func sowForever(released <-chan struct{}) float64 {
	<-released
	return 0
}

func TestAHangInGoIsNamedAndTheRunIsSaved(t *testing.T) {
	world := sometimes(0.002, func() float64 { return sowForever(t.Context().Done()) }).register("hangs")
	r, err := attempt(t, world, surefoot.Settings{"guard.step_timeout": "1s", "threads": 1, "ppo.batch": 100})
	expect(t, err, "fault env.hang", "step 7: step has been stuck for 1s", "sowForever", "guard_test.go:", "the run stops")
	if len(policies(t, r.Run)) != 1 || r.Steps == 0 || r.Findings[0].Count != 1 {
		t.Errorf("got %+v", r)
	}
	meetsAgain(t, r)
}

func TestAnOpponentsFaultsAreContainedAndReplay(t *testing.T) {
	testutil.Heavy(t)
	for words, slip := range map[string]func(env.Turn){
		"opponent.error":   func(env.Turn) { panics() },
		"opponent.illegal": func(turn env.Turn) { turn.Action[0] = -1 },
		"env.hang":         func(env.Turn) { sowForever(t.Context().Done()) },
	} {
		surefoot.RegisterOpponent("careless", func(turn env.Turn) error {
			turn.Action[0] = float32(slices.Index(turn.Legal, true))
			if turn.Rand.IntN(2000) == 0 {
				slip(turn)
			}
			return nil
		})
		r, err := attempt(t, "bao", surefoot.Settings{
			"steps": 8000, "opponent": "careless", "guard.step_timeout": "1s", "threads": 1,
		})
		if (err != nil) != (words == "env.hang") || len(r.Findings) != 1 {
			t.Fatalf("got %+v, %v", r, err)
		}
		expect(t, &r.Findings[0], words, "the opponent careless")
		meetsAgain(t, r)
	}
}

func TestAWorldThatDoesNotRepeatItselfSaysSo(t *testing.T) {
	unseeded := rand.New(rand.NewPCG(1, 2))
	unseededWorld := func(chance float64) string {
		world := sometimes(chance, panics)
		world.start = func(p *puzzle) { p.Rand = unseeded }
		world.alter = func(p *puzzle, obs []float32, _ []bool) { obs[2] = p.Float32() }
		return world.register("unseeded")
	}
	r := trained(t, unseededWorld(0.002), surefoot.Settings{"steps": 20_000, "threads": 1})
	if !found(r, "env.unseeded", "env.error") {
		t.Fatalf("got %+v", r)
	}
	expect(t, &r.Findings[0], "Observation lamp[2] was")
	r.Findings = r.Findings[1:]
	unseededWorld(0) // or the replay might meet the fault by chance
	_, err := replay(t, r, nil)
	expect(t, err, "does not repeat itself", "first differed at step 0 of 7")
	if errors.As(err, new(*surefoot.Finding)) {
		t.Error("that is no fault")
	}
}

// spinning is a pendulum whose episode never ends, and that panics on one step.
type spinning struct {
	env.Env
	steps int
}

func (s *spinning) Step(f *env.Frame) error {
	s.steps++
	if s.steps == 150_000 {
		panics()
	}
	obs, _ := f.Ask(0)
	obs[0] = f.Action(0)[0] / 2
	return nil
}

func (s *spinning) Save() ([]byte, error) { return fmt.Append(nil, s.steps), nil }

func (s *spinning) Load(state []byte) error {
	_, err := fmt.Sscan(string(state), &s.steps)
	return err
}

func TestAnEpisodeOfAnyLengthReplaysFromASavedState(t *testing.T) {
	testutil.Heavy(t)
	world := register("spinning", func() env.Env {
		pendulum, _ := classic.Pendulum.New(classic.Pendulum.Options)
		return &spinning{Env: pendulum}
	})
	r, err := attempt(t, world, surefoot.Settings{
		"worlds": 1, "endless": true, "guard.on_fault": "stop", "net.hidden": 1, "ppo.epochs": 1,
	})
	expect(t, err, "step 150000: Step panicked")
	r.Findings = r.Findings[len(r.Findings)-1:]
	if size := len(read(t, r.Run, r.Findings[0].Report+"/episode.safetensors")); size > 1<<19 {
		t.Errorf("the report takes %d bytes", size)
	}
	meetsAgain(t, r)

	resumed, _ := tryResuming(t, r.Run, nil)
	resumed.Findings = slices.DeleteFunc(resumed.Findings, func(f surefoot.Finding) bool { return f.Severity != "fault" })
	if len(resumed.Findings) != 1 || resumed.Findings[0].Report != "faults/0002" {
		t.Fatalf("resuming gives %+v", resumed)
	}
	meetsAgain(t, resumed)
}

func TestAStoredReportStillReplays(t *testing.T) {
	sometimes(0.005, panics).register("rare")
	r, err := surefoot.Replay(t.Context(), filepath.Join("testdata", "v1-report"), surefoot.ReplayOptions{})
	expect(t, err, "step 7: Step panicked")
	if r.Replay.Differed != nil {
		t.Errorf("it differed at step %d", *r.Replay.Differed)
	}
}

func TestWarningsComeWhenTheyAreTrueAndOnlyThen(t *testing.T) {
	cycles := rules{step: func(p *puzzle, _ int) (float64, env.Ending) {
		p.state = p.age % 3
		return 0, env.Running
	}}
	wanders := rules{step: func(p *puzzle, key int) (float64, env.Ending) {
		reward, _ := echo(p, key)
		return reward, env.Running
	}}
	showing := func(value func(*puzzle) float32) rules {
		return rules{anyState, echo, func(p *puzzle, obs []float32, _ []bool) { obs[2] = value(p) }}
	}
	large := showing(func(p *puzzle) float32 { return 30_000 * p.Float32() })
	spikes := showing(func(p *puzzle) float32 { return p.Float32() + map[bool]float32{true: 1e9}[p.total == 503] })
	for name, c := range map[string]struct {
		rules
		settings surefoot.Settings
		want     string
	}{
		"a cycle": {
			cycles, nil, "episode.stalled: world 0, step 1103: the episode has had no reward for 1103 steps",
		},
		"a cycle that is cut":  {cycles, surefoot.Settings{"max_episode_steps": 1000}, ""},
		"a wait that is meant": {cycles, surefoot.Settings{"endless": true}, ""},
		"no end":               {wanders, surefoot.Settings{"steps": 11_000}, "episode.endless: world 0, step 10000"},
		"no end, in brief":     {wanders, nil, "episode.endless: world 0, step 3000"},
		"no end is meant":      {wanders, surefoot.Settings{"steps": 11_000, "endless": true}, ""},
		"large and raw": {
			large, surefoot.Settings{"normalize.observations": false},
			"obs.scale: world 0, step 0: observation lamp[2]",
		},
		"large and normalised": {large, nil, ""},
		"a spike":              {spikes, nil, "obs.outlier: world 0, step 3: observation lamp[2] is 1e+09"},
	} {
		settings := surefoot.Settings{"worlds": 1, "steps": 3000}
		for key, value := range c.settings {
			settings[key] = value
		}
		r := trained(t, c.register("warned"), settings)
		aboutTheWorld := regexp.MustCompile(`^(obs|episode|env)\.`).MatchString
		r.Findings = slices.DeleteFunc(r.Findings, func(f surefoot.Finding) bool { return !aboutTheWorld(f.Code) })
		if len(r.Findings) != min(len(c.want), 1) {
			t.Errorf("%s: the findings are %+v", name, r.Findings)
		} else if c.want != "" {
			expect(t, &r.Findings[0], "warning "+c.want)
			if r.Findings[0].Report != "" {
				meetsAgain(t, r)
			}
		}
	}
}

func TestCheckFindsEverythingAtOnce(t *testing.T) {
	world := rules{start: anyState, step: func(p *puzzle, _ int) (float64, env.Ending) {
		p.state = min(p.total/4000, 1)
		if p.total == 5000 {
			panics()
		}
		reward := 1 + map[int]float64{6000: math.NaN(), 7000: 1e12}[p.total]
		if p.age == 11 {
			return reward, env.Terminated
		}
		return reward, env.Running
	}, alter: func(_ *puzzle, obs []float32, _ []bool) { obs[2] = 5 }}
	r, err := surefoot.Check(t.Context(), configure(t, world.register("riddled"), surefoot.Settings{"worlds": 1}))
	want := []string{"env.error", "reward.nonfinite", "obs.constant", "reward.outlier", "env.unseeded"}
	expect(t, err, "fault env.error")
	if !slices.Equal(codes(r), want) || r.EnvStepsPerSecond <= 0 {
		t.Errorf("got %v, and %v steps a second; want %v", codes(r), r.EnvStepsPerSecond, want)
	}
}

func TestCheckFindsNothingInTheBuiltInWorlds(t *testing.T) {
	testutil.Heavy(t)
	for _, name := range []string{"cartpole", "acrobot", "mountaincar", "pendulum", "bao", "traffic", "flight"} {
		if r, err := surefoot.Check(t.Context(), configure(t, name, nil)); err != nil || len(r.Findings) > 0 {
			t.Errorf("%s: %v, %+v", name, err, r.Findings)
		}
	}
}

func TestEveryCodeHasItsEntryInTheManual(t *testing.T) {
	const leads = `finding\.(?:Warning|Fault),\s+|Fault\(\s*|warn\(|Hang = |code := |code, advice = `
	raised := regexp.MustCompile(`(?:` + leads + `)"([a-z]+\.[a-z_]+)"`)
	seen := map[string]bool{}
	folder := filepath.Join(testutil.Root(), "internal")
	err := filepath.WalkDir(folder, func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range raised.FindAllSubmatch(source, -1) {
			seen[string(match[1])] = true
		}
		return err
	})
	if err != nil || len(seen) < 30 {
		t.Fatalf("found %d codes: %v", len(seen), err)
	}
	for code := range seen {
		entry, err := surefoot.Explain(code)
		if err != nil || !strings.Contains(entry, "**Causes:**") || !strings.Contains(entry, "**Cure:**") {
			t.Errorf("%s has no whole entry: %v", code, err)
		}
	}
}
