package tests

import (
	"strings"
	"testing"
)

// A step that only resets a copy would lengthen its lives, and a stale observation would lose reward.
func TestPythonVectorModes(t *testing.T) {
	t.Parallel()
	modes := map[string]string{"next step": "NextStep", "same step": "SameStep", "disabled": "Disabled"}
	each(t, modes, func(t *testing.T, mode string) {
		r := train(t, "vectors.py:make", "steps=1500", "env.kind=cut", "env.mode="+mode).finished()
		const mean = 29.0 / 7 // of four lives of 5 steps, and three of 3
		start(t, "eval", r.Run, "--episodes", "7").wait().finished().lives(mean, mean)
	})
}

// Each of these raises an error at a forbidden action, or one outside its space.
func TestPythonVectorMasksAndSpaces(t *testing.T) {
	t.Parallel()
	each(t, map[string]string{
		"info, next step":     "make env.kind=info",
		"info, same step":     "make env.kind=info env.mode=SameStep",
		"info, disabled":      "make env.kind=info env.mode=Disabled",
		"in the observation":  "make env.kind=observation env.mode=SameStep",
		"a method, wrapped":   "make env.kind=method env.wrapped=true",
		"a method, same step": "make env.kind=method env.mode=SameStep",
		"a method, apart":     "make env.kind=method env.apart=true worlds=1",
		"no method, apart":    "make env.apart=true worlds=1",
		"a setting":           "make env.kind=unmasked python.legal_actions=moves",
		"nested spaces":       "make env.kind=nested",
		"Stable-Baselines3's": "Baselines",
	}, func(t *testing.T, line string) {
		words := strings.Fields(line)
		g := train(t, "vectors.py:"+words[0], words[1:]...).finished().hasGroups("default").Groups["default"]
		if g.MeanLength < 3 || g.MeanLength > 5 {
			t.Errorf("the lives are %+v; want 3 to 5 steps long", g)
		}
	})
}

func TestPythonVectorTrainsAlikeWholeOrByCopy(t *testing.T) {
	t.Parallel()
	trainAlike(t, train(t, "vectors.py:make", "env.kind=cut").finished(), "vectors.py:listed")
}
