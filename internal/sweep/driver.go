package sweep

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

const showEvery = 200 * time.Millisecond

// driver hands out a sweep's jobs, and records what comes of them.
type driver struct {
	*Sweep
	Options
	runner   Runner
	cancel   context.CancelFunc
	fatalErr error   // the first thing to keep the sweep from going on, such as a full disk
	shown    *Result // nil once it is out of date
	probing  bool
	world    string // the environment, if moving the sweep has changed its path
	notes    []string

	// Where the folder was last seen, and how often that has changed.
	root  *os.Root
	path  string
	moves int

	mu     sync.Mutex
	active map[int]Progress
}

func (d *driver) result(alive bool) *Result {
	r := d.state.result(d.Path(), alive)
	r.Environment = cmp.Or(d.world, r.Environment)
	r.Notes = append(r.Notes, d.notes...)
	return r
}

func (d *driver) advance(ctx context.Context) error {
	s := d.state
	for trial, past := range s.history {
		if d.Retry && s.last(trial).Status == Stopped {
			d.record(event{Trial: trial, Stage: len(past) - 1, Retry: true})
		}
	}
	if s.position().pending != nil {
		d.check(d.claim())
	}
	for at := s.position(); at.pending != nil && ctx.Err() == nil; at = s.position() {
		d.each(ctx, at.pending, func(trial int) Job {
			d.record(event{Trial: trial, Stage: at.stage, Began: true})
			d.makeFolder(trial)
			return d.job(trial, at.stage)
		}, func(trial int, o Outcome, moved bool) { d.recordOutcome(ctx, trial, at.stage, o, moved) })
		d.check(d.journal.sync()) // the scores that promote a trial must be on disk before it trains on
		for _, trial := range at.pending {
			if d.fatalErr == nil && len(s.history[trial]) > at.stage && s.last(trial).Status != Stopped {
				d.dir.Remove(filepath.Join(s.runOf(trial), stageStart))
			}
		}
	}
	return ctx.Err()
}

// recordOutcome records a job's outcome, unless the trial was not its cause. In that case the job will run again.
func (d *driver) recordOutcome(ctx context.Context, trial, stage int, o Outcome, moved bool) {
	s := d.state
	switch {
	case o.Status == Interrupted: // a signal sent to every process may reach a trial first
		d.cancel()
	case o.Status == Stopped && moved: // its paths became stale while it ran
	case o.isMachineFailure(), o.Refused && ctx.Err() == nil && d.isRefusedNow(ctx, trial):
		cause, _, _ := strings.Cut(o.Error, "\n")
		if o.Refused {
			cause = o.Error
		}
		d.check(fmt.Errorf("%s cannot go on: %s", s.runOf(trial), cause))
	case o.Refused && ctx.Err() != nil: // there is no time to probe whether the trial's settings caused it
	default:
		d.record(event{Trial: trial, Stage: stage, Outcome: &o})
		if s.busy[trial] {
			unscored := Outcome{Status: Stopped, Error: "its job ended as " + string(o.Status) + ", without a score"}
			d.record(event{Trial: trial, Stage: stage, Outcome: &unscored})
		}
	}
}

// makeFolder makes a trial's folder, and fails at a symbolic link that leads out of the sweep.
func (d *driver) makeFolder(trial int) {
	root, err := d.dir.Root()
	if err == nil {
		err = rundir.WriteFailure(d.folderOf(trial), root.MkdirAll(filepath.FromSlash(d.state.runOf(trial)), 0o777))
	}
	d.check(err)
}

func (d *driver) folderOf(trial int) string {
	return filepath.Join(d.Path(), filepath.FromSlash(d.state.runOf(trial)))
}

func (d *driver) job(trial, stage int) Job {
	s := d.state
	job := Job{
		Run: d.folderOf(trial), Config: d.configOf(s.candidateOf(trial)),
		Changes: map[string]string{"seed": strconv.FormatInt(s.seedOf(trial), 10)},
		From:    s.last(trial).Steps, Episodes: s.Episodes, EvalChanges: d.evalChanges(),
		Owner: d.owner, Locate: func() string { return d.folderOf(trial) },
	}
	maps.Copy(job.Changes, d.Changes)
	if stage < len(s.StopAt) {
		job.Until = s.StopAt[stage]
	}
	return job
}

func (d *driver) record(e event) {
	d.check(d.Sweep.record(e))
	d.shown = nil
}

func (d *driver) check(err error) {
	if err != nil {
		d.fatalErr = cmp.Or(d.fatalErr, err)
		d.cancel()
	}
}

// each keeps the runner's slots full until the trials' jobs are done, or ctx ends and those begun have returned.
// It tells end if the sweep's folder moved during the job.
func (d *driver) each(
	ctx context.Context, trials []int, begin func(trial int) Job, end func(trial int, o Outcome, moved bool),
) {
	type ending struct {
		trial, moves int
		outcome      Outcome
	}
	endings := make(chan ending)
	ticker := time.NewTicker(showEvery)
	defer ticker.Stop()
	d.show(ctx)
	for running := 0; ; {
		for slots := max(1, d.runner.Slots()); running < slots && len(trials) > 0 && ctx.Err() == nil; running++ {
			d.ensureFolder()
			trial := trials[0]
			moves := d.moves
			job := begin(trials[0])
			if ctx.Err() != nil { // its folder could not be made
				break
			}
			job.Concurrent, trials = min(slots, running+len(trials)), trials[1:]
			note := func(p Progress) {
				d.mu.Lock()
				defer d.mu.Unlock()
				p.Run = cmp.Or(p.Run, d.active[trial].Run)
				d.active[trial] = p
			}
			note(Progress{Steps: job.From})
			go func() { endings <- ending{trial: trial, moves: moves, outcome: d.runner.Do(ctx, job, note)} }()
		}
		if running == 0 {
			return
		}
		select {
		case e := <-endings:
			running--
			d.ensureFolder()
			d.moveBack(e.trial, d.progress()[e.trial].Run)
			d.mu.Lock()
			delete(d.active, e.trial)
			d.mu.Unlock()
			end(e.trial, e.outcome, e.moves != d.moves)
		case <-ticker.C:
			d.collectRescued()
			d.show(ctx)
		}
	}
}

func (d *driver) progress() map[int]Progress {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.active)
}

func (d *driver) show(ctx context.Context) {
	if d.Show == nil {
		return
	}
	if d.shown == nil {
		d.shown = d.result(true)
	}
	d.Show(Live{
		Result: d.shown, Active: d.progress(), Slots: d.runner.Slots(),
		Probing: d.probing, Saving: ctx.Err() != nil, keep: d.state.Keep,
	})
}
