//go:build unix

package python

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheStoresStubHidesNoPython(t *testing.T) {
	root := t.TempDir()
	program := func(folder, name, script string) string {
		path := filepath.Join(root, folder, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700) // writing tells if it failed
		if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
		return path
	}
	finds := func(want string) {
		t.Helper()
		if got, _ := FindPython(""); got != want {
			t.Errorf("found %q; want %q", got, want)
		}
	}
	t.Setenv("VIRTUAL_ENV", "")
	t.Setenv("PATH", filepath.Join(root, "WindowsApps")+":"+filepath.Join(root, "later"))
	program("WindowsApps", "python3", "exit 49")
	finds("")
	finds(program("later", "python", ""))  // the second name, as py is on Windows
	finds(program("later", "python3", "")) // the first, further along the PATH
	finds(program("WindowsApps", "python3", "exit 0"))
}
