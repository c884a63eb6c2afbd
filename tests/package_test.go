package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// TestPythonPackage runs python/tests against the wheel as a user would have it: built, then installed.
func TestPythonPackage(t *testing.T) {
	t.Parallel()
	python := testutil.Python(t)
	source := filepath.Join(testutil.Root(), "python")
	dist, site := t.TempDir(), t.TempDir()
	// Go's test cache sees only the files that this process opens.
	for _, pattern := range []string{"*.*", "src/surefoot/*.py", "tests/*.py"} {
		files, _ := filepath.Glob(filepath.Join(source, pattern))
		for _, file := range files {
			_, _ = os.Stat(file)
		}
	}
	run := func(arguments ...string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), python, arguments...)
		command.Dir = source
		command.Env = append(os.Environ(), "PYTHONPATH="+site, "PYTHONDONTWRITEBYTECODE=1", "SUREFOOT_BINARY=")
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("python %s: %v\n%s", strings.Join(arguments, " "), err, out)
		}
	}

	run("-m", "hatchling", "build", "--target", "wheel", "--directory", dist)
	wheels, _ := filepath.Glob(filepath.Join(dist, "surefoot-*-py3-none-*.whl"))
	if len(wheels) != 1 || strings.HasSuffix(wheels[0], "-any.whl") {
		t.Fatalf("want one wheel, for this platform; got %q", wheels)
	}
	run("-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", site, wheels[0])
	out, err := exec.Command(filepath.Join(site, "bin", "surefoot"), "version").CombinedOutput()
	if !strings.HasPrefix(string(out), "surefoot ") {
		t.Fatalf("the wheel's program: %v\n%s", err, out)
	}
	if _, err := os.Stat(filepath.Join(site, "surefoot", "py.typed")); err != nil {
		t.Error(err)
	}
	run("-m", "pytest", "-q", "-p", "no:cacheprovider")
}
