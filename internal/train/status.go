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

// statusKeeper writes the run's status on a goroutine of its own, so that a slow disk holds nothing up.
// A failure to write is left for the metrics and the checkpoints to report.
type statusKeeper struct {
	dir        *rundir.Dir
	log        *finding.Log
	before     rundir.Status
	stop, done chan struct{}
	begin      sync.Once

	mu       sync.Mutex
	progress results.Progress
	came     map[findingKey]rundir.TimedFinding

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

// keepStatus begins to write at the first note. Without now, findings are placed by the latest note.
func keepStatus(dir *rundir.Dir, log *finding.Log, now func() (int64, float64)) *statusKeeper {
	k := &statusKeeper{dir: dir, log: log, stop: make(chan struct{}), done: make(chan struct{}), came: map[findingKey]rundir.TimedFinding{}, samples: map[string]*inputstats.Sample{}}
	k.before, _ = rundir.ReadStatus(dir.Path())
	for _, f := range k.before.Findings { // the checkpoint brings them back, without their times
		k.came[keyOf(f.Finding)] = f
	}
	log.Follow(func(f finding.Finding) {
		k.mu.Lock()
		defer k.mu.Unlock()
		timed := rundir.TimedFinding{AtSteps: k.progress.Steps, AtSeconds: k.progress.Seconds}
		if now != nil {
			timed.AtSteps, timed.AtSeconds = now()
		}
		if _, known := k.came[keyOf(f)]; !known {
			k.came[keyOf(f)] = timed
		}
	})
	return k
}

func (k *statusKeeper) note(p results.Progress) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.progress = p
	k.begin.Do(func() { go k.run() })
}

// sample takes in a role's latest harvest.
func (k *statusKeeper) sample(role *rollout.Controller) {
	if len(role.Batch.Segments) == 0 || !k.sampling.TryLock() { // learning never waits for a survey
		return
	}
	defer k.sampling.Unlock()
	if k.samples[role.Name] == nil {
		k.samples[role.Name] = inputstats.New(role.Schema)
	}
	k.samples[role.Name].Add(role.Batch.Segments)
}

func (k *statusKeeper) run() {
	defer close(k.done)
	ticker := time.NewTicker(rundir.StatusEvery)
	defer ticker.Stop()
	for {
		k.write(results.Running, nil)
		select {
		case <-k.stop:
			return
		case <-ticker.C:
		}
	}
}

// end writes the last status.
func (k *statusKeeper) end(r results.Result, err error) {
	close(k.stop)
	k.begin.Do(func() { close(k.done) })
	<-k.done
	k.mu.Lock()
	k.progress.Result, k.progress.Waiting = r, ""
	k.mu.Unlock()
	k.write(r.Status, err)
}

func (k *statusKeeper) write(status results.Status, err error) {
	findings := k.log.All()
	k.mu.Lock()
	p := k.progress
	s := rundir.Status{
		Status: status, Steps: p.Steps, Total: p.Total, Seconds: p.Seconds, Machinery: p.Machinery, Waiting: p.Waiting,
		Findings: []rundir.TimedFinding{}, Groups: map[string]rundir.InputStats{},
	}
	for _, f := range findings {
		timed := k.came[keyOf(f)]
		timed.Finding = f
		s.Findings = append(s.Findings, timed)
	}
	k.mu.Unlock()
	slices.SortStableFunc(s.Findings, func(a, b rundir.TimedFinding) int { return cmp.Compare(a.AtSteps, b.AtSteps) })
	if err != nil && status == results.Stopped {
		s.Error = err.Error()
	}
	maps.Copy(s.Groups, k.before.Groups)
	k.sampling.Lock()
	for name, sample := range k.samples {
		s.Groups[name] = sample.Stats()
	}
	k.sampling.Unlock()
	_ = k.dir.WriteStatus(s)
}
