package rundir

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// lockTimeout is for a process that has just been killed, and has yet to let go of the lock.
const lockTimeout = time.Second

// folder is a locked folder, held open. Names within it cannot lead out of it, even through a link.
type folder struct {
	*os.Root
	lock   *flock.Flock
	locked fs.FileInfo // the lock's file

	mu   sync.Mutex
	name string // where it was last seen
}

func lockFolder(path string) (*folder, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	f := &folder{Root: root, lock: flock.New(filepath.Join(path, lockFile)), name: path}
	if info, err := root.Lstat(lockFile); err == nil && !info.Mode().IsRegular() {
		_ = root.Remove(lockFile) // a link would have the lock made somewhere else
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	if _, err = f.lock.TryLockContext(ctx, lockTimeout/50); err == nil {
		f.locked, err = f.lock.Stat()
	}
	if err != nil {
		_ = f.close()
		return nil, err
	}
	return f, nil
}

// owned reports whether the folder still has the lock that this process holds. If not, it has
// been removed or emptied, and another process may have taken it.
func (f *folder) owned() bool {
	info, err := f.Stat(lockFile)
	return err == nil && os.SameFile(info, f.locked)
}

// path is where the folder is now, or else where it was last seen.
func (f *folder) path() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.isAt(f.name) {
		return f.name
	}
	if now := locate(f.Root); f.isAt(now) {
		f.name = shortened(now)
	}
	return f.name
}

func (f *folder) isAt(path string) bool {
	info, err := os.Stat(filepath.Join(path, lockFile))
	return path != "" && err == nil && os.SameFile(info, f.locked)
}

// shortened gives a path from the working folder, if it is beneath that.
func shortened(path string) string {
	here, _ := os.Getwd()
	here, _ = filepath.EvalSymlinks(here)
	if within, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(within) {
		return within
	}
	return path
}

func (f *folder) list(name string) ([]fs.DirEntry, error) { return fs.ReadDir(f.FS(), name) }

func (f *folder) close() error { return cmp.Or(f.lock.Unlock(), f.Close()) }

// CheckLinks refuses a run that could not be saved, because a link leads out of its folder.
func (d *Dir) CheckLinks() error {
	f := d.current()
	for _, name := range []string{checkpointsDir, faultsDir, opponentsDir, model.PastSelvesDir, MetricsFile} {
		link, err := f.Lstat(name)
		if err != nil || link.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		if _, err := f.Stat(name); err != nil {
			return finding.Refuse(
				filepath.Join(f.path(), name)+" is a link that leads out of the run, "+
					"and a run writes only in its own folder",
				"Put what it leads to in its place. To use another disk, move the whole run there, and link to that.")
		}
	}
	return nil
}
