package tests

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestPythonSequencesAndOneOfsAreLearned(t *testing.T) {
	t.Parallel()
	var weights [][]byte
	for _, world := range []string{"Party", "Stacked", "vector", "Either"} {
		r := train(t, "varied.py:"+world, "steps=4000", "python.set_limit=4", "learning_rate=0.01").finished()
		if got := r.eval().MeanReturn; got != 1 {
			t.Errorf("%s scores %v", world, got)
		}
		file, _ := os.ReadFile(filepath.Join(r.Run, "policy.safetensors"))
		weights = append(weights, file)
	}
	if !bytes.Equal(weights[0], weights[1]) {
		t.Error("a stacked Sequence does not train as a tuple does")
	}
}

func TestPythonSequencesThatCannotBeUsed(t *testing.T) {
	t.Parallel()
	r := train(t, "varied.py:Party", "python.set_limit=3", "guard.on_fault=stop").ended(3, "set.overflow")
	mentions(t, r.Findings[0].Message, "guests.count is 4, but the set has room for 3", "python.set_limit")
	refused(t, train(t, "varied.py:Nested"), "a Sequence within another")
	r = train(t, "varied.py:Party", "python.action_space=Sequence(Discrete(2))")
	refused(t, r, "the action space", "cannot use")
}

func imitate(t *testing.T, args ...string) result {
	t.Helper()
	command := []string{"imitate", "--out", filepath.Join(t.TempDir(), "clone"), "--epochs", "40", "learning_rate=0.01"}
	return start(t, append(command, args...)...).wait()
}

func TestPythonControllersAreRecordedAndCloned(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "party.sfrec")
	recorded := start(t, "record", "varied.py:Party",
		"--by", "varied.py:knows", "--episodes", "500", "--out", file, "workers=1").wait().finished()
	if got := imitate(t, file).finished().eval("workers=1").MeanReturn; recorded.MeanReturn != 1 || got != 1 {
		t.Errorf("the controller scores %v, and its clone %v", recorded.MeanReturn, got)
	}
}

func TestMinariDatasetsAreCloned(t *testing.T) {
	root := t.TempDir()
	t.Setenv("MINARI_DATASETS_PATH", root)
	runPython(t, filepath.Join("testdata", "make_dataset.py"))
	if got := imitate(t, "minari:pole/rule-v0").finished().eval("workers=1").MeanReturn; got < 400 {
		t.Errorf("the clone scores %v", got)
	}
	refused(t, imitate(t, filepath.Join(root, "pole", "rule-v0"), "--env", "acrobot"),
		"obs was floats of shape [4], and is now floats of shape [6]")
	refused(t, imitate(t, "minari:pole/absent-v0"), "Minari cannot open it", "download pole/absent-v0")
}
