package rundir

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// Wine 8 lacks the call with which os.Root deletes, and says so with an error for which Go has no fallback.
// These methods then delete by path, or old checkpoints would pile up.

func (f *folder) Remove(name string) error { return f.orByPath(f.Root.Remove(name), os.Remove, name) }

func (f *folder) RemoveAll(name string) error {
	return f.orByPath(f.Root.RemoveAll(name), os.RemoveAll, name)
}

func (f *folder) orByPath(err error, remove func(path string) error, name string) error {
	if errors.Is(err, windows.ERROR_INVALID_FUNCTION) {
		return remove(filepath.Join(f.path(), name))
	}
	return err
}
