package unityyaml_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/config/unityyaml"
	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func translate(t *testing.T, text string, overrides config.Settings) config.Translation {
	t.Helper()
	translation, err := unityyaml.Parse("config.yaml", []byte(text), overrides)
	if err != nil || translation.Problems != nil {
		t.Fatal(err, translation.Problems)
	}
	return translation
}

func configOf(t *testing.T, translation config.Translation) config.Config {
	t.Helper()
	c := config.Defaults(translation.Settings.Word("algo", ""))
	if problems := append(c.Apply(translation.Settings), c.Check()...); problems != nil {
		t.Fatal(problems)
	}
	return c
}

// has requires settings, each written as KEY=VALUE. One with no value must be absent.
func has(t *testing.T, translation config.Translation, pairs string) {
	t.Helper()
	for pair := range strings.FieldsSeq(pairs) {
		key, want, _ := strings.Cut(pair, "=")
		got := ""
		if value, given := translation.Settings[key]; given {
			got = strings.ReplaceAll(fmt.Sprint(value), " ", ",")
		}
		if got != want {
			t.Errorf("%s is %q; want %q", key, got, want)
		}
	}
}

func notedKeys(translation config.Translation) (keys []string) {
	for _, note := range translation.Notes {
		keys = append(keys, note.Keys...)
	}
	slices.Sort(keys)
	return keys
}

func notes(t *testing.T, translation config.Translation, keys string) {
	t.Helper()
	if got := strings.Join(notedKeys(translation), " "); got != keys {
		t.Errorf("there are notes on\n%s\nand not on\n%s", got, keys)
	}
}

func behaviour(name string, continuous int, branches ...int) env.Group {
	sensors := []mlagents.Sensor{{Name: "vector", Shape: []int{3}}}
	return mlagents.Group(name, sensors, mlagents.ActionSpec{Continuous: continuous, Branches: branches})
}

func TestEveryKeyIsHonouredOrNoted(t *testing.T) {
	got := translate(t, everyKey, nil)
	configOf(t, got)
	has(t, got, `algo=ppo ppo.minibatch=96 ppo.batch=1920 learning_rate=0.0002 ppo.entropy=0.01 ppo.clip=0.15
		ppo.lambda=0.92 ppo.epochs=5 schedule=constant normalize.observations=false net.hidden=[48,48,48] net.encoder=impala
		ppo.window=24 net.memory=20 gamma=0.97 explore=on opponent=self self_play.pool=6 self_play.latest=0.9
		self_play.random=0 steps=5000000 checkpoint.keep=7 overlap=true from= environment=unity:Builds/Rover
		unity.args=[--track,7] unity.base_port=6100 worlds=3 unity.areas=9 guard.step_timeout=90 guard.start_timeout=90
		seed=12 unity.width=320 unity.height=200 unity.quality_level=1 unity.time_scale=12.5 unity.target_frame_rate=30
		unity.capture_frame_rate=0 unity.headless=true unity.watch_first=true device=auto`)
	notes(t, got, "behavioral_cloning beta_schedule checkpoint_interval curiosity debug deterministic device "+
		"epsilon_schedule even_checkpoints force gail goal_conditioning_type initial_elo max_lifetime_restarts memory "+
		"restarts_rate_limit_n restarts_rate_limit_period_s save_steps shared_critic strength summary_freq swap_steps "+
		"team_change threaded time_horizon window")
	demos := fmt.Sprint(got.Demonstrations)
	if got.Out != filepath.Join("out", "first") || demos != "map[Rover:[demos/driven.demo]]" {
		t.Errorf("the run goes in %s, and imitates %s", got.Out, demos)
	}
}

