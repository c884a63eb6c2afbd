package godot_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/cli"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// These tests take the advice from each message, and follow it.

func typeCommand(t *testing.T, status int, words ...string) (printed string) {
	t.Helper()
	var out strings.Builder
	words = append(words, "--set", "threads=1")
	if got := cli.Run(t.Context(), words, strings.NewReader(""), &out, &out); got != status {
		t.Errorf("%q ended with status %d; want %d\n%s", words, got, status, &out)
	}
	return out.String()
}

func adviceIn(t *testing.T, printed, pattern string) string {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(printed)
	if found == nil {
		t.Fatalf("there is no %s in:\n%s", pattern, printed)
	}
	return found[1]
}

func inShell(t *testing.T, line string) {
	t.Helper()
	if out, err := exec.Command(testutil.Need(t, "sh"), "-c", line).CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", line, err, out)
	}
}

func TestTheAdviceForAGameThatCannotBeStarted(t *testing.T) {
	engine, arena := testutil.Godot(t), testutil.GodotArena(t)
	t.Chdir(t.TempDir())
	train := func(status int, words ...string) string {
		t.Helper()
		return typeCommand(t, status,
			slices.Concat([]string{"train", "--steps", "64", "--out", filepath.Join(t.TempDir(), "run")}, words)...)
	}

	setting := adviceIn(t, train(2, "godot:"+arena, "--set", "godot.engine=nothing"), `--set (\S+)PATH`)
	train(0, "godot:"+arena, "--set", setting+engine)

	put(t, "my game", "#!/bin/sh\n"+playArena(t))
	if err := os.Chmod("my game", 0o666); err != nil {
		t.Fatal(err)
	}
	inShell(t, adviceIn(t, train(2, "godot:my game"), `(chmod .*)`))
	train(0, "godot:my game")

	if err := os.Rename("my game", "game"); err != nil {
		t.Fatal(err)
	}
	train(0, adviceIn(t, train(2, "godot:", "--set", "worlds=2"), `(godot:\S+)`), "--set", "worlds=2")
}

func TestTheAdviceForAFailedImport(t *testing.T) {
	project, engine := freshClone(t)
	t.Parallel()
	obstacle := put(t, filepath.Join(project, "refuse"), "")
	train := []string{"train", "godot:" + project, "--steps", "64", "--out", filepath.Join(t.TempDir(), "run"),
		"--set", "godot.engine=" + engine}
	printed := typeCommand(t, 2, train...)
	mentions(t, printed, "could not import the project", "this build has no editor")
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	inShell(t, adviceIn(t, printed, `says: (.*)`))
	typeCommand(t, 0, train...)
}

func TestTheAdviceForAHarmlessScriptError(t *testing.T) {
	t.Parallel()
	run := filepath.Join(t.TempDir(), "run")
	printed := typeCommand(t, 3, "train", "godot:"+testutil.GodotArena(t), "--steps", "16000", "--out", run,
		"--set", "godot.engine="+testutil.Godot(t), "--set", "env.trouble=slip", "--set", "guard.on_fault=stop")
	printed = typeCommand(t, 0, "resume", run, "--set", adviceIn(t, printed, `--set (godot\S+)`))
	mentions(t, printed, "warning env.error: a script of the game had an error", "res://agent.gd:")
}

func TestTheAdviceForAPortInUse(t *testing.T) {
	t.Parallel()
	engine, arena := testutil.Godot(t), importedArena(t)
	first := listen(t, nil)
	defer first.interrupt()
	_, taken, _ := strings.Cut(first.address, ":")
	printed := typeCommand(t, 2, "check", "godot:", "--set", "godot.port="+taken)
	second := listen(t, surefoot.Settings{adviceIn(t, printed, `--set (\S+)=PORT`): 0})
	_, port, _ := strings.Cut(second.address, ":")
	play := exec.Command(engine, "--path", arena, "--headless", "--fixed-fps", "60",
		adviceIn(t, printed, `add (\S+)PORT`)+port)
	if out, err := play.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	second.finishes()
}
