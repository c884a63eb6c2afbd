package rundir

import (
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/surefoot-rl/surefoot/internal/finding"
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
	path  string
	file  *os.File
	size  int64
	log   *finding.Log // until it has been told of trouble
}

// Attach sends the output, past and future, to the run's folder.
func (o *Output) Attach(d *Dir, log *finding.Log) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.path, o.log = filepath.Join(d.Path, OutputFile), log
	o.append(o.early)
	o.early = nil
}

// Write implements io.Writer.
func (o *Output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.path != "" {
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
	if o.file != nil && o.size > maxOutputFile {
		_, _ = o.file.Close(), os.Rename(o.path, o.path+".1")
		o.file = nil
	}
	if o.file == nil {
		file, err := os.OpenFile(o.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		if err != nil {
			o.warn(err)
			return
		}
		o.file = file
		o.size, _ = file.Seek(0, io.SeekEnd)
	}
	n, err := o.file.Write(text)
	if o.size += int64(n); err != nil {
		o.warn(err)
	}
}

func (o *Output) warn(err error) {
	if o.log != nil {
		o.log.Add(finding.New(finding.Warning, "log.lost", (&writeError{o.path, err}).Error(),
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
	o.path, o.file = "", nil
}
