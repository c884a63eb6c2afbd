package python

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// FindPython finds the interpreter that was asked for, which may be given as its virtual
// environment, or else the active one.
func FindPython(wanted string) (string, error) {
	within := filepath.Join("bin", "python")
	onPath := []string{"python3", "python"}
	if runtime.GOOS == "windows" {
		within = filepath.Join("Scripts", "python.exe")
		onPath = []string{"python", "py"}
	}
	const advice = "Activate the environment that has your packages, or name its interpreter: --python PATH"
	if wanted != "" {
		conda := filepath.Join(wanted, "python.exe") // on Windows
		if path := firstProgram(wanted, filepath.Join(wanted, within), conda); path != "" {
			return path, nil
		}
		return "", finding.Refuse(fmt.Sprintf("there is no Python at %s", wanted), advice)
	}
	var candidates []string
	if root := os.Getenv("VIRTUAL_ENV"); root != "" {
		candidates = append(candidates, filepath.Join(root, within))
	}
	if self, err := os.Executable(); err == nil { // a wheel puts the binary in its environment
		if root := filepath.Dir(filepath.Dir(self)); exists(filepath.Join(root, "pyvenv.cfg")) {
			candidates = append(candidates, filepath.Join(root, within))
		}
	}
	for _, name := range onPath {
		for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
			if filepath.IsAbs(folder) {
				candidates = append(candidates, filepath.Join(folder, name))
			}
		}
	}
	for _, candidate := range candidates {
		if path := firstProgram(candidate); path != "" && !isStoreStub(path) {
			return path, nil
		}
	}
	return "", finding.Refuse("there is no Python on the PATH", advice)
}

// firstProgram gives the path of the first of these that can be run, or nothing.
func firstProgram(names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// isStoreStub picks out the python.exe that Windows has before any is installed, and that only offers the Store.
// The Store's real Python has the same path, so it has to be run.
func isStoreStub(path string) bool {
	if !strings.EqualFold(filepath.Base(filepath.Dir(path)), "WindowsApps") {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	return exec.CommandContext(ctx, path, "--version").Run() != nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
