package episodelog

import (
	"errors"
	"fmt"
	"io"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
)

// The files in a report's folder.
const (
	FileName  = "episode.safetensors"
	TextName  = "finding.txt"
	FrameName = "frame.png"
)

const kind, version = "report", 1

// Report is a finding, with all that is needed to meet it again. It does not depend on its run.
type Report struct {
	Finding finding.Finding
	// Settings are the run's, in TOML.
	Settings string
	Log      Log
}

// Write writes the report's file.
func (r *Report) Write(w io.Writer) error {
	f := safetensors.New(kind, version)
	safetensors.Put(f, "state", r.Log.State)
	safetensors.Put(f, "actions", r.Log.Actions)
	safetensors.Put(f, "digests", r.Log.Digests)
	err := errors.Join(f.Encode("finding", r.Finding), f.Encode("settings", r.Settings), f.Encode("tape", r.Log))
	if err != nil {
		return err
	}
	return f.Write(w)
}

// Parse reads a report's file.
func Parse(raw []byte) (*Report, error) {
	f, err := safetensors.Parse(raw, kind, version)
	if err != nil {
		return nil, err
	}
	r := &Report{}
	t := &r.Log
	err = errors.Join(f.Decode("finding", &r.Finding), f.Decode("settings", &r.Settings), f.Decode("tape", t))
	var stateErr, actionsErr, digestsErr error
	t.State, stateErr = safetensors.Get[byte](f, "state")
	t.Actions, actionsErr = safetensors.Get[float32](f, "actions")
	t.Digests, digestsErr = safetensors.Get[uint32](f, "digests")
	if err := errors.Join(err, stateErr, actionsErr, digestsErr); err != nil {
		return nil, err
	}
	if t.World < 0 || t.First < 0 || t.Last < 0 || t.Missing == "" && t.Last-t.First > int64(len(t.Digests)) {
		return nil, fmt.Errorf("it gives steps %d to %d of world %d, but holds %d",
			t.First, t.Last, t.World, len(t.Digests))
	}
	return r, nil
}
