package doctor

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot/internal/host/python"
)

//go:embed probe.py
var probe string

// Python is an interpreter, with the versions of the packages that matter for training.
type Python struct {
	Path     string            `json:"path"`
	Version  string            `json:"version"`
	Packages map[string]string `json:"packages"`
}

func (r *Report) examinePython(ctx context.Context, wanted string) {
	path, err := python.FindPython(wanted)
	if err != nil {
		r.note("Only Python worlds need Python, but " + err.Error())
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, "-")
	cmd.Stdin = strings.NewReader(python.Installer() + probe)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	var found struct {
		Python
		NumpyError string `json:"numpy_error"`
		Install    string `json:"install"`
	}
	out = bytes.TrimSpace(out)
	if err == nil { // only the last line is read, since a sitecustomize.py may print first
		err = json.Unmarshal(out[bytes.LastIndexByte(out, '\n')+1:], &found)
	}
	if err != nil {
		problem := fmt.Sprintf("%s does not run as Python 3.7 or later: %v\n%.2000s", path, err, &stderr)
		r.note(strings.TrimSpace(problem))
		return
	}
	found.Path = withoutHome(path)
	r.Python = &found.Python
	if found.NumpyError != "" {
		r.note(fmt.Sprintf("Python worlds need NumPy, which cannot be imported: %s\n  %s",
			found.NumpyError, found.Install))
	}
}

func (p *Python) list() string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(p.Packages)) {
		names = append(names, name+" "+p.Packages[name])
	}
	return strings.Join(names, ", ")
}
