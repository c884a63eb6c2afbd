package rundir

import (
	"errors"
	"io"
	"os"
)

// A sweep's folder is held as a run's is, and has files of its own.

// Root gives the folder, for a file that Replace cannot write. If it has been removed, it makes another,
// with the files that are kept. The result is good until the next write.
func (d *Dir) Root() (*os.Root, error) {
	f, err := d.ensureFolder()
	if err != nil {
		return nil, err
	}
	return f.Root, nil
}

// Remember is Keep for a file that is already there, or that can wait for the next write.
func (d *Dir) Remember(name string, write func(io.Writer) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.kept[name] = write
}

// Remove removes files or folders, unless the folder that held them has been lost or closed.
func (d *Dir) Remove(names ...string) {
	for _, name := range names {
		if f := d.current(); f.owned() {
			_ = f.RemoveAll(name)
		}
	}
}

// WriteFailure is the error for a file that could not be written, or nil if there is no cause.
func WriteFailure(path string, cause error) error {
	if cause == nil {
		return nil
	}
	return &writeError{path, cause}
}

// IsWriteFailure reports whether an error is the fault of where a run is stored, and not of the run.
func IsWriteFailure(err error) bool {
	_, failed := errors.AsType[*writeError](err)
	return failed || isFull(err)
}
