package rundir

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// The most of an environment's output that is held before the run has a folder, and in one file.
const (
	maxEarlyOutput = 1 << 20
	maxOutputFile  = 16 << 20
)

// Output takes what an environment prints, from any goroutine. Its memory and its files are
// bounded: a full env.log becomes env.log.1. Trouble with it is a warning, and never stops a run.
type Output struct {
	mu    sync.Mutex
	early []byte
	// root gives the folder for the file, once there is one. The file is open in opened.
	root   func() *os.Root
	opened *os.Root
	file   *os.File
	size   int64
	log    *finding.Log // until it has been told of trouble
}

// Attach sends the output, past and future, to the run's folder.
func (o *Output) Attach(d *Dir, log *finding.Log) {
	o.attach(func() *os.Root { return d.current().Root }, log)
}

// AttachTo is Attach for a run that another process has locked. The caller closes the root.
func (o *Output) AttachTo(run *os.Root) { o.attach(func() *os.Root { return run }, nil) }

func (o *Output) attach(root func() *os.Root, log *finding.Log) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.root, o.log = root, log
	o.append(o.early)
	o.early = nil
}

// Write implements io.Writer.
func (o *Output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.root != nil {
		o.append(text)
	} else if len(o.early) < maxEarlyOutput {
		o.early = append(o.early, text...)
	}
	return len(text), nil
}

func (o *Output) append(text []byte) {
	if len(text) == 0 {
		return
	}
	root := o.root()
	if o.file != nil && (o.size > maxOutputFile || root != o.opened) {
		_ = o.file.Close()
		_ = root.Rename(OutputFile, OutputFile+".1")
		o.file = nil
	}
	if o.file == nil {
		o.opened = root
		file, err := root.OpenFile(OutputFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		if err != nil {
			o.warn(err)
			return
		}
		o.file = file
		o.size, _ = file.Seek(0, io.SeekEnd)
	}
	n, err := o.file.Write(text)
	o.size += int64(n)
	if err != nil {
		o.warn(err)
	}
}

func (o *Output) warn(err error) {
	// A folder that is gone has a finding of its own, and one that is closed belongs to a run that has ended.
	if o.log != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrClosed) {
		failed := &writeError{filepath.Join(o.opened.Name(), OutputFile), err}
		o.log.Add(finding.New(finding.Warning, "log.lost", failed.Error(),
			"What the environment prints is dropped while that lasts. Training goes on."))
		o.log = nil
	}
}

// Close closes the file, if there is one.
func (o *Output) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file != nil {
		_ = o.file.Close()
	}
	o.root, o.file = nil, nil
}
