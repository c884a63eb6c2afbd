package board

import (
	"net/http"
	"os"
	"path"
	"slices"
	"strconv"

	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/spectate"
	"github.com/surefoot-rl/surefoot/internal/tape"
)

const faultsDir = "faults"

// The most findings that are shown of a run, and the largest report that is opened.
const maxFindings, maxReport = 100, 64 << 20

// reportFolders names, within the run, the reports that may be opened.
func (r *run) reportFolders() (folders []string) {
	if info, err := os.Lstat(r.file(faultsDir)); err != nil || !info.IsDir() {
		return nil
	}
	for _, e := range list(r.file(faultsDir)) {
		if size := stampOf(r.path, faultsDir, e.Name(), tape.FileName).size; e.IsDir() && size > 0 && size <= maxReport && len(folders) < maxFindings {
			folders = append(folders, path.Join(faultsDir, e.Name()))
		}
	}
	return folders
}

// reportedFindings is all that is known of the findings of a run that has no status.
func (r *run) reportedFindings() (found []rundir.TimedFinding) {
	for _, folder := range r.reportFolders() {
		if stored, err := rundir.ReadReport(r.file(folder)); err == nil {
			stored.Finding.Report = folder
			found = append(found, rundir.TimedFinding{Finding: stored.Finding})
		}
	}
	return found
}

// chosenFinding gives the finding that a request names by its place in the run's list.
func (b *Board) chosenFinding(request *http.Request) (*run, rundir.TimedFinding, error) {
	r, err := b.catalog.run(request.FormValue("run"))
	if err != nil {
		return nil, rundir.TimedFinding{}, err
	}
	var all []rundir.TimedFinding
	if s := r.readStatus(); s != nil {
		all = s.Findings
	} else {
		all = r.reportedFindings()
	}
	i, err := strconv.Atoi(request.FormValue("finding"))
	if err != nil || i < 0 || i >= len(all) {
		return nil, rundir.TimedFinding{}, refuse(http.StatusNotFound, "the run has no finding %q", request.FormValue("finding"))
	}
	if !slices.Contains(r.reportFolders(), all[i].Report) {
		all[i].Report = ""
	}
	return r, all[i], nil
}

func (b *Board) finding(request *http.Request) (any, error) {
	_, f, err := b.chosenFinding(request)
	if err != nil {
		return nil, err
	}
	var manual string
	if b.Explain != nil {
		manual, _ = b.Explain(f.Code)
	}
	return map[string]any{"finding": f.Finding, "trail": spectate.Quoted(&f.Finding), "traceable": spectate.Traceable(&f.Finding), "manual": manual}, nil
}
