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
	tree := fstest.MapFS{"maps/a": {}, "big/b": {}, "run/objects.py": {}, "run/objects.pickle": {}}
	if err := os.CopyFS(here, tree); err != nil {
		t.Fatal(err)
	}
	c := config.Config{Environment: filepath.Join(here, "run", "objects.py") + ":environment"}
	c.Ray.Carry = []string{filepath.Join(here, "maps")}
	m := manifestOf(actingPaths, c)
	files, err := listFiles(m.Roots)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"maps/a", "run/objects.py", "run/objects.pickle"} {
		if files[archivePath(here)+"/"+name] == "" || len(files) != 3 {
			t.Errorf("want %s and two others, but got %v", name, files)
		}
	}
	if got := m.relocate(here); got != filesMark+"/"+archivePath(here) {
		t.Errorf("the working folder is %s", got)
	}
	left := []string{filepath.Dir(here), filepath.Join(here, "big")}
	if slices.ContainsFunc(left, func(p string) bool { return m.relocate(p) != p }) {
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
