package board

import (
	"cmp"
	"net/http"
	"path"
	"path/filepath"
	"sync"

	"github.com/surefoot-rl/surefoot/internal/sweep"
)

// maxRanked is how many of a sweep's choices of settings are shown.
const maxRanked = 500

// sweepSummary is a sweep's result, cut down to what the page shows.
type sweepSummary struct {
	Status        sweep.Status `json:"status"`
	Environment   string       `json:"environment"`
	Keys          []string     `json:"keys"`
	Seeds         int          `json:"seeds"`
	Episodes      int          `json:"episodes"`
	IntervalsOver string       `json:"intervals_over"`
	ClearLeader   bool         `json:"clear_leader"`
	Verdict       string       `json:"verdict"`
	Trials        int          `json:"trials"`
	Ended         int          `json:"ended"`
	Ranking       []rankingRow `json:"ranking"`
	Unlisted      int          `json:"unlisted"`
}

// rankingRow is one choice of settings.
type rankingRow struct {
	sweep.Entry
	// Settings are text, in the order of the keys, since JavaScript would round a large whole number.
	Settings []string `json:"settings"`
	// Runs are its trials' ids on the board, and Scores the returns of those that have one.
	Runs    []string  `json:"runs"`
	Scores  []float64 `json:"scores"`
	Trouble string    `json:"trouble,omitempty"`
}

// sweepTrials is what a sweep knows of its trials, and their own runs do not.
type sweepTrials struct {
	mu    sync.Mutex
	byRun cached[map[string]sweep.Trial]
}

func (l *sweepTrials) read(id, dir string) map[string]sweep.Trial {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byRun.get(filepath.Join(dir, sweep.JournalFile), func() map[string]sweep.Trial {
		byRun := map[string]sweep.Trial{}
		if r, err := sweep.Read(dir); err == nil {
			for _, t := range r.Trials {
				byRun[path.Join(id, t.Run)] = sweep.Trial{Status: t.Status, Steps: t.Steps, MeanReturn: t.MeanReturn}
			}
		}
		return byRun
	})
}

// asTrial adds the trial's score and state, unless the run has since moved on.
// Only the sweep knows that an interrupted run was paused or pruned.
func (e *entry) asTrial(t sweep.Trial) {
	if e.Steps != t.Steps {
		return
	}
	e.Score = t.MeanReturn
	if e.State == "interrupted" && (t.Status == sweep.Paused || t.Status == sweep.Pruned) {
		e.State = string(t.Status)
	}
}

func (b *Board) sweep(request *http.Request) (any, error) {
	id := request.FormValue("sweep")
	if b.catalog.known().sweeps[id] == nil {
		return nil, refuse(http.StatusNotFound, "there is no sweep %q", id)
	}
	r, err := sweep.Read(b.catalog.path(id))
	if err != nil {
		return nil, err
	}
	s := sweepSummary{
		Status:        r.Status,
		Environment:   r.Environment,
		Keys:          append([]string{}, r.Keys...),
		Seeds:         len(r.Seeds),
		Episodes:      r.Episodes,
		IntervalsOver: r.IntervalsOver,
		ClearLeader:   r.ClearLeader,
		Verdict:       r.Verdict,
		Trials:        len(r.Trials),
		Unlisted:      max(0, len(r.Ranking)-maxRanked),
	}
	for _, t := range r.Trials {
		if t.Status == sweep.Finished || t.Status == sweep.Pruned || t.Status == sweep.Stopped {
			s.Ended++
		}
	}
	for _, e := range r.Ranking[:len(r.Ranking)-s.Unlisted] {
		s.Ranking = append(s.Ranking, rankingRowOf(id, r, e))
	}
	return s, nil
}

func rankingRowOf(id string, r *sweep.Result, e sweep.Entry) rankingRow {
	c := rankingRow{Entry: e, Settings: []string{}, Scores: []float64{}}
	for _, key := range r.Keys {
		c.Settings = append(c.Settings, clip(sweep.Text(e.Settings[key])))
	}
	for _, i := range e.Trials {
		t := r.Trials[i]
		c.Runs = append(c.Runs, path.Join(id, t.Run))
		c.Trouble = cmp.Or(c.Trouble, clip(t.Error))
		if t.MeanReturn != nil {
			c.Scores = append(c.Scores, *t.MeanReturn)
		}
	}
	return c
}
