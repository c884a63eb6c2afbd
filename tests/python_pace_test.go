package tests

import (
	"path/filepath"
	"testing"
)

func TestPythonASlowWorldHoldsUpNoOtherWorker(t *testing.T) {
	t.Parallel()
	races := map[string]string{"one agent": "PlainRace", "possible agents": "ParallelRace"}
	each(t, races, func(t *testing.T, name string) {
		mark := "env.mark=" + filepath.Join(t.TempDir(), "mark")
		train(t, "paced.py:"+name, mark, "workers=2", "steps=200").finished()
	})
}

func TestPythonUndeclaredAgentsDoNotOverfillABatch(t *testing.T) {
	t.Parallel()
	r := train(t, "paced.py:Strangers").finished()
	if r.Steps != 600 {
		t.Errorf("the run took %d steps; want 600", r.Steps)
	}
	trainAlike(t, r, "paced.py:Strangers workers=2")
}

func TestPythonAWorldWithItsOwnGeneratorIsNotSeededEachStep(t *testing.T) {
	t.Parallel()
	train(t, "own_random.py:Own").finished()
}
