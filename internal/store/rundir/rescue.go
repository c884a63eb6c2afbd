package rundir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

var errLost = errors.New("the run's folder has been removed")

// Path is where the run is now.
func (d *Dir) Path() string { return d.current().path() }

func (d *Dir) current() *folder {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.folder
}

// Tell sets the log that gets a warning if the run has to be saved elsewhere.
func (d *Dir) Tell(log *finding.Log) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.log = log
}

// Keep is Replace for a file that a resume needs. It is written again if it is removed while the run lives.
func (d *Dir) Keep(name string, write func(io.Writer) error) error {
	if err := d.Replace(name, write); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.kept[name] = write
	return nil
}

// KeepExisting does what Keep does for the files that are already there and that match a pattern.
func (d *Dir) KeepExisting(patterns ...string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, pattern := range patterns {
		names, _ := fs.Glob(d.folder.FS(), pattern)
		for _, name := range names {
			if data, err := d.folder.ReadFile(name); err == nil {
				d.kept[filepath.FromSlash(name)] = Bytes(data)
			}
		}
	}
}

// FilesMissing reports whether something that the run has saved is gone, so that it should save now.
func (d *Dir) FilesMissing() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, err := d.folder.Stat(ConfigFile)
	return err != nil || !d.folder.owned()
}

// ensureFolder gives a folder that this process owns, with all that a resume needs besides a checkpoint.
func (d *Dir) ensureFolder() (*folder, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.folder.owned() {
		if err := d.rescue(); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.kept)) {
		if _, err := d.folder.Lstat(name); errors.Is(err, fs.ErrNotExist) {
			if err := d.folder.replace(d.newPartial(), name, true, d.kept[name]); err != nil {
				return nil, err
			}
		}
	}
	if d.metrics != nil {
		return d.folder, d.metrics.follow(d.folder, d.newPartial)
	}
	return d.folder, nil
}

// rescue moves the run to a new folder: beside the lost one, or else wherever one can be made.
func (d *Dir) rescue() (err error) {
	lost := d.folder.path()
	if !d.folder.lock.Locked() {
		return &writeError{lost, os.ErrClosed}
	}
	name := filepath.Base(lost) + "-rescued"
	home, _ := os.UserHomeDir()
	for _, parent := range []string{filepath.Dir(lost), filepath.Join(home, "surefoot-runs"), os.TempDir()} {
		var f *folder
		if f, err = newFolder(filepath.Join(parent, name)); err != nil {
			continue
		}
		_ = d.folder.close()
		d.folder, d.damaged = f, nil
		if d.log != nil {
			d.log.Add(finding.Apart(finding.New(finding.Warning, "run.rescued",
				fmt.Sprintf("%s was removed while it trained, so the run is now saved in %s", lost, f.path()),
				"No training was lost. To score it: surefoot eval "+shell.Quote(f.path())), f.path()))
		}
		return nil
	}
	return &writeError{lost, fmt.Errorf("%w, and no other can be made: %w", errLost, bare(err))}
}

func newFolder(wanted string) (*folder, error) {
	if err := os.MkdirAll(filepath.Dir(wanted), 0o777); err != nil {
		return nil, err
	}
	for {
		path := unused(wanted)
		if err := os.Mkdir(path, 0o777); err == nil {
			return lockFolder(path)
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
}
