package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// trainUnwrapped requires that each line has its normalisers switched off, and trains to a run's very weights.
func trainUnwrapped(t *testing.T, want result, lines ...string) {
	t.Helper()
	for _, line := range lines {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			words := strings.Fields(line)
			got := train(t, words[0], words[1:]...)
			mentions(t, got.output, "env.normalized")
			if got.exit != 0 || len(got.Findings) != len(want.Findings)+1 {
				t.Fatalf("want one warning more than the bare world has:\n%s", got.output)
			}
			if got.weights() != want.weights() || got.MeanReturn != want.MeanReturn {
				t.Errorf("it differs from the bare world; the mean return is %v against %v",
					got.MeanReturn, want.MeanReturn)
			}
		})
	}
}

func TestPythonNormalisedWorldsTrainAsBareOnes(t *testing.T) {
	t.Parallel()
	bare := train(t, "wrapped.py:Dial").finished()
	trainAlike(t, bare, "wrapped.py:clipped")
	trainUnwrapped(t, bare, "wrapped.py:usual", "wrapped.py:by_hand",
		"wrapped.py:Dial python.wrappers=NormalizeReward(gamma=0.9),ClipReward(-1,1)")

	stacked := train(t, "wrapped.py:Dial", "python.wrappers=FrameStackObservation(2),wrapped.py:toll(7)").finished()
	trainUnwrapped(t, stacked, "wrapped.py:usual python.wrappers=FrameStackObservation(2),wrapped.py:toll(7)")

	train(t, "wrapped.py:Dial", "python.wrappers=wrapped.py:NormalizeObservation", "steps=200").finished()
	refused(t, train(t, "wrapped.py:clipped_and_reshaped"), "clips normalised values and reshapes them")
}

func TestPythonARunOfVersion1KeepsTheNormalisersThatItLearnedBehind(t *testing.T) {
	t.Parallel()
	old := train(t, "wrapped.py:usual", "python.normalizers=keep").finished("env.unseeded")
	score := old.eval().MeanReturn
	file := filepath.Join(old.Run, "config.toml")
	version1 := strings.Replace(read(t, file), "normalizers = 'keep'\n", "", 1)
	if err := os.WriteFile(file, []byte(version1), 0o666); err != nil {
		t.Fatal(err)
	}
	// Raw observations are outside the bounds that the policy was trained within.
	raw := start(t, "eval", old.Run, "--episodes", "20", "python.normalizers=off").wait()
	raw.finished("env.normalized", "obs.range")
	if again := old.eval().MeanReturn; again != score || raw.MeanReturn == score {
		t.Errorf("it scored %v, and now %v; with no normalisers, %v", score, again, raw.MeanReturn)
	}
}

func TestPythonNormalisedVectorsTrainAsBareOnes(t *testing.T) {
	t.Parallel()
	bare := train(t, "wrapped.py:dials").finished()
	trainAlike(t, bare, "wrapped.py:dials env.of=clipped", "wrapped.py:dials env.of=clipped env.kind=Async",
		"wrapped.py:dials python.wrappers=DictInfoToList")
	trainUnwrapped(t, bare, "wrapped.py:usual_vector", "wrapped.py:dials env.of=usual",
		"wrapped.py:dials env.of=usual env.kind=Async python.wrappers=ClipReward(-1,1)")
}

func TestPythonWrappersByName(t *testing.T) {
	t.Parallel()
	for _, wrapper := range []string{"TimeLimit(max_episode_steps=2)", "gymnasium.wrappers.TimeLimit(1 + 1)"} {
		r := train(t, "single.py:Cue", "python.wrappers="+wrapper, "steps=200").finished()
		if got := r.eval().Groups["default"].MeanLength; got != 2 {
			t.Errorf("under %s, an episode has %v steps; want 2", wrapper, got)
		}
	}
	trainAlike(t, train(t, "crowds.py:Parallel").finished(), "crowds.py:Parallel python.wrappers=BaseParallelWrapper")
	refused(t, train(t, "single.py:Cue", "python.wrappers=TimeLimit"), "Its arguments are: max_episode_steps")
	refused(t, train(t, "single.py:Old", "python.wrappers=TimeLimit(2)"), "inherits from none")
}

