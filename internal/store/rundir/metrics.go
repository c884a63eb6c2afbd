package rundir

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Line is one line of metrics.
type Line struct {
	Steps          int64                         `json:"steps"`
	Seconds        float64                       `json:"seconds"`
	StepsPerSecond float64                       `json:"steps_per_second"`
	Time           map[string]float64            `json:"time"`
	Counts         map[string]int64              `json:"counts,omitempty"`
	World          map[string]float64            `json:"world,omitempty"`
	Parameters     map[string]float64            `json:"parameters,omitempty"`
	Cluster        map[string]float64            `json:"cluster,omitempty"`
	Groups         map[string]map[string]float64 `json:"groups"`
}

// Metrics is metrics.jsonl: one JSON object on each line. TensorBoard's events mirror it.
type Metrics struct {
	mu     sync.Mutex
	file   *os.File
	events *events
	size   int64
}

// OpenMetrics keeps the first size bytes of the run's metrics. What is past them describes
// steps after the checkpoint, which are about to be taken again.
func (d *Dir) OpenMetrics(size int64) (*Metrics, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	m := &Metrics{size: size}
	if err := m.open(d.folder, d.newPartial()); err != nil {
		return nil, err
	}
	d.metrics = m
	return m, nil
}

func (m *Metrics) open(f *folder, partial string) error {
	file, err := f.OpenFile(MetricsFile, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return f.failed(MetricsFile, err)
	}
	size, err := wholeLines(file, m.size)
	if err == nil {
		err = file.Truncate(size)
	}
	if err != nil {
		_ = file.Close()
		return f.failed(MetricsFile, err)
	}
	events, err := f.mirror(partial, io.NewSectionReader(file, 0, size))
	if err != nil {
		_ = file.Close()
		return err
	}
	_ = m.close()
	m.file, m.size = file, size
	m.events = events
	return nil
}

// follow writes the lines so far again, if the open file is no longer the folder's.
func (m *Metrics) follow(f *folder, newPartial func() string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.file == nil {
		return nil
	}
	open, _ := m.file.Stat()
	if named, err := f.Stat(MetricsFile); err == nil && os.SameFile(open, named) {
		return nil
	}
	err := f.replace(newPartial(), MetricsFile, true, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(m.file, 0, m.size))
		return err
	})
	if err != nil {
		return err
	}
	return m.open(f, newPartial())
}

// Size is the length of the lines so far, which a checkpoint records.
func (m *Metrics) Size() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.size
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
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, err := m.file.WriteAt(append(line, '\n'), m.size); err != nil {
		_ = m.file.Truncate(m.size)
		return &writeError{m.file.Name(), err}
	}
	m.size += int64(len(line)) + 1
	return m.events.append(record)
}

// Sync makes the lines as durable as the checkpoint that is about to count them.
func (m *Metrics) Sync() error {
	m.mu.Lock()
	file := m.file
	m.mu.Unlock()
	// One that is closed has just been copied to a new folder, and synced there.
	if err := file.Sync(); err != nil && !errors.Is(err, fs.ErrClosed) {
		return &writeError{file.Name(), err}
	}
	return nil
}

// Close closes the files.
func (m *Metrics) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.close()
}

func (m *Metrics) close() error {
	if m.file == nil {
		return nil
	}
	err := cmp.Or(m.file.Close(), m.events.file.Close())
	m.file = nil
	return err
}

// LatestMetric gives each group's latest value of a metric.
// It reports whether the run has any metrics.
func LatestMetric(run, name string) (byGroup map[string]float64, found bool) {
	file, err := os.Open(filepath.Join(run, MetricsFile))
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	size, _ := file.Seek(0, io.SeekEnd)
	byGroup = map[string]float64{}
	for line := range readLines(io.NewSectionReader(file, 0, size), max(0, size-tailBytes)) {
		found = true
		for group, metrics := range line.Groups {
			if value, has := metrics[name]; has {
				byGroup[group] = value
			}
		}
	}
	return byGroup, found
}
