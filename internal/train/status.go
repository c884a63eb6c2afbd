package train

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train/inputstats"
)

// statusWriter writes the run's status on a goroutine of its own, so that a slow disk holds nothing up.
// A failure to write is left for the metrics and the checkpoints to report.
type statusWriter struct {
	dir        *rundir.Dir
	log        *finding.Log
	before     rundir.Status
	stop, done chan struct{}
	begin      sync.Once

	mu       sync.Mutex
	progress results.Progress
	stamps   map[findingKey]rundir.TimedFinding

	sampling sync.Mutex
	samples  map[string]*inputstats.Sample
}

type findingKey struct{ code, field, report, headline string }

func keyOf(f finding.Finding) findingKey { return findingKey{f.Code, f.Field, f.Report, f.Headline()} }

// joinLog has the run's folder report to the log, and takes in any faults that only its status has.
func (t *Trainer) joinLog(dir *rundir.Dir) {
	dir.Tell(t.Log)
	if !t.faultsInStatus {
		return
	}
	status, _ := rundir.ReadStatus(dir.Path())
	for _, f := range status.Findings {
		if f.Severity == finding.Fault {
			t.Log.Restore([]finding.Stored{{Finding: f.Finding}})
		}
	}
}

// newStatusWriter begins to write at the first note. A new finding is stamped with the step and the time
// that now gives, or if that is nil with those of the latest note.
func newStatusWriter(dir *rundir.Dir, log *finding.Log, now func() (int64, float64)) *statusWriter {
	w := &statusWriter{
		dir:     dir,
		log:     log,
		stop:    make(chan struct{}),
		done:    make(chan struct{}),
		stamps:  map[findingKey]rundir.TimedFinding{},
		samples: map[string]*inputstats.Sample{},
	}
	w.before, _ = rundir.ReadStatus(dir.Path())
	for _, f := range w.before.Findings { // the checkpoint brings them back, without their times
		w.stamps[keyOf(f.Finding)] = f
	}
	log.Follow(func(f finding.Finding) {
		w.mu.Lock()
		defer w.mu.Unlock()
		timed := rundir.TimedFinding{AtSteps: w.progress.Steps, AtSeconds: w.progress.Seconds}
		if now != nil {
			timed.AtSteps, timed.AtSeconds = now()
		}
		if _, known := w.stamps[keyOf(f)]; !known {
			w.stamps[keyOf(f)] = timed
		}
	})
	return w
}

func (w *statusWriter) note(p results.Progress) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.progress = p
	w.begin.Do(func() { go w.run() })
}

// sample takes in a controller's latest batch.
func (w *statusWriter) sample(controller *rollout.Controller) {
	if len(controller.Batch.Segments) == 0 || !w.sampling.TryLock() { // learning never waits for the status
		return
	}
	defer w.sampling.Unlock()
	if w.samples[controller.Name] == nil {
		w.samples[controller.Name] = inputstats.New(controller.Policy.Pipeline)
	}
	w.samples[controller.Name].Add(controller.Batch.Segments)
}

func (w *statusWriter) run() {
	defer close(w.done)
	ticker := time.NewTicker(rundir.StatusEvery)
	defer ticker.Stop()
	for {
		w.write(results.Running, nil)
		select {
		case <-w.stop:
			return
		case <-ticker.C:
		}
	}
}

// end writes the last status.
func (w *statusWriter) end(r results.Result, err error) {
	close(w.stop)
	w.begin.Do(func() { close(w.done) })
	<-w.done
	w.mu.Lock()
	w.progress.Result, w.progress.Waiting = r, ""
	w.mu.Unlock()
	w.write(r.Status, err)
}

func (w *statusWriter) write(status results.Status, err error) {
	findings := w.log.All()
	w.mu.Lock()
	p := w.progress
	s := rundir.Status{
		Status:    status,
		Steps:     p.Steps,
		Total:     p.Total,
		Seconds:   p.Seconds,
		Machinery: p.Machinery,
		Waiting:   p.Waiting,
		Findings:  []rundir.TimedFinding{},
		Groups:    map[string]rundir.InputStats{},
	}
	for _, f := range findings {
		timed := w.stamps[keyOf(f)]
		timed.Finding = f
		s.Findings = append(s.Findings, timed)
	}
	w.mu.Unlock()
	slices.SortStableFunc(s.Findings, func(a, b rundir.TimedFinding) int { return cmp.Compare(a.AtSteps, b.AtSteps) })
	if err != nil && status == results.Stopped {
		s.Error = err.Error()
	}
	maps.Copy(s.Groups, w.before.Groups)
	w.sampling.Lock()
	for name, sample := range w.samples {
		s.Groups[name] = sample.Stats()
	}
	w.sampling.Unlock()
	limitImages(s.Groups)
	_ = w.dir.WriteStatus(s)
}

// limitImages leaves out the images that would make the status too large to write every second.
func limitImages(groups map[string]rundir.InputStats) {
	room := 2 << 20
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		stats := groups[name]
		for i, view := range stats.Images {
			room -= len(view.PNG)
			if room < 0 {
				stats.Images = stats.Images[:i]
				break
			}
		}
		groups[name] = stats
	}
}
