// Package sdk_test compiles games against surefoot.h, and trains them.
package sdk_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

var (
	strict = []string{
		"-I.", "-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wshadow", "-Wcast-qual", "-Wdouble-promotion", "-Werror",
	}
	c99   = slices.Concat(strict, []string{"-std=c99"})
	cpp17 = slices.Concat(strict, []string{"-std=c++17", "-fno-exceptions", "-fno-rtti"})

	// programs has a space in its name, as a game's folder often does.
	programs string
	built    sync.Map
)

func TestMain(m *testing.M) {
	var err error
	if programs, err = os.MkdirTemp("", "surefoot games "); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(programs) }()
	testutil.Main(m)
}

// compile builds a program once, however many tests want it.
func compile(t *testing.T, compiler, name string, args ...string) string {
	t.Helper()
	path := filepath.Join(programs, name+".exe")
	library := "-lm"
	if runtime.GOOS == "windows" || strings.Contains(compiler, "mingw") {
		library = "-lws2_32"
	}
	compiler = testutil.Need(t, compiler)
	build, _ := built.LoadOrStore(name, sync.OnceValue(func() error {
		cmd := exec.Command(compiler, slices.Concat(args, []string{"-o", path, library})...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("compiling %s: %w\n%s", name, err, out)
		}
		return nil
	}))
	if err := build.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return path
}

// compileC builds a game of testdata, which on Linux stops at a bad access or undefined behaviour.
func compileC(t *testing.T, name string) string {
	t.Helper()
	args := append(slices.Clone(c99), filepath.Join("testdata", name+".c"))
	if runtime.GOOS == "linux" {
		args = append(args, "-fsanitize=address,undefined", "-fno-sanitize-recover")
	}
	return compile(t, "cc", name, args...)
}

func configure(t *testing.T, environment string, settings surefoot.Settings) surefoot.Config {
	t.Helper()
	all := surefoot.Settings{
		"steps":         6000,
		"threads":       1,
		"net.hidden":    []int{16},
		"ppo.batch":     1000,
		"ppo.minibatch": 500,
		"ppo.epochs":    1,
	}
	maps.Copy(all, settings)
	c, err := surefoot.NewConfig(environment, all)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func train(t *testing.T, environment string, settings surefoot.Settings) surefoot.Result {
	t.Helper()
	out := filepath.Join(t.TempDir(), "run")
	r, err := surefoot.Train(t.Context(), configure(t, environment, settings), surefoot.Options{Out: out})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func wantFindings(t *testing.T, r surefoot.Result, codes ...string) {
	t.Helper()
	foundOnce := func(f surefoot.Finding, code string) bool { return f.Code == code && f.Count == 1 }
	if !slices.EqualFunc(r.Findings, codes, foundOnce) {
		t.Fatalf("want the findings %v, once each; got %+v", codes, r.Findings)
	}
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func policyOf(t *testing.T, r surefoot.Result) string {
	t.Helper()
	file, err := os.ReadFile(filepath.Join(r.Run, "policy.safetensors"))
	if err != nil {
		t.Fatal(err)
	}
	return string(file)
}
