package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPythonLearnsAndResumes(t *testing.T) {
	t.Parallel()
	r := train(t, "single.py:Cue", "steps=2000").finished()
	r.eval().scoresAtLeast(5)
	if more := start(t, "resume", r.Run, "steps=2400").wait().finished(); more.Steps != 2400 {
		t.Errorf("the resumed run has %d steps; want 2400", more.Steps)
	}
}

func TestPythonGymRegistry(t *testing.T) {
	t.Parallel()
	train(t, "gym:CartPole-v1", "steps=4000").finished().eval().scoresAtLeast(60) // chance scores 22
	taxi := train(t, "gym:Taxi-v4", "env.max_episode_steps=20").finished()
	if taxi.MeanReturn != -20 { // a move that its mask forbids costs 10
		t.Errorf("Taxi's mean return is %v; want -20", taxi.MeanReturn)
	}
}

func TestPythonEverySpace(t *testing.T) {
	t.Parallel()
	train(t, "single.py:EverySpace", "steps=4000").finished().eval().scoresAtLeast(4.5)
}

func TestPythonUntidyWorldsTrainAsTidyOnes(t *testing.T) {
	t.Parallel()
	tidy := train(t, "single.py:Cue").finished()
	lines := []string{
		"py:single:Cue",
		"single.py:Cue env.ending=both",
		"single.py:Cue python.isolate=true",
		"single.py:Old",
		"single.py:Old env.says=false python.done=truncated",
		"single.py:Bare python.observation_space=Box(0,1,(3,)) python.action_space=3",
		"single.py:Arguments env.name=ab env.rate=1.0 env.limit=inf env.sizes=[1,2] env.count=1e3 env.flag=true",
		"single.py:DefaultConfig env.b=3",
		"single.py:with_dataclass",
	}
	for form := range strings.FieldsSeq("lists numpy integers column strided buffer tensors tensor_list") {
		lines = append(lines, "single.py:Untidy env.form="+form)
	}
	trainAlike(t, tidy, lines...)

	boxed := train(t, "single.py:Untidy", "env.form=reward_array").finished("reward.shape")
	if f := boxed.Findings[0]; boxed.weights() != tidy.weights() || f.Severity != "warning" || f.Count != boxed.Steps {
		t.Errorf("a reward of shape (1,) should train as a number does, and be counted on each step: %+v", f)
	}
}

func TestPythonTruncation(t *testing.T) {
	t.Parallel()
	cut := train(t, "single.py:Cue", "env.ending=truncated").finished()
	if cut.weights() == train(t, "single.py:Cue").finished().weights() {
		t.Error("truncation trains just as termination does")
	}
	trainAlike(t, cut, "single.py:Old env.says=true", "single.py:Old python.done=truncated")
}

func TestPythonCategories(t *testing.T) {
	t.Parallel()
	trainAlike(t, train(t, "single.py:Numbered").finished(),
		"single.py:Numbered env.box=true python.categories=3",
		"single.py:Numbered env.box=true env.more=40 python.categories=3")
}

func TestPythonMasks(t *testing.T) {
	t.Parallel()
	train(t, "masked.py:Masked").ended(3, "env.error", "faults.many") // so the others hold only if their masks are found
	trainAlike(t, train(t, "masked.py:Masked", "env.via=info").finished(),
		"masked.py:Masked env.via=observation",
		"masked.py:Masked env.via=axes",
		"masked.py:Masked env.via=tensor",
		"masked.py:Method",
		"masked.py:wrapped",
		"masked.py:Masked python.mask=mask",
		"masked.py:Masked python.mask=allowed",
		"masked.py:Masked python.mask=masked.py:mask_of",
		"masked.py:Masked python.legal_actions=moves")
}

func TestPythonMasksOfSeveralHeads(t *testing.T) {
	t.Parallel()
	trainAlike(t, train(t, "masked.py:Heads", "env.form=flat").finished(), "masked.py:Heads env.form=nested")
}

func TestPythonWorkersChangeNoBit(t *testing.T) {
	t.Parallel()
	each(t, map[string][]string{
		"its own generator":      {"single.py:Cue"},
		"seeded once":            {"single.py:SeededOnce", "reseed=false"},
		"random":                 {"single.py:Global", "env.source=random"},
		"numpy and no seed":      {"single.py:Seedless", "env.source=numpy"},
		"random in another file": {"split.py:Split"},
		"random and its own":     {"both_random.py:Both"},
		"torch, from its import": {"stand_in/drawn.py:Drawn"},
		"samples of its spaces":  {"sampled.py:Sampled"},
		"agents that come late":  {"crowds.py:Road"},
	}, func(t *testing.T, line []string) {
		with := func(workers string) result {
			return train(t, line[0], append([]string{"worlds=4", workers}, line[1:]...)...).finished()
		}
		if with("workers=1").weights() != with("workers=3").weights() {
			t.Error("one worker and three give different weights")
		}
	})
}

func TestPythonSeedsDiffer(t *testing.T) {
	t.Parallel()
	// With no learning, one policy meets each seed's episodes.
	r := train(t, "split.py:Split", "learning_rate=0").finished()
	if a, b := r.eval("--seed", "1"), r.eval("--seed", "2"); a.Steps == b.Steps && a.MeanReturn == b.MeanReturn {
		t.Errorf("two seeds gave the same episodes: %s", a.output)
	}
}

func TestPythonFileWithTheNameOfAModule(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "signal.py")
	if err := os.WriteFile(file, []byte("from _signal import SIGINT\nfrom single import Cue\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	train(t, file+":Cue").finished()
}