func TestKeysThatAreLeftOutHaveTheDefaultsOfMLAgents(t *testing.T) {
	for _, text := range []string{"behaviors:\n  Rover:\n", "default_settings: {}\n---\n"} {
		has(t, translate(t, text, nil), `environment=unity: algo=ppo steps=500000 ppo.minibatch=1024 ppo.batch=10240
			ppo.epochs=3 learning_rate=0.0003 ppo.entropy=0.005 ppo.clip=0.2 ppo.lambda=0.95 schedule=linear gamma=0.99
			net.hidden=[128,128] normalize.observations= net.memory= opponent= seed= worlds=`)
	}
	has(t, translate(t, "behaviors: {Arm: {trainer_type: sac}}", nil), `algo=sac sac.batch=128 sac.buffer=50000
		sac.burn_in=0 sac.tau=0.005 sac.learn_every=1 learning_rate=0.0003 schedule=constant ppo.batch=`)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	windows := strings.ReplaceAll(everyKey, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, text := range []string{"\ufeff" + windows, utf16, "---\n" + strings.Replace(everyKey, "5e6", `"5000000"`, 1)} {
		path := filepath.Join(t.TempDir(), "config.YML")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		got, err := unityyaml.Load(path, nil)
		if difference := cmp.Diff(translate(t, everyKey, nil).Settings, got.Settings); err != nil || difference != "" {
			t.Error(err, difference)
		}
	}
}

func TestSACGivesWayWhereItCannotTrain(t *testing.T) {
	got := translate(t, softActorCritic, nil)
	has(t, got, `algo=sac sac.batch=200 sac.buffer=70000 sac.burn_in=500 sac.tau=0.01 sac.learn_every=8
		learning_rate=0.001 schedule=linear gamma=0.9 explore=on`)
	const own = "init_entcoef reward_signal_steps_per_update rnd save_replay_buffer steps_per_update"
	notes(t, got.For([]env.Group{behaviour("Arm", 2)}), own)

	discrete := got.For([]env.Group{behaviour("Arm", 0, 3, 2)})
	has(t, discrete, `algo=dqn dqn.batch=200 dqn.buffer=70000 dqn.burn_in=500 dqn.tau=0.01 dqn.learn_every=8
		dqn.sync_every=8`)
	notes(t, discrete, own+" trainer_type")
	has(t, got.For([]env.Group{behaviour("Arm", 1, 3)}), "algo=ppo learning_rate=0.001")
	remembering := translate(t, softActorCritic+"    network_settings: {memory: {}}\n", nil)
	has(t, remembering, "algo=ppo net.memory=64")
	configOf(t, remembering)
}

func TestEachBehaviourHasItsOwnSettings(t *testing.T) {
	got := translate(t, twoBehaviours, nil)
	c := configOf(t, got)
	describe := func(name string) string {
		own := c.ForGroup(name)
		return fmt.Sprintln(own.LearningRate, own.PPO.Minibatch, own.Net.Hidden, own.Net.Memory, own.SourceOf(name))
	}
	const want = "0.002 64 [32 32] 8 \n0.0003 64 [32] 0 runs/earlier\n0.0003 64 [32 32] 8 \n"
	if all := describe("Hunter") + describe("Prey") + describe("Unlisted"); all != want {
		t.Errorf("got\n%swant\n%s", all, want)
	}
	has(t, got, "steps=60000 ppo.batch=4000 critic.team=on team_spirit=1")
	notes(t, got, "buffer_size max_steps memory trainer_type")

	alone := got.For([]env.Group{behaviour("Prey", 4)})
	has(t, alone, "steps=10000 ppo.batch=1000 groups.Prey.ppo.entropy=0.00125")
	notes(t, alone, "behaviors memory trainer_type")
}

func TestWhatARunHasOneOfIsSaidToBeShared(t *testing.T) {
	got := translate(t, "behaviors:\n  A: {}\n  B: {self_play: {window: 3}, init_path: b}", nil)
	has(t, got, "opponent=self self_play.pool=3 from= groups.B.from=b")
	if !slices.Contains(notedKeys(got), "behaviors") {
		t.Errorf("nothing says that A plays itself too: %v", got.Notes)
	}
}

func TestTheGamesBehavioursMustBeInTheFile(t *testing.T) {
	got := translate(t, everyKey, nil)
	problems := got.For([]env.Group{behaviour("rover", 1)}).Problems
	if !strings.Contains(fmt.Sprint(problems), "nearest is Rover") {
		t.Errorf("got %q", problems)
	}
	other := behaviour(env.DefaultGroup, 1)
	other.Protocol = ""
	if problems := got.For([]env.Group{other}).Problems; problems != nil {
		t.Errorf("a world that is not Unity's was refused: %q", problems)
	}
}

func TestOverridesWinOverEveryBehaviour(t *testing.T) {
	overrides := config.Settings{"learning_rate": 0.1, "steps": 7, "net.memory": 0, "ppo.entropy": 0, "from": "x"}
	got := translate(t, twoBehaviours, overrides).For([]env.Group{behaviour("Hunter", 3), behaviour("Prey", 2)})
	has(t, got, "learning_rate= groups.Hunter.learning_rate= steps= groups.Hunter.ppo.entropy= groups.Prey.from=")
	notes(t, got, "buffer_size trainer_type")
	translate(t, "env_settings: {num_envs: 0}", config.Settings{"worlds": 2})
}

func TestRetranslatingLeavesWhatCodeHasChanged(t *testing.T) {
	got := translate(t, twoBehaviours, nil)
	c := configOf(t, got)
	c.NoteTranslation(got)
	c.Steps = 123
	problems := c.Retranslate([]env.Group{behaviour("Hunter", 5)})
	entropy := c.ForGroup("Hunter").PPO.Entropy
	if problems != nil || c.Steps != 123 || c.PPO.Batch != 3000 || entropy != 0.001 {
		t.Errorf("got %q, %d steps, a batch of %d and an entropy of %v", problems, c.Steps, c.PPO.Batch, entropy)
	}
}

func TestCurriculaAndSamplers(t *testing.T) {
	got := translate(t, curriculumFile, nil)
	c := configOf(t, got)
	uniform := func(ranges ...curriculum.Range) curriculum.Sampler {
		return curriculum.Sampler{Kind: curriculum.Uniform, Ranges: ranges}
	}
	type samplers = []curriculum.Sampler
	constant := curriculum.Constant
	want := curriculum.Plan{
		{Name: "drag", Lessons: samplers{constant(0.25)}},
		{
			Name: "gap", Names: []string{"Narrow", "Varied", "Fixed", "Wide"},
			Lessons: samplers{constant(1.5), uniform(curriculum.Range{2, 4}), constant(5), constant(6)},
			Gates: []curriculum.Gate{
				{At: 0.8, Lives: 30, Group: "Jumper", Smoothing: 0.25},
				{At: 0.4, ByProgress: true, Group: "Judge"},
				{At: -1, Group: "Jumper"},
			},
		},
		{Name: "gravity", Lessons: samplers{{Kind: curriculum.Gaussian, Mean: 9.8, Deviation: 0.5}}},
		{Name: "mass", Lessons: samplers{uniform(curriculum.Range{1, 2}, curriculum.Range{7, 9})}},
		{Name: "players", Lessons: samplers{constant(4)}},
	}
	if difference := cmp.Diff(want, c.Plan()); difference != "" {
		t.Error(difference)
	}
	notes(t, got, "beta_schedule buffer_size epsilon_schedule max_steps measure require_reset seed")
}

func TestAllProblemsAreReportedAtOnceWithTheirLines(t *testing.T) {
	const text = `default_settings:
  max_step: 5
behaviors:
  A:
    hyperparameters:
      batch_size: 0
      beta: lots
      tau: 0.1
      num_epoch: 2.5
    network_settings: big
    reward_signals: {gail: {}, surprise: {}}
    threaded: maybe
    threaded: true
    init_path: results/A/checkpoint.pt
  B: {trainer_type: sac}
  C.D: {trainer_type: dqn, network_settings: {memory: {memory_size: 7}, num_layers: 1}}
environment_parameters:
  wind: {sampler_type: uniform, sampler_parameters: {min_value: 2, max_value: 1}}
  gap:
    curriculum:
      - {name: First, value: 1}
      - {name: Last, value: {sampler_type: beta, sampler_parameters: {a: 1}}}
checkpoint_settings: {resume: true, inference: true, run_id: ball}
OldBrain: {trainer: ppo}
engine: {}
`
	got, err := unityyaml.Parse("config.yaml", []byte(text), nil)
	want := []string{
		"default_settings.max_step, on line 2: .* the nearest is max_steps",
		"behaviors.A.hyperparameters.batch_size, on line 6: .* at least 1",
		"beta, on line 7: it must be a number", "tau, on line 8: .* no such key", "num_epoch, on line 9: .* whole number",
		"network_settings, on line 10: it must have keys", "gail, on line 11: it needs demo_path", "surprise, on line 11",
		"threaded, on line 12: .* true or false", "threaded, on line 13: it is also on line 12",
		"init_path, on line 14: .* from mlagents-learn", "B, on line 15: .* one algorithm", "C.D, on line 16: .* no dot",
		"memory_size, on line 16: .* even", "trainer_type, on line 16: .* ppo, sac, poca", "wind, on line 18: .* low end",
		`curriculum\[0], on line 21: it needs completion_criteria`, "sampler_type, on line 22",
		"inference, on line 23: .* surefoot eval results.ball", "resume, on line 23: .* surefoot resume results.ball",
		"OldBrain, on line 24: .*upgrade_config", "engine, on line 25: .* nearest is engine_settings",
	}
	fits := func(problem, pattern string) bool { return regexp.MustCompile(pattern).MatchString(problem) }
	if err != nil || !slices.EqualFunc(got.Problems, want, fits) {
		t.Errorf("got %v and\n%s", err, strings.Join(got.Problems, "\n"))
	}
}

func TestAFileThatCannotBeReadIsRefused(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for text, want := range map[string]string{
		bomb:                                 "more than 50000 values",
		"a: &a {b: *a}":                      "nested more than 32 deep",
		"a: &a {<<: *a}":                     "nested more than 32 deep",
		"a: " + strings.Repeat("[", 500_000): "not valid YAML",
		"a: " + strings.Repeat("x", 5000):    "more than 4096 bytes",
		"behaviors:\n\tA: {}":                "line 2",
		"debug: true\n---\ndebug: false":     "second document",
		"- behaviors":                        "not a file of ML-Agents' settings",
		"{[a]: b}":                           "not a name",
		"# nothing\n":                        "has no settings",
		"<<: 3":                              "merges something",
	} {
		if _, err := unityyaml.Parse("config.yaml", []byte(text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v; want %q", text, err, want)
		}
	}
}

func TestFlagsHaveEquivalents(t *testing.T) {
	args := strings.Fields("train c.yaml --run-id=ball --seed 3 --num-envs 4 --no-graphics --env x --env-args --width 9")
	got := unityyaml.FlagAdvice(args, func(flag string) bool { return flag == "env" })
	want := []string{
		"--run-id: --out results/ball", "--num-envs: --set worlds=4", "--no-graphics: --set unity.headless=true",
		"--env-args: --set unity.args=FIRST,SECOND",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTheManualHasEveryKeyAndFlag(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testutil.Root(), "docs", "unity-settings.md"))
	if err != nil {
		t.Fatal(err)
	}
	keys := regexp.MustCompile(`\b([a-z_]+):`)
	for _, key := range keys.FindAllStringSubmatch(strings.ReplaceAll(everyKey+softActorCritic, "cuda:", ""), -1) {
		if !bytes.Contains(page, []byte("`"+key[1]+"`")) {
			t.Errorf("it lacks the key %s", key[1])
		}
	}
	for _, flag := range regexp.MustCompile("(?m)^\\| (`--.*?) \\|").FindAllSubmatch(page, -1) {
		for _, name := range regexp.MustCompile(`--[a-z-]+`).FindAllString(string(flag[1]), -1) {
			if name != "--seed" && unityyaml.FlagAdvice([]string{name}, func(string) bool { return false }) == nil {
				t.Errorf("there is no advice for %s", name)
			}
		}
	}
}

// FuzzParse requires that a file with no problems gives settings that Surefoot takes, and can store.
func FuzzParse(f *testing.F) {
	for _, text := range []string{everyKey, softActorCritic, twoBehaviours, curriculumFile} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := unityyaml.Parse("config.yaml", []byte(text), nil)
		if err != nil || got.Problems != nil {
			return
		}
		got.For([]env.Group{behaviour("Rover", 2), behaviour("Arm", 0, 2)})
		c := configOf(t, got)
		if _, err := config.Parse("the stored settings", c.TOML()); err != nil {
			t.Fatal(err)
		}
	})
}
