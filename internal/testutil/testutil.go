// Package testutil holds what the tests of several packages need.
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
func Python(t testing.TB) string {
	t.Helper()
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

// Lacks skips a test for want of something, or in CI fails it.
func Lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}

// Slow skips a test that CI has no time for, unless SUREFOOT_TESTS is all.
func Slow(t testing.TB) {
	t.Helper()
	if os.Getenv("SUREFOOT_TESTS") != "all" {
		t.Skip("this test runs with SUREFOOT_TESTS=all")
	}
}
