package model

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
)

// A run keeps its earlier policies in two folders: as past selves, which are policy files, and within checkpoints.
// RUN@STEPS names one, in either.
const (
	PastSelvesDir  = "past-selves"
	CheckpointsDir = "checkpoints"
)

// These are a checkpoint's kind of file, and its version.
const (
	CheckpointKind    = "checkpoint"
	CheckpointVersion = 2
)

var (
	stepFile    = regexp.MustCompile(`^step-(\d{19})\.safetensors$`)
	earlierName = regexp.MustCompile(`^(.+)@(\d{1,18})$`)
)

// StepFile is the name of a file in those folders. It is padded, so that names sort by step.
func StepFile(steps int64) string { return fmt.Sprintf("step-%019d.safetensors", steps) }

// StepOf is the step that a file in those folders is named for.
func StepOf(path string) (steps int64, ok bool) {
	match := stepFile.FindStringSubmatch(filepath.Base(path))
	if match == nil {
		return 0, false
	}
	steps, err := strconv.ParseInt(match[1], 10, 64)
	return steps, err == nil
}

// Earlier finds the run and the file of an earlier policy, from RUN@STEPS or from the file's own path.
// The file need not exist.
func Earlier(name string) (run, file string, ok bool) {
	folder := filepath.Dir(name)
	if _, ok := StepOf(name); ok && (filepath.Base(folder) == PastSelvesDir || filepath.Base(folder) == CheckpointsDir) {
		return filepath.Dir(folder), name, true
	}
	match := earlierName.FindStringSubmatch(name)
	if _, err := os.Lstat(name); err == nil || match == nil {
		return "", "", false
	}
	run = match[1]
	steps, _ := strconv.ParseInt(match[2], 10, 64)
	file = filepath.Join(run, PastSelvesDir, StepFile(steps))
	if _, err := os.Stat(file); err != nil {
		file = filepath.Join(run, CheckpointsDir, StepFile(steps))
	}
	return run, file, true
}

// ReadBytes gives the bytes of a policy file. For one of a run's checkpoints, it makes them.
func ReadBytes(path string) ([]byte, error) {
	raw, err := robustio.ReadFile(path) // on Windows, a file cannot be opened just as it is being replaced
	if _, named := StepOf(path); err != nil || !named || filepath.Base(filepath.Dir(path)) != CheckpointsDir {
		return raw, err
	}
	if raw, err = policiesIn(raw); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return raw, nil
}

func policiesIn(checkpoint []byte) ([]byte, error) {
	whole, err := safetensors.Parse(checkpoint, CheckpointKind, CheckpointVersion)
	if err != nil {
		return nil, err
	}
	policies, err := Import(whole)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	file, err := NewFile(policies)
	if err == nil {
		err = file.Write(&out)
	}
	return out.Bytes(), err
}
