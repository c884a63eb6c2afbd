package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type fault struct {
	code    string
	step    int64
	phrases []string
}

// stopsAt requires that a fault of faulty.py's is pinned on its world and step, and that the work is kept.
func stopsAt(t *testing.T, name string, want fault) {
	t.Helper()
	r := train(t, "faulty.py:Faulty", "guard.on_fault=stop", "env.fault="+name).ended(3, want.code)
	f := r.Findings[0]
	if f.Severity != "fault" || f.World != 1 || f.Step != want.step {
		t.Errorf("want a fault in world 1 on step %d; got %+v", want.step, f)
	}
	mentions(t, f.Message, want.phrases...)
	if strings.Contains(f.Message, "<surefoot>") {
		t.Errorf("the message shows the worker's own calls:\n%s", f.Message)
	}
	if saved, _ := filepath.Glob(filepath.Join(r.Run, "checkpoints", "*200.*")); len(saved) != 1 {
		t.Errorf("there is no checkpoint of the update before the fault\n%s", r.output)
	}
}

func TestPythonFaults(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]fault{
		"obs_nan":      {"obs.nonfinite", 3, []string{"obs[1] is NaN"}},
		"obs_long":     {"obs.shape", 3, []string{"(4,)", "(3,)", "The action before it"}},
		"obs_none":     {"obs.shape", 3, []string{"is None"}},
		"obs_text":     {"obs.shape", 3, []string{"is 'abc'"}},
		"reward_inf":   {"reward.nonfinite", 3, []string{"the reward is -"}},
		"reward_pair":  {"reward.shape", 3, []string{"[1.0, 2.0]"}},
		"reward_none":  {"reward.shape", 3, []string{"Return 0.0"}},
		"mask_empty":   {"mask.empty", 3, []string{"all 3 choices"}},
		"mask_short":   {"mask.shape", 3, []string{"(2,)", "3 choices"}},
		"mask_indices": {"mask.shape", 3, []string{"python.legal_actions=action_mask"}},
		"mask_bytes":   {"mask.shape", 3, []string{"the mask holds 2"}},
		"three":        {"env.protocol", 3, []string{"step returned 3 values"}},
		"swapped":      {"env.protocol", 3, []string{"terminated is 0.5"}},
		"raise":        {"env.error", 3, []string{"ValueError: the gearbox jammed", `faulty.py", line`}},
		"sys_exit":     {"env.error", 3, []string{"SystemExit: 4"}},
		"exit":         {"env.crash", 3, []string{"status 7 in step", "my last words"}},
		"reset_raise":  {"env.error", 0, []string{"reset raised ZeroDivisionError"}},
		"reset_none":   {"env.protocol", 0, []string{"reset returned None"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stopsAt(t, name, want)
		})
	}
}

func TestPythonResumesOnceMended(t *testing.T) {
	t.Parallel()
	r := train(t, "faulty.py:Faulty", "guard.on_fault=stop", "env.fault=raise").ended(3, "env.error")
	if mended := start(t, "resume", r.Run, "steps=400").wait(); mended.exit != 0 || mended.Steps != 400 {
		t.Errorf("the run did not go on:\n%s", mended.output)
	}
}

func TestPythonOtherFaults(t *testing.T) {
	t.Parallel()
	each(t, map[string][]string{ // the line, the code, a phrase
		"in making it":      {"faulty.py:Unmakeable", "env.error", "making world 0 raised RuntimeError: no licence"},
		"a move beyond":     {"faulty.py:BadMoves python.legal_actions=beyond", "mask.shape", "from 0 to 2"},
		"no legal move":     {"faulty.py:BadMoves python.legal_actions=nothing", "mask.empty", "all 3 choices"},
		"a word for moves":  {"faulty.py:BadMoves python.legal_actions=word", "mask.shape", "'left'"},
		"a category beyond": {"single.py:Numbered env.more=1", "obs.range", "from 0 to 2"},
		"a field is missing": {
			"masked.py:Masked env.via=observation python.observation_space=Dict({'x':Discrete(2)})",
			"obs.shape", "has no x",
		},
		"many agents, as one": {
			"crowds.py:Pair python.api=gymnasium python.observation_space=Box(0,1,(3,)) python.action_space=3",
			"obs.shape", "python.api=rllib",
		},
		"one agent, as a pair": {"single.py:Cue python.api=rllib", "env.protocol", "python.api=gymnasium"},
	}, func(t *testing.T, c []string) {
		words := strings.Fields(c[0] + " guard.on_fault=stop")
		mentions(t, train(t, words[0], words[1:]...).ended(3, c[1]).Findings[0].Message, c[2])
	})
}

