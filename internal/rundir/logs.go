package rundir

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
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
	file, err := os.OpenFile(filepath.Join(d.Path, MetricsFile), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	m := &Metrics{file: file}
	if m.Size, err = file.Seek(0, io.SeekEnd); err == nil && m.Size > size {
		m.Size, err = size, file.Truncate(size)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return m, nil
}

// Append writes one line.
func (m *Metrics) Append(record any) error {
	line, err := json.Marshal(record)
	if err == nil {
		_, err = m.file.WriteAt(append(line, '\n'), m.Size)
	}
	if err != nil {
		return fmt.Errorf("cannot record metrics: %w", err)
	}
	m.Size += int64(len(line)) + 1
	return nil
}

// Sync makes the lines as durable as the checkpoint that is about to count them.
func (m *Metrics) Sync() error { return m.file.Sync() }

// Close closes the file.
func (m *Metrics) Close() error { return m.file.Close() }

// The most of an environment's output that is held before the run has a folder, and in one file.
const (
	maxEarlyOutput = 1 << 20
	maxOutputFile  = 16 << 20
)

// Output takes what an environment prints, from any goroutine. Its memory and its files are
// bounded: a full env.log becomes env.log.1. Trouble with it never stops a run.
type Output struct {
	mu    sync.Mutex
	early []byte
	path  string
	file  *os.File
	size  int64
}

// Attach sends the output, past and future, to the run's folder.
func (o *Output) Attach(d *Dir) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.path = filepath.Join(d.Path, OutputFile)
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
			return
		}
		o.file = file
		o.size, _ = file.Seek(0, io.SeekEnd)
	}
	n, _ := o.file.Write(text)
	o.size += int64(n)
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
