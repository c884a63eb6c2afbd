package board

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/sweep"
)

// A run has died if its status is older than staleAfter.
// One that writes no status is alive while its metrics are younger than quietFor.
const staleAfter, quietFor = 10 * rundir.StatusEvery, 30 * time.Second

// run keeps only what the list of runs needs, so that memory does not follow the size of its files.
type run struct {
	id, path string
	folder   fs.FileInfo
	serial   string

	mu       sync.Mutex
	settings cached[settingsSummary]
	status   cached[*rundir.Status]
	last     cached[*line]
	faults   struct {
		stamps   []stamp
		findings []findingSummary
	}
	evaluations evaluationIndex
}

// entry is a run in the list.
type entry struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Serial stays the same if the run's folder is renamed.
	Serial string `json:"serial"`
	settingsSummary
	// State is running, waiting, done, interrupted, stopped or died, or in a sweep paused or pruned. Note says more.
	State   string  `json:"state"`
	Note    string  `json:"note,omitempty"`
	Steps   int64   `json:"steps"`
	Total   int64   `json:"total"`
	Seconds float64 `json:"seconds"`
	Rate    float64 `json:"rate"`
	// Return is of recent lives in training. Score is from its sweep's evaluation, if it is a trial.
	Return *float64 `json:"return"`
	Score  *float64 `json:"score,omitempty"`
	// Rating is given in self-play.
	Rating *float64 `json:"rating,omitempty"`
	// Changed is when its metrics last did, in milliseconds since 1970. Version changes with them.
	Changed  int64            `json:"changed"`
	Version  string           `json:"version"`
	Runtime  string           `json:"machinery,omitempty"`
	Findings []findingSummary `json:"findings"`
}

// findingSummary is a finding in brief. Steps and Seconds place it in the run, if that is known.
type findingSummary struct {
	Code     string           `json:"code"`
	Severity finding.Severity `json:"severity"`
	Count    int64            `json:"count"`
	Headline string           `json:"headline"`
	Steps    *int64           `json:"steps"`
	Seconds  *float64         `json:"seconds"`
}

func (b *Board) runs(*http.Request) (any, error) {
	found := b.catalog.current()
	sweeps := append([]string{}, slices.Sorted(maps.Keys(found.sweeps))...)
	trials := map[string]sweep.Trial{}
	for _, id := range sweeps {
		maps.Copy(trials, found.sweeps[id].read(id, b.catalog.path(id)))
	}
	entries := make([]entry, 0, len(found.runs))
	for _, id := range slices.Sorted(maps.Keys(found.runs)) {
		e := found.runs[id].entry()
		if t, ok := trials[id]; ok {
			e.asTrial(t)
		}
		entries = append(entries, e)
	}
	root, _ := filepath.Abs(b.catalog.root)
	_, err := os.Stat(root)
	return map[string]any{
		"root": root, "missing": err != nil, "runs": entries, "sweeps": sweeps, "cut": found.cut,
		"tournaments": found.newestTournaments(),
	}, nil
}

// isThere reports whether the run's path still leads to the folder that the search found, and not through a new link.
func (r *run) isThere() bool {
	now, err := os.Stat(r.path)
	return err == nil && os.SameFile(now, r.folder) && stampOf(r.path, rundir.ConfigFile) != (stamp{})
}

