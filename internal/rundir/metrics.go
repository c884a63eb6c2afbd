package rundir

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Line is one line of metrics.
type Line struct {
	Steps          int64                         `json:"steps"`
	Seconds        float64                       `json:"seconds"`
	StepsPerSecond float64                       `json:"steps_per_second"`
	Time           map[string]float64            `json:"time"`
	Counts         map[string]int64              `json:"counts,omitempty"`
	World          map[string]float64            `json:"world,omitempty"`
	Cluster        map[string]float64            `json:"cluster,omitempty"`
	Groups         map[string]map[string]float64 `json:"groups"`
}

// Metrics is metrics.jsonl: one JSON object on each line. TensorBoard's events mirror it.
type Metrics struct {
	file   *os.File
	events *events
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
	if m.events, err = d.mirror(io.NewSectionReader(file, 0, m.Size)); err != nil {
		_ = file.Close()
		return nil, err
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
func (m *Metrics) Append(record Line) error {
	line, err := json.Marshal(record)
	if err != nil {
		return fmt.Errorf("cannot record metrics: %w", err)
	}
	if _, err := m.file.WriteAt(append(line, '\n'), m.Size); err != nil {
		_ = m.file.Truncate(m.Size)
		return &writeError{m.file.Name(), err}
	}
	m.Size += int64(len(line)) + 1
	return m.events.append(record)
}

// Sync makes the lines as durable as the checkpoint that is about to count them.
func (m *Metrics) Sync() error {
	if err := m.file.Sync(); err != nil {
		return &writeError{m.file.Name(), err}
	}
	return nil
}

// Close closes the files.
func (m *Metrics) Close() error { return cmp.Or(m.file.Close(), m.events.file.Close()) }
