package tests

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// notes lists what processes.py has noted in a folder, of one kind.
func notes(folder, kind string) []string {
	names, _ := fs.Glob(os.DirFS(folder), kind+"-*")
	for i := range names {
		names[i] = strings.TrimPrefix(names[i], kind+"-")
	}
	return names
}

func TestPythonProcesses(t *testing.T) {
	t.Parallel()
	type sharing struct {
		setting   string
		processes int
	}
	each(t, map[string]sharing{
		"shared":   {"workers=2", 2},
		"isolated": {"python.isolate=true", 3},
	}, func(t *testing.T, c sharing) {
		folder := t.TempDir()
		r := train(t, "processes.py:Parent", "worlds=3", "env.folder="+folder, c.setting).finished()
		if pids, closed := notes(folder, "pid"), notes(folder, "closed"); len(pids) != c.processes || len(closed) != 3 {
			t.Errorf("processes %v closed worlds %v; want %d processes and 3 worlds", pids, closed, c.processes)
		}
		logs, _ := filepath.Glob(filepath.Join(r.Run, "*.log"))
		if len(logs) != 1 {
			t.Fatalf("the run's logs are %v; want one", logs)
		}
		printed, _ := os.ReadFile(logs[0])
		mentions(t, string(printed), "a world is made", "closing")
	})
}

func TestPythonLeavesNothingInAProject(t *testing.T) {
	t.Parallel()
	project := t.TempDir()
	sources := map[string]string{"game.py": "from parts import Cue\n", "parts.py": "from single import Cue\n"}
	for name, text := range sources {
		if err := os.WriteFile(filepath.Join(project, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	train(t, filepath.Join(project, "game.py")+":Cue", "steps=200").finished()
	if files, _ := os.ReadDir(project); len(files) != 2 {
		t.Errorf("the project now holds %v", files)
	}
}
