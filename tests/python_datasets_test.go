//go:build unix

package tests

import (
	"os"
	"path/filepath"
	"testing"
)

func TestMinariClonesAreScoredInTheRecordedWorld(t *testing.T) {
	root := t.TempDir()
	t.Setenv("MINARI_DATASETS_PATH", root)
	runPython(t, "-B", filepath.Join("testdata", "make_odd_datasets.py"))
	scores := func(clone result, want float64, settings ...string) {
		clone.t.Helper()
		if got := clone.eval(append(settings, "workers=1")...).MeanReturn; got != want {
			clone.t.Errorf("the clone scores %v; want %v", got, want)
		}
	}
	var foreign result
	t.Run("unasked", func(t *testing.T) {
		each(t, map[string]func(*testing.T){
			"a list, a None and wrappers": func(t *testing.T) {
				scores(imitate(t, "minari:odd/lake-v0").finished(), 0.25+0.25+0.5)
			},
			"a time limit and an advisory mask": func(t *testing.T) {
				warned := imitate(t, "minari:odd/taxi-v0").finished("mask.ignored")
				scores(imitate(t, append(typed(t, warned, "yourself: "), "minari:odd/taxi-v0")...).finished(), -70)
				scores(warned, -70)
			},
			"text": func(t *testing.T) {
				scores(imitate(t, "minari:odd/told-v0").finished(), 5, "--env", "wrapped.py:Told")
			},
			"a running normaliser": func(t *testing.T) {
				refused(t, imitate(t, "minari:odd/normalised-v0"), "whose statistics it does not hold")
			},
			"an id and an entry point that name code": func(t *testing.T) {
				scores(imitate(t, "minari:odd/forged-v0").finished(), 1)
			},
			"no spaces": func(t *testing.T) {
				refused(t, imitate(t, "minari:odd/spaceless-v0"), "does not record its spaces")
			},
			"a wrapper that names code": func(t *testing.T) {
				foreign = imitate(t, "minari:odd/foreign-v0")
				refused(t, foreign, "marks_its_import:toll")
			},
		}, func(t *testing.T, test func(*testing.T)) { test(t) })
	})
	if _, err := os.Stat(filepath.Join(root, "mark")); err == nil {
		t.Error("code that a dataset names was imported unasked")
	}
	scores(imitate(t, append(typed(t, foreign, "its arguments: "), "minari:odd/foreign-v0")...).finished(), 1-3)
	if _, err := os.Stat(filepath.Join(root, "mark")); err != nil {
		t.Errorf("the code leaves no mark even when it is asked for: %v", err)
	}
}
