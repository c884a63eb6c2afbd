package recording

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
)

const (
	syncEvery = time.Second
	// maxLife keeps a chunk's length within its four bytes.
	maxLife = 1 << 31
)

// Writer adds lives to a file, each in one write, so that a crash loses none that has ended.
type Writer struct {
	// Earlier counts the lives that the file had.
	Earlier int
	// Added counts what has been written since.
	Added results.Recorded

	path     string
	lock     *flock.Flock
	known    Recording // without its lives
	size     int64     // of what is intact
	file     *os.File  // nil until there is something to write
	syncedAt time.Time
}

// Open readies a new recording, or one to add to. Until the first Add, it changes no recording.
func Open(path string, header Header, log *finding.Log) (_ *Writer, err error) {
	w := &Writer{path: path, lock: flock.New(path + ".lock"), known: Recording{Header: header}}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, finding.Refuse("cannot make the recording's folder: " + err.Error())
	}
	if locked, err := w.lock.TryLock(); err != nil {
		return nil, finding.Refuse("cannot write the recording: " + err.Error())
	} else if !locked {
		return nil, finding.Refuse("another process is recording to " + path)
	}
	if err := w.readEarlier(log); err != nil {
		_ = w.Close()
		return nil, finding.Refuse(fmt.Sprintf("cannot add to %s: %v", path, err),
			"It has not been changed. Name a new file.")
	}
	return w, nil
}

func (w *Writer) readEarlier(log *finding.Log) error {
	raw, err := os.ReadFile(w.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(raw) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	earlier, damage, err := Parse(raw)
	w.size = int64(len(raw))
	if err != nil {
		return err
	}
	if damage != nil && !damage.Torn {
		return fmt.Errorf("it is damaged after %d lives", len(earlier.Lives))
	} else if damage != nil {
		w.size = int64(damage.Intact)
		log.Add(damage.Warning(w.path, len(earlier.Lives)))
	}
	w.Earlier, w.known.Groups = len(earlier.Lives), earlier.Groups
	return nil
}

// Check refuses a group that the file has with other spaces.
func (w *Writer) Check(g env.Group) error {
	trial := Recording{Groups: slices.Clip(w.known.Groups)}
	if err := trial.Declare(g); err != nil {
		return finding.Refuse("cannot add to "+w.path, err.Error(), "It has not been changed. Name a new file.")
	}
	return nil
}

// Add writes a life of a group that has passed Check.
func (w *Writer) Add(g env.Group, l Life) (err error) {
	var out []byte
	if w.size == 0 {
		out = w.known.opening()
	}
	if w.known.Group(g.Name) == nil {
		if err := w.known.Declare(g); err != nil {
			return err
		}
		out = append(out, jsonChunk(groupChunk, w.known.Group(g.Name).Group)...)
	}
	out = append(out, w.known.lifeChunk(l)...)
	if len(out) > maxLife {
		return fmt.Errorf("a life of %d steps is over 2 GiB, which is the limit for a recording; "+
			"lower max_episode_steps", len(l.Reward))
	}
	if w.file == nil {
		if w.file, err = os.OpenFile(w.path, os.O_WRONLY|os.O_CREATE, 0o666); err == nil {
			err = w.file.Truncate(w.size)
		}
	}
	if err == nil {
		_, err = w.file.WriteAt(out, w.size)
	}
	w.size += int64(len(out))
	if err == nil && time.Since(w.syncedAt) > syncEvery {
		err = w.file.Sync()
		w.syncedAt = time.Now()
	}
	if err != nil {
		return fmt.Errorf("cannot write the recording, which keeps the lives before this one: %w", err)
	}
	w.Added.Episodes++
	w.Added.Steps += int64(len(l.Reward))
	return nil
}

// Close puts everything on the disk.
func (w *Writer) Close() (err error) {
	if w.file != nil {
		err = errors.Join(w.file.Sync(), w.file.Close())
	}
	_ = w.lock.Unlock()
	_ = os.Remove(w.lock.Path())
	return err
}
