package testutil

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

var godot = sync.OnceValues(func() (string, error) {
	var problem strings.Builder
	find := exec.Command("bash", filepath.Join(Root(), ".ci", "godot"))
	find.Stderr = &problem
	path, err := find.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, &problem)
	}
	return strings.TrimSpace(string(path)), nil
})

// Godot gives the path of Godot 4, which it downloads on Debian if need be. So a test that calls it is Heavy.
// Under the race detector it is Slow, since CI has no time to start the engine for each test twice.
func Godot(t testing.TB) string {
	t.Helper()
	Heavy(t)
	race := debug.BuildSetting{Key: "-race", Value: "true"}
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, race) {
		Slow(t)
	}
	if runtime.GOOS == "windows" {
		return Need(t, "godot")
	}
	path, err := godot()
	if err != nil {
		Lacks(t, "Godot 4: "+err.Error())
	}
	return path
}

var arena = sync.OnceValues(assembleArena)

// GodotArena gives a small Godot project, which its arena.gd describes. Tests share it, since an import takes
// seconds, and so must not change it. Only Surefoot imports it.
func GodotArena(t testing.TB) string {
	t.Helper()
	Godot(t)
	project, err := arena()
	if err != nil {
		t.Fatal(err)
	}
	return project
}

// assembleArena joins the project and the SDK's script, in a folder that is named after their contents.
func assembleArena() (string, error) {
	cache := filepath.Join(Root(), ".godot-test")
	if err := os.MkdirAll(cache, 0o777); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(cache, "draft-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	hash := sha256.New()
	note := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		_, _ = fmt.Fprintf(hash, "%s %q\n", entry.Name(), data)
		return err
	}
	err = errors.Join(
		os.CopyFS(draft, os.DirFS(filepath.Join(Root(), "internal", "host", "godot", "testdata", "arena"))),
		os.CopyFS(draft, os.DirFS(filepath.Join(Root(), "sdk", "godot"))),
		filepath.WalkDir(draft, note),
	)
	if err != nil {
		return "", err
	}
	project := filepath.Join(cache, fmt.Sprintf("arena-%.8x", hash.Sum(nil)))
	_ = os.Rename(draft, project) // it fails if the project is there already
	_, err = os.Stat(project)
	return project, err
}