func (r *run) entry() entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := entry{ID: r.id, Name: r.id, Serial: r.serial}
	e.settingsSummary = r.settings.get(r.file(rundir.ConfigFile), r.summariseSettings)
	if whole, err := filepath.Abs(r.path); r.id == "." && err == nil {
		e.Name = filepath.Base(whole)
	}
	last := r.last.get(r.file(rundir.MetricsFile), func() *line { return lastLine(r.file(rundir.MetricsFile)) })
	changed := time.Unix(0, cmp.Or(r.last.stamp.changed, r.settings.stamp.changed))
	e.Total = e.total
	e.Changed = changed.UnixMilli()
	e.Version = fmt.Sprint(r.last.stamp, r.settings.stamp)
	if last != nil {
		e.Steps = int64(last.steps)
		e.Seconds = last.seconds
		e.Rate = last.values[rateMetric]
		e.Return, e.Rating = last.meanReturn(), last.rating()
	}
	if s := r.status.get(r.file(rundir.StatusFile), r.briefStatus); s != nil {
		e.State, e.Note = stateOf(s)
		e.Steps, e.Total = s.Steps, s.Total
		e.Seconds = s.Seconds
		e.Runtime = s.Machinery
		e.Findings = summariseFindings(s.Findings, true)
	} else {
		e.State = guessState(e, changed)
		if r.status.stamp != (stamp{}) {
			const unread = " is damaged, or from a newer Surefoot, so its state is a guess."
			e.Note = cmp.Or(e.problem, "Its "+rundir.StatusFile+unread)
		}
		if stamps := r.reportStamps(); !slices.Equal(stamps, r.faults.stamps) {
			r.faults.stamps = stamps
			r.faults.findings = summariseFindings(r.reportedFindings(), false)
		}
		e.Findings = append([]findingSummary{}, r.faults.findings...)
	}
	e.Note = cmp.Or(e.Note, e.problem)
	return e
}

func (r *run) file(name string) string { return filepath.Join(r.path, name) }

func stateOf(s *rundir.Status) (state, note string) {
	switch {
	case s.Status == results.Finished:
		return "done", ""
	case s.Status == results.Interrupted:
		return "interrupted", ""
	case s.Status != results.Running:
		return "stopped", s.Error
	case time.Since(s.Updated) > staleAfter:
		return "died", "Its process was killed or is suspended: it has gone quiet without saying why."
	case s.Waiting != "":
		return "waiting", s.Waiting
	}
	return "running", ""
}

// guessState is for a run that has no status.
func guessState(e entry, changed time.Time) string {
	switch {
	case e.Total > 0 && e.Steps >= e.Total:
		return "done"
	case time.Since(changed) < quietFor:
		return "running"
	}
	return "interrupted"
}

// readStatus gives nil if there is none that can be read.
func (r *run) readStatus() *rundir.Status {
	if stampOf(r.path, rundir.StatusFile) == (stamp{}) {
		return nil
	}
	s, err := rundir.ReadStatus(r.path)
	if err != nil {
		return nil
	}
	s.Findings = merged(s.Findings)
	return &s
}

// briefStatus keeps only what the list of runs shows.
func (r *run) briefStatus() *rundir.Status {
	s := r.readStatus()
	if s == nil {
		return nil
	}
	s.Groups = nil
	s.Error = clip(s.Error)
	s.Waiting = clip(s.Waiting)
	s.Machinery = clip(s.Machinery)
	s.Findings = slices.Clone(s.Findings)
	for i, f := range s.Findings {
		s.Findings[i].Finding = finding.Finding{
			Code: clip(f.Code), Severity: f.Severity, Count: f.Count, Message: clip(f.Message),
		}
	}
	return s
}

func summariseFindings(findings []rundir.TimedFinding, timed bool) []findingSummary {
	all := make([]findingSummary, len(findings))
	for i, f := range findings {
		all[i] = findingSummary{Code: f.Code, Severity: f.Severity, Count: f.Count, Headline: clip(f.Message)}
		if timed {
			all[i].Steps, all[i].Seconds = &f.AtSteps, &f.AtSeconds
		}
	}
	return all
}

// clip gives the start of a text's first line, in memory of its own.
func clip(text string) string {
	const maxBytes = 300
	text, _, _ = strings.Cut(text, "\n")
	if len(text) > maxBytes {
		return strings.ToValidUTF8(text[:maxBytes], "") + "…"
	}
	return strings.Clone(text)
}

// maxNamed bounds the runs in one request, and so in one chart.
const maxNamed = 300

// named gives the runs that a request names, without those that have gone.
func (b *Board) named(request *http.Request) (runs []*run, err error) {
	ids := request.URL.Query()["run"]
	if len(ids) > maxNamed {
		return nil, refuse(http.StatusBadRequest, "%d runs are named, and the limit is %d", len(ids), maxNamed)
	}
	for _, id := range ids {
		if r, err := b.catalog.run(id); err == nil {
			runs = append(runs, r)
		}
	}
	return runs, nil
}
