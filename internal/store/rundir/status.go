package rundir

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
)

// StatusFile is how a run is doing now. Nothing that training needs is in it.
const StatusFile = "status.json"

// StatusEvery is how often a living run writes its status.
const StatusEvery = time.Second

const (
	statusVersion = 1
	maxStatus     = 16 << 20
)

// Status is the contents of StatusFile.
type Status struct {
	Version int `json:"version"`
	// Status stays at running if the process was killed. Updated then grows old.
	Status  results.Status `json:"status"`
	Updated time.Time      `json:"updated"`

	Steps     int64   `json:"steps"`
	Total     int64   `json:"total"`
	Seconds   float64 `json:"seconds"`
	Machinery string  `json:"machinery"`
	Waiting   string  `json:"waiting,omitempty"`
	// Error is what stopped the run.
	Error string `json:"error,omitempty"`

	// Findings includes those from before a resume.
	Findings []TimedFinding        `json:"findings"`
	Groups   map[string]InputStats `json:"groups"`
}

// TimedFinding is a finding, and where the run was when it first came.
type TimedFinding struct {
	finding.Finding
	AtSteps   int64   `json:"at_steps"`
	AtSeconds float64 `json:"at_seconds"`
}

// InputStats describes a sample of a group's recent steps.
type InputStats struct {
	Steps        int         `json:"steps"`
	Observations []Summary   `json:"observations"`
	Actions      []Summary   `json:"actions"`
	Images       []ImageView `json:"images,omitempty"`
}

// ImageView is an image from one recent step, as the network got it.
type ImageView struct {
	Name string `json:"name"`
	// Shape is the field's, and Prepared describes what was made of it.
	Shape    []int  `json:"shape"`
	Prepared string `json:"prepared"`
	// Min and Max are the shades of its newest frame.
	Min byte `json:"min"`
	Max byte `json:"max"`
	// PNG holds a tile for each label, each below the last. Omitted counts those that it has no room for.
	PNG     []byte   `json:"png"`
	Labels  []string `json:"labels"`
	Omitted int      `json:"omitted,omitempty"`
}

// Summary describes one value, or the ordinary ones of a large field together, in the world's units.
type Summary struct {
	Name string `json:"name"`
	// Kind is that of its field or head, or "count" for the number of elements in a set.
	Kind string  `json:"kind"`
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
	Mean float64 `json:"mean"`
	Std  float64 `json:"std"`
	// Count is how many values it describes, if more than one. Typical is then the median of their sizes.
	Count   int     `json:"count,omitempty"`
	Typical float64 `json:"typical,omitempty"`
	// Bounds are the declared ones, if there are any.
	Bounds *[2]float64 `json:"bounds,omitempty"`
	// Shares is given for actions. It is the share of steps in each of equal bins from bound to bound:
	// one for each option of a choice, unless there are very many.
	Shares []float64 `json:"shares,omitempty"`
}

// WriteStatus replaces the run's status. It does not wait for the disk, since the next is a second away.
func (d *Dir) WriteStatus(s Status) error {
	s.Version, s.Updated = statusVersion, time.Now()
	return d.replace(StatusFile, false, func(w io.Writer) error { return json.NewEncoder(w).Encode(s) })
}

// ReadStatus reads the status of the run at path. Runs of the first release have none.
func ReadStatus(path string) (s Status, err error) {
	file, err := os.Open(filepath.Join(path, StatusFile))
	if err != nil {
		return s, err
	}
	defer func() { _ = file.Close() }()
	if err := json.NewDecoder(io.LimitReader(file, maxStatus)).Decode(&s); err != nil {
		return Status{}, fmt.Errorf("%s: %w", file.Name(), err)
	}
	if s.Version != statusVersion {
		return Status{}, fmt.Errorf("%s is of version %d, and this release reads %d",
			file.Name(), s.Version, statusVersion)
	}
	return s, nil
}
