package rundir

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// A file or a report has such a name, at the top of the run, while it is being written.
var partialName = regexp.MustCompile(`^\.partial(-\d+)?$`)

// IsTransient reports whether a path within a run is a lock or is being written, and so is no part of a copy.
func IsTransient(path string) bool {
	parts := strings.Split(filepath.ToSlash(path), "/")
	return strings.HasSuffix(path, lockFile) || slices.ContainsFunc(parts, partialName.MatchString)
}

// Bytes is the writer of a file whose contents are at hand.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Replace writes a file of the run whole or not at all, even across a power cut. If the run's
// folder is gone, it makes another. Several goroutines may call it at once.
func (d *Dir) Replace(name string, write func(io.Writer) error) error {
	return d.withFolder(func(f *folder) error { return f.replace(d.newPartial(), name, true, write) })
}

// withFolder does some writing in a folder that is this process's own, and again if that is removed meanwhile.
func (d *Dir) withFolder(write func(*folder) error) error {
	for tries := 1; ; tries++ {
		f, err := d.ensureFolder()
		if err == nil {
			err = write(f)
		}
		if tries == 3 || d.current().owned() && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
}

// replace is for a file that is not worth a new folder. Unless it is durable, it does not wait for the disk.
func (d *Dir) replace(name string, durable bool, write func(io.Writer) error) error {
	f := d.current()
	if !f.owned() {
		return &writeError{f.path(), errLost}
	}
	return f.replace(d.newPartial(), name, durable, write)
}

func (f *folder) replace(partial, name string, durable bool, write func(io.Writer) error) error {
	err := f.write(partial, durable, write)
	if err == nil && durable {
		err = f.publish(partial, name)
	} else if err == nil {
		err = f.rename(partial, name)
	}
	if err != nil {
		_ = f.Remove(partial)
		return f.failed(name, err)
	}
	return nil
}

func (f *folder) write(name string, durable bool, write func(io.Writer) error) error {
	file, err := f.Create(name)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	err = cmp.Or(write(buffered), buffered.Flush())
	if err == nil && durable {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

func (d *Dir) newPartial() string { return fmt.Sprint(".partial-", d.partials.Add(1)) }

// publish gives a finished file or folder its name.
func (f *folder) publish(partial, name string) error {
	if err := f.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if err := f.rename(partial, name); err != nil {
		return err
	}
	// The new name must reach the disk before an older checkpoint is removed. Not every system can sync a folder.
	if parent, err := f.Open(filepath.Dir(name)); err == nil {
		_ = parent.Sync()
		_ = parent.Close()
	}
	return nil
}

// removePartials clears up after a process that was killed as it wrote.
func (f *folder) removePartials() {
	entries, _ := f.list(".")
	for _, entry := range entries {
		if partialName.MatchString(entry.Name()) {
			_ = f.RemoveAll(entry.Name())
		}
	}
}

func (f *folder) failed(name string, cause error) error {
	return &writeError{filepath.Join(f.path(), name), cause}
}

// writeError is a file of the run that could not be written.
type writeError struct {
	path  string
	cause error
}

func (e *writeError) Unwrap() error { return e.cause }

func (e *writeError) Error() string {
	if isFull(e.cause) {
		return fmt.Sprintf("cannot write %s: the disk is full (%v)", e.path, bare(e.cause))
	}
	if isHeld(e.cause) {
		return fmt.Sprintf("cannot write %s: another program may have it open (%v)", e.path, bare(e.cause))
	}
	return fmt.Sprintf("cannot write %s: %v", e.path, bare(e.cause))
}

// bare strips the system's error of the paths around it.
func bare(err error) error {
	if e, ok := errors.AsType[*os.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}

// Explain turns a failure to write, once the run has ended, into an error that says what has
// been kept and how to go on. It returns any other error as it is.
func (d *Dir) Explain(err error) error {
	failed, ok := errors.AsType[*writeError](err)
	if !ok {
		return err
	}
	path := d.Path()
	kept := "The run has no checkpoint yet."
	remedy, next := "Once that is mended", "go on: surefoot resume "+shell.Quote(path)
	names, _ := checkpoints(os.DirFS(path))
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(d.damaged, name) })
	if len(names) > 0 {
		kept = "The last good checkpoint, of step " + stepOf(names[0]) + ", is kept."
	}
	if isFull(failed) {
		remedy = "Once there is room"
	}
	if _, err := os.Stat(filepath.Join(path, ConfigFile)); err != nil {
		next = "give the command again"
	}
	return fmt.Errorf("%w\n  %s\n  %s, %s", failed, kept, remedy, next)
}
