// Package testutil holds what the tests of several packages need. It chooses between the quick suite and the
// heavier ones, finds Python and other programs, and keeps the tests out of the user's configuration folder.
package testutil

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil/venv"
)

// A test starts in its package's folder, and may leave it.
var startFolder, _ = os.Getwd()

// Root is the repository's folder. It is searched for, since -trimpath hides where this file is.
func Root() string {
	for folder := startFolder; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	panic("the tests must run inside the repository, not in " + startFolder)
}

var python = sync.OnceValues(func() (string, error) {
	return venv.Ensure(filepath.Join(Root(), ".venv-test"), filepath.Join(Root(), "tests", "requirements.txt"))
})

// Python gives the interpreter of the tests' own virtual environment, which it makes if need be.
// That is a large download, so a test that calls it is Heavy.
func Python(t testing.TB) string {
	t.Helper()
	Heavy(t)
	if runtime.GOOS != "windows" {
		Need(t, "python3")
	}
	path, err := python()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Need gives the path of a system program. Without it the test is skipped, or in CI fails.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Lacks(t, program)
	}
	return path
}

// Lacks skips a test for want of something. In CI, which installs what the heavy suites need, it fails the test.
func Lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" && !quick(t) {
		t.Fatalf("CI needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}
