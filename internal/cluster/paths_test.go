package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/surefoot-rl/surefoot/internal/core/config"
)

func TestChosenFilesKeepTheirPlaces(t *testing.T) {
	t.Chdir(t.TempDir())
	here, _ := os.Getwd()
	if err := os.CopyFS(here, fstest.MapFS{"maps/a": {}, "big/b": {}, "run/objects.py": {}, "run/objects.pickle": {}}); err != nil {
		t.Fatal(err)
	}
	c := config.Config{Environment: filepath.Join(here, "run", "objects.py") + ":environment", Ray: config.Ray{Carry: []string{filepath.Join(here, "maps")}}}
	m := manifestOf(actingPaths, c)
	files, err := listFiles(m.Roots)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"maps/a", "run/objects.py", "run/objects.pickle"} {
		if files[placeOf(here)+"/"+name] == "" || len(files) != 3 {
			t.Errorf("want %s and two others, but got %v", name, files)
		}
	}
	if got := m.relocate(here); got != carriedMark+"/"+placeOf(here) {
		t.Errorf("the working folder is %s", got)
	}
	if left := []string{filepath.Dir(here), filepath.Join(here, "big")}; slices.ContainsFunc(left, func(p string) bool { return m.relocate(p) != p }) {
		t.Errorf("one of %q is not carried, and yet is moved", left)
	}
}

func TestInstalledPackagesAreNotCarried(t *testing.T) {
	own := t.TempDir()
	c := config.Config{Environment: "py:game:World"}
	c.Python.Path = []string{own, filepath.Join(t.TempDir(), "site-packages")}
	if got := manifestOf(actingPaths, c).Roots; !slices.Equal(got, []string{own}) {
		t.Errorf("it carries %q", got)
	}
}
