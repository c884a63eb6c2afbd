package rundir

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/surefoot-rl/surefoot/internal/shell"
)

// A file or a report has such a name, at the top of the run, while it is being written.
var partialName = regexp.MustCompile(`^\.partial(-\d+)?$`)

// IsPassing reports whether a path within a run is a lock or is being written, and so is no part of a copy.
func IsPassing(path string) bool {
	return strings.HasSuffix(path, lockFile) || slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), partialName.MatchString)
}

// Replace writes a file of the run whole or not at all, even across a power cut.
// Several goroutines may call it at once.
func (d *Dir) Replace(name string, write func(io.Writer) error) error {
	return d.replace(name, true, write)
}

func (d *Dir) replace(name string, durable bool, write func(io.Writer) error) (err error) {
	path := filepath.Join(d.Path, name)
	partial := d.newPartial()
	defer func() {
		if err != nil {
			_ = os.Remove(partial)
			err = &writeError{path, err}
		}
	}()
	file, err := os.Create(partial)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	if !durable {
		if err := cmp.Or(write(buffered), buffered.Flush(), file.Close()); err != nil {
			return err
		}
		return robustio.Rename(partial, path)
	}
	if err := cmp.Or(write(buffered), buffered.Flush(), file.Sync(), file.Close()); err != nil {
		return err
	}
	return publish(partial, path)
}

func (d *Dir) newPartial() string {
	return filepath.Join(d.Path, fmt.Sprint(".partial-", d.partials.Add(1)))
}

// publish gives a finished file or folder its name.
func publish(partial, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// On Windows a rename fails while a reader or a virus scanner has either file open, so this one tries again.
	if err := robustio.Rename(partial, path); err != nil {
		return err
	}
	// The new name must reach the disk before an older checkpoint is removed. Not every system can sync a folder.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return nil
}

// removePartials clears up after a process that was killed as it wrote.
func (d *Dir) removePartials() {
	entries, _ := os.ReadDir(d.Path)
	for _, entry := range entries {
		if partialName.MatchString(entry.Name()) {
			_ = os.RemoveAll(filepath.Join(d.Path, entry.Name()))
		}
	}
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
	kept, remedy, next := "The run has no checkpoint yet.", "Once that is mended", "go on: surefoot resume "+shell.Quote(d.Path)
	paths, _ := checkpoints(d.Path)
	if paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(d.damaged, path) }); len(paths) > 0 {
		kept = "The last good checkpoint, of step " + stepOf(paths[0]) + ", is kept."
	}
	if isFull(failed) {
		remedy = "Once there is room"
	}
	if _, err := os.Stat(filepath.Join(d.Path, ConfigFile)); err != nil {
		next = "give the command again"
	}
	return fmt.Errorf("%w\n  %s\n  %s, %s", failed, kept, remedy, next)
}
