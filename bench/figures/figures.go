// Package figures is what the benchmarks have in common in reading their results.
package figures

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// ReadMetrics reads a run's metrics, but for a last line that a kill has cut short.
func ReadMetrics(run string) ([]rundir.Line, error) {
	text, err := os.ReadFile(filepath.Join(run, rundir.MetricsFile))
	if err != nil {
		return nil, err
	}
	var lines []rundir.Line
	for row := range bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1]) {
		var line rundir.Line
		if err := json.Unmarshal(row, &line); err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}

// Median takes at least one value.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