func TestPythonSettingsAreParsedAndNotRun(t *testing.T) {
	t.Parallel()
	mark := filepath.ToSlash(filepath.Join(t.TempDir(), "mark"))
	each(t, map[string]string{
		"a space":   "python.action_space=open('" + mark + "', 'w') and 3",
		"NumPy":     "python.observation_space=Box(0, np.save('" + mark + "', 1), (3,))",
		"a wrapper": "python.wrappers=TimeLimit(open('" + mark + "', 'w'))",
	}, func(t *testing.T, setting string) {
		refused(t, train(t, "single.py:Cue", setting), "cannot be read")
		if made, _ := filepath.Glob(mark + "*"); made != nil {
			t.Errorf("it was run, and made %v", made)
		}
	})
	trainAlike(t, train(t, "single.py:Cue").finished(),
		"single.py:Bare python.observation_space=spaces.Box(np.zeros(3),np.array([2**0]*3),dtype=np.float32) "+
			"python.action_space=6//2",
		"wrapped.py:Nothing env.a=None env.b=[1,null] env.c={d:None}")
}

func TestPythonSettingsBelowEnv(t *testing.T) {
	t.Parallel()
	with := func(environment, line string) result {
		file := filepath.Join(t.TempDir(), "run.toml")
		if err := os.WriteFile(file, []byte("environment = '"+environment+"'\n[env]\n"+line), 0o600); err != nil {
			t.Fatal(err)
		}
		return train(t, file, "steps=200")
	}
	for _, environment := range []string{"wrapped.py:Open", "single.py:Cue", "gym:CartPole-v1"} {
		refused(t, with(environment, "steps = 5"), "steps is one of Surefoot's settings")
	}
	with("wrapped.py:Open", "gamma = 0.5").finished()
	with("gym:CartPole-v1", "max_episode_steps = 5").finished()
}

func TestPythonTextIsLearnedFrom(t *testing.T) {
	t.Parallel()
	told := train(t, "wrapped.py:Told", "steps=2000").finished()
	told.eval().scoresAtLeast(5)
	told.eval("--env", "wrapped.py:OnMission").scoresAtLeast(5)
	told.eval("--env", "wrapped.py:told_vector").scoresAtLeast(5)
}

func TestPythonAgentsInTuples(t *testing.T) {
	t.Parallel()
	trainAlike(t, train(t, "crowds.py:Pair").finished(), "tuples.py:InTuples", "tuples.py:InLists")
	trainAlike(t, train(t, "crowds.py:Pair", "env.masks=info").finished(), "tuples.py:InTuples env.masks=info")
	trainAlike(t, train(t, "tuples.py:TwoHands", "python.api=gymnasium").finished(), "tuples.py:TwoHands")
}

func TestPythonAnAgentsOwnFlagWins(t *testing.T) {
	t.Parallel()
	trainAlike(t, train(t, "crowds.py:Pair", "env.ending=truncated").finished(),
		"tuples.py:AllDone env.ending=truncated", "tuples.py:InTuples env.ending=truncated")
}

func TestPythonTurnsInParallel(t *testing.T) {
	t.Parallel()
	trainAlike(t, train(t, "crowds.py:Duel").finished(), "tuples.py:duel_in_parallel")
}

func TestPythonPettingZoosRegistry(t *testing.T) {
	t.Parallel()
	trainAlike(t, train(t, "py:pettingzoo.classic.tictactoe_v3:env").finished(), "pettingzoo:classic/tictactoe-v3")
}

func TestPythonMasksCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"Masked env.via=info", "Masked env.via=observation", "Method"} {
		words := strings.Fields(line)
		r := train(t, "masked.py:"+words[0], append(words[1:], "python.mask=none", "guard.on_fault=stop")...)
		mentions(t, r.ended(3, "env.error").output, "a forbidden action")
	}
}

func TestPythonCategoriesAreFoldedInThePolicy(t *testing.T) {
	t.Parallel()
	r := train(t, "single.py:Numbered", "env.box=true", "python.categories=3", "steps=200").finished()
	file, _ := os.ReadFile(filepath.Join(r.Run, "policy.safetensors"))
	mentions(t, string(file), `\"clamp\":true`)
}