func TestPythonErrorInCloseLosesNothing(t *testing.T) {
	t.Parallel()
	r := train(t, "faulty.py:Faulty", "env.fault=close", "steps=200").finished("env.error")
	mentions(t, r.Findings[0].Message, "the door is stuck")
}

func refused(t *testing.T, r result, phrases ...string) {
	t.Helper()
	mentions(t, r.ended(2).Error, phrases...)
	if r.Run != "" {
		t.Errorf("a refused run made the folder %s", r.Run)
	}
}

func TestPythonRefusals(t *testing.T) {
	t.Parallel()
	deepSpace := strings.Repeat("Tuple([", 33) + "Discrete(2)" + strings.Repeat("])", 33)
	each(t, map[string][]string{ // the line, then phrases
		"unknown gym id":       {"gym:CartPol-v1", "Perhaps: gym:CartPole-v1"},
		"unknown gym version":  {"gym:CartPole-v9", "Perhaps: gym:CartPole-v1"},
		"gym's missing extra":  {"gym:Hopper-v5", "pip install", "gymnasium[mujoco]"},
		"gym's wrong env.NAME": {"gym:CartPole-v1 env.gravty=3", "gravty"},
		"no Python":            {"single.py:Cue --python no/such/python", "there is no Python at", "--python PATH"},
		"a space too deep":     {"single.py:Cue python.observation_space=" + deepSpace, "more than 32 levels"},
		"no file":              {"absent.py:Cue", "there is no file", "absent.py"},
		"no module":            {"py:absent:Cue", "needs absent", "pip install"},
		"no such submodule": {
			"py:pettingzoo.utils.conversion:x", "The nearest is pettingzoo.utils.conversions",
		},
		"no name":           {"single.py", "name the class", "single.py:Cue"},
		"wrong name":        {"single.py:Cu", "has no Cu", "single.py:Cue"},
		"package on import": {"needs_package.py:Any", "pip install no_such_simulator"},
		"package in making": {"faulty.py:NeedsPackage", "pip install no_such_simulator"},
		"no spaces": {
			"single.py:Bare", "no observation_space and no action_space", "python.action_space=Discrete",
		},
		"unusable space":        {"faulty.py:Graph", "space net is Graph", "python.wrappers"},
		"unbounded action":      {"faulty.py:Unbounded", "no finite bounds", "Box(-1, 1, (2,))"},
		"unreadable space":      {"single.py:Cue python.action_space=Discreet(3)", "Discreet", "cannot be read"},
		"uneven in one worker":  {"faulty.py:Uneven", "same spaces"},
		"uneven across workers": {"faulty.py:Uneven workers=2", "same spaces"},
		"steps on import":       {"steps_on_import.py:Cue", "its own training", "env.step(0)", `__name__ == "__main__"`},
		"learns on import":      {"learns_on_import.py:Model", "its own training", "Model().learn()"},
		"wrong env.NAME":        {"single.py:Cue env.endng=both", "the nearest is env.ending"},
		"missing env.NAME":      {"single.py:Untidy", "--set env.form=VALUE"},
		"an instance":           {"faulty.py:instance", "not a class or a function"},
		"not a world":           {"faulty.py:number", "reset and step"},
		"no such mask":          {"masked.py:Masked python.mask=masks", "The nearest is mask"},
		"nothing to mask":       {"faulty.py:Steered python.mask=look", "no discrete or binary part"},
		"a list for two heads":  {"masked.py:Heads env.form=flat python.legal_actions=look", "use python.mask"},
	}, func(t *testing.T, c []string) {
		words := strings.Fields(c[0])
		refused(t, train(t, words[0], words[1:]...), c[1:]...)
	})
}

func TestPythonSyntaxErrorIsRefused(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "typo.py")
	if err := os.WriteFile(file, []byte("\nclass World\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	refused(t, train(t, file+":World"), "raised SyntaxError", "line 2")
}

func TestPythonWithoutNumPyIsRefused(t *testing.T) {
	t.Parallel()
	empty := filepath.Join(t.TempDir(), "venv")
	runPython(t, "-m", "venv", "--without-pip", empty)
	refused(t, train(t, "single.py:Cue", "--python", empty), "has no NumPy", "pip install numpy")
}
