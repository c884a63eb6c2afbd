package godot_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// fakeEngine begins a script that needs an import as Godot 4 does, but can count its imports and fail at them, and
// takes no seconds over one. Its classes are those that the project had at the last import.
const fakeEngine = `#!/bin/sh
case "$*" in *--import*)
	cd "$3" && echo imported >> imports.log && [ ! -e refuse ] || { echo "ERROR: this build has no editor"; exit 1; }
	sleep 0.2; cat *.gd > .godot/global_script_class_cache.cfg
	[ ! -e partly ] || echo > .godot/global_script_class_cache.cfg
	exit 0
esac
cat "$4"/*.gd | cmp -s - "$4/.godot/global_script_class_cache.cfg" || {
	echo 'SCRIPT ERROR: Parse Error: Could not find base class "AIController3D".'; sleep 600
}
set -- "$1" "$2" --headless --fixed-fps 60
`

func put(t *testing.T, path, text string) string {
	t.Helper()
	if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(text), 0o777) != nil {
		t.Fatal("cannot write", path)
	}
	return path
}

var importArena sync.Once

// importedArena is for a test that starts the engine by itself.
func importedArena(t *testing.T) string {
	t.Helper()
	arena := testutil.GodotArena(t)
	importArena.Do(func() {
		r, err := trainArena(t, nil)
		finished(t, r, err)
	})
	return arena
}

// playArena is a shell's command that plays the arena with the script's own arguments.
func playArena(t *testing.T) string {
	t.Helper()
	return "exec " + shell.Quote(testutil.Godot(t)) + ` "$@" --path ` + shell.Quote(importedArena(t)) + "\n"
}

// freshClone makes a Godot 4 project that has never been imported. Its caller must not be parallel yet,
// since a program cannot be run while another test's child holds it open for writing.
func freshClone(t *testing.T) (project, engine string) {
	folder := t.TempDir()
	project = filepath.Join(folder, "Ann's game")
	put(t, filepath.Join(project, "project.godot"), "config_version=5\n")
	put(t, filepath.Join(project, "agent.gd"), "class_name Agent\n")
	return project, put(t, filepath.Join(folder, "engine"), fakeEngine+playArena(t))
}

func TestAProjectIsImportedWhenItIsNewOrHasChanged(t *testing.T) {
	testutil.Heavy(t)
	project, engine := freshClone(t)
	t.Parallel()
	train := func(out string) {
		typeCommand(t, 0, "train", "godot:"+project, "--set", "godot.engine="+engine, "--steps", "64",
			"--out", filepath.Join(project, "runs", out))
	}
	imports := func(when string, want int) {
		t.Helper()
		log, _ := os.ReadFile(filepath.Join(project, "imports.log"))
		if got := strings.Count(string(log), "imported"); got != want {
			t.Fatalf("%s, there have been %d imports; want %d", when, got, want)
		}
	}
	var together sync.WaitGroup
	together.Go(func() { train("a") })
	together.Go(func() { train("b") })
	together.Wait()
	imports("after two runs at once", 1)
	train("c")
	imports("with nothing new but runs", 1)
	put(t, filepath.Join(project, "enemy.gd"), "class_name Enemy\n")
	train("d")
	imports("with a new class", 2)
	put(t, filepath.Join(project, ".godot", "global_script_class_cache.cfg"), "from another branch")
	train("e")
	imports("with a stale cache", 3)

	obstacle := put(t, filepath.Join(project, "partly"), "")
	put(t, filepath.Join(project, "enemy.gd"), "class_name Foe\n")
	printed := typeCommand(t, 3, "check", "godot:"+project, "--set", "godot.engine="+engine)
	mentions(t, printed, "Could not find base class")
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	train("f")
	imports("after an import that did not do", 5)
}

// The game is run as a build, since a project that fails to start is imported again, and other tests share this one.
func TestAScriptThatDoesNotParseIsTheCause(t *testing.T) {
	game := put(t, filepath.Join(t.TempDir(), "game"), "#!/bin/sh\n"+playArena(t))
	t.Parallel()
	broken := put(t, filepath.Join(t.TempDir(), "broken.gd"), "extends Node\nfunc (\n")
	printed := typeCommand(t, 3, "check", "godot:"+game, "--set", "env.ship="+broken)
	mentions(t, printed, "fault env.error: a script of the game had an error as it started", "Parse Error",
		"broken.gd:2")
}
