package tests

import (
	"slices"
	"testing"
)

func (r result) has(code string) bool {
	return slices.ContainsFunc(r.Findings, func(f found) bool { return f.Code == code })
}

func TestPythonCopiesThatMeetAreKeptApart(t *testing.T) {
	t.Parallel()
	sound := train(t, "single.py:Cue").finished()
	each(t, map[string]string{
		"a global":                   "InGlobal",
		"a class":                    "InClass",
		"another module":             "InModule",
		"a cached engine":            "cached",
		"one connection":             "OnlyOne",
		"a factory with one to give": "same",
	}, func(t *testing.T, name string) {
		r := train(t, "sharing.py:"+name).finished("env.shared")
		if r.weights() != sound.weights() {
			t.Errorf("the weights are not a sound world's; the mean return is %v", r.MeanReturn)
		}
		if name != "InGlobal" {
			return
		}
		got := start(t, "eval", r.Run, "--episodes", "20").wait().finished("env.shared")
		if want := sound.eval(); got.MeanReturn != want.MeanReturn {
			t.Errorf("it scores %v, and the sound world %v", got.MeanReturn, want.MeanReturn)
		}
		trainAlike(t, sound, "sharing.py:InGlobal workers=2")
	})
}

func TestPythonCopiesWithinAVectorAreKeptApart(t *testing.T) {
	t.Parallel()
	sound := train(t, "sharing.py:vector", "worlds=1", "env.of=Cue").finished()
	if train(t, "sharing.py:vector", "worlds=1", "env.of=InGlobal").finished("env.shared").weights() != sound.weights() {
		t.Error("the weights are not a sound vector's")
	}
}

func TestPythonUnseededCopiesThatMeetAreKeptApart(t *testing.T) {
	t.Parallel()
	if r := train(t, "sharing.py:UnseededInGlobal", "steps=200"); !r.has("env.shared") {
		t.Errorf("they were left together:\n%s", r.output)
	}
}

func TestPythonSoundCopiesStayTogether(t *testing.T) {
	t.Parallel()
	trainAlike(t, train(t, "single.py:Cue").finished(), "sharing.py:Counted")
	each(t, map[string]string{"unseeded": "Unseeded", "rarely random": "Flickering", "changing": "Ageing"},
		func(t *testing.T, name string) {
			if r := train(t, "sharing.py:"+name, "steps=200"); r.exit != 0 || r.has("env.shared") {
				t.Errorf("a false alarm:\n%s", r.output)
			}
		})
}

func TestPythonATrialLeavesNoMarkOnAWorld(t *testing.T) {
	t.Parallel()
	if train(t, "sharing.py:Ageing").weights() != train(t, "sharing.py:Ageing", "workers=2").weights() {
		t.Error("the weights depend on whether a trial was held")
	}
}

func TestPythonSlowResetIsNotSlowSeeding(t *testing.T) {
	t.Parallel()
	train(t, "sharing.py:SlowToSeed", "env.always=true", "steps=200").finished()
}
