// Package venv makes the Python environments that the tests and the benchmark use.
package venv

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// Ensure gives the interpreter of a virtual environment that has the requirements installed.
// It does nothing if that is so already, and several processes may call it at once. The flags are for pip.
func Ensure(folder, requirements string, flags ...string) (python string, err error) {
	if folder, err = filepath.Abs(folder); err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(folder); err == nil { // venv refuses a symbolic link
		folder = target
	}
	system := "python3"
	python = filepath.Join(folder, "bin", "python")
	if runtime.GOOS == "windows" {
		system = "python"
		python = filepath.Join(folder, "Scripts", "python.exe")
	}
	wanted, err := os.ReadFile(requirements)
	if err != nil {
		return "", err
	}
	lock := flock.New(folder + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	stamp := filepath.Join(folder, "installed.txt")
	if installed, _ := os.ReadFile(stamp); bytes.Equal(installed, wanted) {
		return python, nil
	}
	fmt.Fprintln(os.Stderr, "Installing", requirements, "in", folder)
	create := []string{system, "-m", "venv", folder}
	install := append([]string{python, "-m", "pip", "install", "--quiet", "-r", requirements}, flags...)
	for _, command := range [][]string{create, install} {
		if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("%v: %w\n%s", command, err, out)
		}
	}
	return python, os.WriteFile(stamp, wanted, 0o666)
}
