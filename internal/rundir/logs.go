package rundir

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/surefoot-rl/surefoot/internal/finding"
)

// Metrics is metrics.jsonl: one JSON object on each line.
type Metrics struct {
	file *os.File
	// Size is the length of the lines so far, which a checkpoint records.
	Size int64
}

// OpenMetrics keeps the first size bytes of the run's metrics. What is past them describes
// steps after the checkpoint, which are about to be taken again.
func (d *Dir) OpenMetrics(size int64) (*Metrics, error) {
	path := filepath.Join(d.Path, MetricsFile)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, &writeError{path, err}
	}
	m := &Metrics{file: file}
	if m.Size, err = wholeLines(file, size); err == nil {
		err = file.Truncate(m.Size)
	}
	if err != nil {
		_ = file.Close()
		return nil, &writeError{path, err}
	}
	return m, nil
}

// wholeLines is the length of the whole lines among a file's first size bytes.
func wholeLines(file *os.File, size int64) (int64, error) {
	end, err := file.Seek(0, io.SeekEnd)
	block := make([]byte, 1<<12)
	for end = min(end, size); end > 0 && err == nil; {
		block = block[:min(end, int64(len(block)))]
		end -= int64(len(block))
		_, err = file.ReadAt(block, end)
		if last := bytes.LastIndexByte(block, '\n'); last >= 0 {
			return end + int64(last) + 1, err
		}
	}
	return 0, err
}

// Append writes one line, whole or not at all.
func (m *Metrics) Append(record any) error {
	line, err := json.Marshal(record)
	if err != nil {
		return fmt.Errorf("cannot record metrics: %w", err)
	}
	if _, err := m.file.WriteAt(append(line, '\n'), m.Size); err != nil {
		_ = m.file.Truncate(m.Size)
		return &writeError{m.file.Name(), err}
	}
	m.Size += int64(len(line)) + 1
	return nil
}

// Sync makes the lines as durable as the checkpoint that is about to count them.
func (m *Metrics) Sync() error {
	if err := m.file.Sync(); err != nil {
		return &writeError{m.file.Name(), err}
	}
	return nil
}

// Close closes the file.
func (m *Metrics) Close() error { return m.file.Close() }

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
