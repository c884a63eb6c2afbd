package board

import (
	"net/http"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/render"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

const faultsDir = "faults"

// The most findings of a run that are listed separately, and the largest report that is opened.
const maxFindings, maxReport = 100, 64 << 20

// reportFolders names, within the run, the reports that may be opened.
func (r *run) reportFolders() (folders []string) {
	if info, err := os.Lstat(r.file(faultsDir)); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := list(r.file(faultsDir))
	for _, e := range entries {
		size := stampOf(r.path, faultsDir, e.Name(), episodelog.FileName).size
		if e.IsDir() && size > 0 && size <= maxReport && len(folders) < maxFindings {
			folders = append(folders, path.Join(faultsDir, e.Name()))
		}
	}
	return folders
}

// readFrame gives the picture that a finding names, if that is a plain file in one of the run's own reports.
func (r *run) readFrame(name string) []byte {
	const maxFrame = 16 << 20
	if info, err := os.Lstat(r.file(faultsDir)); name == "" || err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := list(r.file(faultsDir))
	for _, e := range entries {
		if !e.IsDir() || name != path.Join(faultsDir, e.Name(), episodelog.FrameName) {
			continue
		}
		if size := stampOf(r.path, name).size; size > 0 && size <= maxFrame {
			frame, _ := os.ReadFile(r.file(name))
			return frame
		}
	}
	return nil
}

func (r *run) reportStamps() (stamps []stamp) {
	for _, folder := range r.reportFolders() {
		stamps = append(stamps, stampOf(r.path, folder, episodelog.FileName))
	}
	return stamps
}

// merged gives one entry for findings that differ only in where they came, as a fault may before and after a resume.
// Past maxFindings, each is counted with another of its code, or else of its severity.
func merged(findings []rundir.TimedFinding) (all []rundir.TimedFinding) {
	type kind struct {
		severity          finding.Severity
		code, field, what string
	}
	places := map[kind]int{} // counted from 1
	for _, f := range findings {
		if f.Severity != finding.Fault && f.Severity != finding.Warning {
			continue
		}
		what := f.Headline()
		if f.World != nil {
			_, what, _ = strings.Cut(what, ": ")
		}
		kinds := []kind{
			{f.Severity, f.Code, f.Field, what}, {severity: f.Severity, code: f.Code}, {severity: f.Severity},
		}
		alike := kinds[:1]
		if len(all) >= maxFindings {
			alike = kinds
		}
		if i := slices.IndexFunc(alike, func(k kind) bool { return places[k] > 0 }); i >= 0 {
			first := &all[places[alike[i]]-1]
			first.Count += f.Count
			first.Seconds += f.Seconds
			continue
		}
		all = append(all, f)
		for _, k := range kinds {
			places[k] = len(all)
		}
	}
	return all
}

// reportedFindings is all that is known of the findings of a run that has no status.
func (r *run) reportedFindings() (found []rundir.TimedFinding) {
	for _, folder := range r.reportFolders() {
		if stored, err := rundir.ReadReport(r.file(folder)); err == nil {
			stored.Finding.Report = folder
			stored.Finding.Frame = path.Join(folder, episodelog.FrameName)
			found = append(found, rundir.TimedFinding{Finding: stored.Finding})
		}
	}
	return merged(found)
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
		err := refuse(http.StatusNotFound, "the run has no finding %q", request.FormValue("finding"))
		return nil, rundir.TimedFinding{}, err
	}
	if !slices.Contains(r.reportFolders(), all[i].Report) {
		all[i].Report = ""
	}
	return r, all[i], nil
}

func (b *Board) finding(request *http.Request) (any, error) {
	r, f, err := b.chosenFinding(request)
	if err != nil {
		return nil, err
	}
	var manual string
	if b.Explain != nil {
		manual, _ = b.Explain(f.Code)
	}
	about := map[string]any{"finding": f, "trail": render.Quoted(&f.Finding), "manual": manual}
	if frame := r.readFrame(f.Frame); frame != nil {
		about["frame"] = frame
	}
	if render.Traceable(&f.Finding) {
		if c, err := r.replayCode(f.Report); err == nil {
			about["replay"] = c
		}
	}
	return about, nil
}
