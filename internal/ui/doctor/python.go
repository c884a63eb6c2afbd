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

// Python is an interpreter, with the versions of its packages that bear on training.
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
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, path, "-")
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = strings.NewReader(python.Installer()+probe), &complaints, time.Second
	out, err := cmd.Output()
	var found struct {
		Python
		NumpyError string `json:"numpy_error"`
		Install    string `json:"install"`
	}
	out = bytes.TrimSpace(out)
	if err == nil { // a site's own start-up code may print first
		err = json.Unmarshal(out[bytes.LastIndexByte(out, '\n')+1:], &found)
	}
	if err != nil {
		r.note(strings.TrimSpace(fmt.Sprintf("%s does not run as Python 3.7 or later: %v\n%.2000s", path, err, &complaints)))
		return
	}
	r.Python, found.Path = &found.Python, withoutHome(path)
	if found.NumpyError != "" {
		r.note(fmt.Sprintf("Python worlds need NumPy, which does not import: %s\n  %s", found.NumpyError, found.Install))
	}
}

func (p *Python) list() string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(p.Packages)) {
		names = append(names, name+" "+p.Packages[name])
	}
	return strings.Join(names, ", ")
}
