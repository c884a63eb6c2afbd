package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

const (
	reportEvery = 100 * time.Millisecond
	// grace is how long an interrupted run waits for its worlds before it saves without them.
	grace = 3 * time.Second
)

// Run trains until the steps are done, ctx ends or a fault stops it, and saves in every case.
// It calls progress, which may be nil, on the caller's goroutine.
func (t *Trainer) Run(ctx context.Context, dir *rundir.Dir, progress func(results.Progress)) (result results.Result, err error) {
	metrics, err := dir.OpenMetrics(t.MetricsSize)
	if err != nil {
		return results.Result{Status: results.Stopped}, err
	}
	defer func() { _ = metrics.Close() }()
	t.dir, t.began, t.savedAt, t.firstStep, t.firstSeconds = dir, time.Now(), time.Now(), t.Steps, t.Seconds
	t.recorder = recorder{file: metrics, world: map[string]float64{}, steps: t.Steps, at: t.began}
	if t.evaluator != nil {
		t.evaluator.recall(dir, t.config)
	}
	t.joinLog(dir)
	t.recallShipment()
	t.status = keepStatus(dir, t.Log, t.now)
	defer func() { t.status.end(result, err) }()
	t.publishScores()

	defer t.Watchdog.Start(watchdog.Unobserved(ctx))()
	err = t.supervise(ctx, progress)
	t.Log.Note(err)
	if fault, ok := errors.AsType[*finding.Finding](err); !ok || fault.Code != watchdog.LearnerHang { // which holds the lock for good
		done := make(chan error, 1)
		go func() { done <- t.finish(err) }()
		err = t.await(done)
	}
	if _, refused := errors.AsType[*finding.Refusal](err); refused && t.refusedAtBirth.Load() {
		return results.Failure(err)
	}
	result = t.lastResult(err) // before the worlds take any more steps
	err = cmp.Or(t.choose(ctx, err, func() {
		t.show(progress, results.Running, result.Steps, result.Seconds, "Choosing the policy to ship.")
	}), err)
	t.Log.Note(err)
	result.Shipped = t.announce()
	result.Status, result.Run, result.Findings = results.StatusOf(err), dir.Path(), t.Log.List()
	return result, err
}

// await waits for the trainer's own work, unless that is found stuck.
func (t *Trainer) await(done <-chan error) error {
	for {
		select {
		case err := <-done:
			return err
		case hang := <-t.Watchdog.Stuck():
			if hang.Code == watchdog.LearnerHang {
				return hang.Finding
			}
		}
	}
}

// finish saves the run as it was at the last update, given what ended the loop.
func (t *Trainer) finish(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.abandoned = true
	if _, refused := errors.AsType[*finding.Refusal](err); refused && t.Steps == t.firstStep {
		t.refusedAtBirth.Store(true) // an agent's birth showed it, before any work
		return errors.Join(err, t.awaitSave())
	}
	if err == nil {
		t.noteUnusedGroups()
		t.collector.NoteEndless()
	}
	t.publishScores()
	if saveErr := t.watched(watchdog.Saving, func() error { return errors.Join(t.save(), t.awaitSave()) }); saveErr != nil {
		return saveErr
	}
	return err
}

// supervise runs the loop on another goroutine, so that a world that is stuck cannot keep the
// run from reporting, or from saving when it is interrupted.
func (t *Trainer) supervise(ctx context.Context, progress func(results.Progress)) error {
	show := func(status results.Status) {
		steps, seconds := t.now()
		t.show(progress, status, steps, seconds, t.waiting())
	}
	show(results.Running)
	done := make(chan error, 1)
	go func() {
		err := t.loop(ctx)
		t.loopEnded.Store(true)
		done <- err
	}()
	ticker := time.NewTicker(reportEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case err := <-done:
			return err
		case hang := <-t.Watchdog.Stuck():
			return hang.Finding
		case <-ticker.C:
			show(results.Running)
		case <-ctx.Done():
		}
	}
	show(results.Interrupted)
	halted := make(chan error, 1)
	go func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if !t.collector.CanSave() || t.Snapshot.Worlds != nil {
			t.collector.Halt()
		}
		halted <- nil
	}()
	if err := t.await(halted); err != nil {
		return err
	}
	select {
	case err := <-done:
		if !errors.Is(err, rollout.ErrHalted) {
			return err
		}
	case <-time.After(grace):
		t.collector.Halt()
	}
	return ctx.Err()
}

func (t *Trainer) show(progress func(results.Progress), status results.Status, steps int64, seconds float64, waiting string) {
	now := results.Progress{Result: t.result(status, steps, seconds), Total: t.config.Steps, Machinery: t.describe(), Waiting: waiting}
	t.status.note(now)
	if progress != nil {
		progress(now)
		t.wantScores.Store(true)
	}
}

// now is where the run is, between updates too. Any goroutine may call it.
func (t *Trainer) now() (steps int64, seconds float64) {
	return t.firstStep + t.collector.Steps(), t.firstSeconds + time.Since(t.began).Seconds()
}

func (t *Trainer) waiting() string {
	if t.evaluator != nil && t.evaluator.Watchdog.Waiting() != "" {
		return t.evaluator.Watchdog.Waiting()
	}
	if t.Remote != nil && t.Watchdog.Waiting() == "" {
		return t.Remote.Waiting()
	}
	return t.Watchdog.Waiting()
}

func (t *Trainer) noteUnusedGroups() {
	for _, name := range t.config.GroupNames() {
		if t.roster.find(name) == nil {
			t.Log.Add(finding.New(finding.Warning, "group.unused", fmt.Sprintf("no agent's id has fitted the patterns of group %s, %q", name, t.config.Groups[name].Agents),
				"A pattern must fit the whole id; * stands for any text.").In(name))
		}
	}
}

func (t *Trainer) publishScores() {
	scores := map[string]results.Group{}
	for _, g := range t.roster.list() {
		summary := g.score.summary()
		summary.Masked, summary.Metrics = g.role.Policy.Design.Masked, g.metrics
		scores[g.role.Name] = summary
	}
	t.scores.Store(&results.Result{
		Steps: t.Steps, Seconds: t.Seconds, Groups: scores, Counts: maps.Clone(t.Counts),
		World: maps.Clone(t.recorder.world), Evaluations: t.evaluations(),
	})
}

func (t *Trainer) result(status results.Status, steps int64, seconds float64) results.Result {
	r := *t.scores.Load()
	r.Status, r.Run, r.Steps, r.Seconds, r.Findings = status, t.dir.Path(), steps, seconds, t.Log.List()
	r.GPU = t.roster.devices.inUse()
	r.Groups = t.previewed(r.Groups)
	r.Complete()
	return r
}

func (t *Trainer) describe() string {
	text := t.config.Algo + ", " + english.Plural(t.config.Worlds, "world", "")
	switch {
	case t.Remote != nil:
		text += " in " + t.Remote.Describe()
	case t.Hosts.Async:
		text = t.config.Algo + ", up to " + english.Plural(t.config.Worlds, "game", "")
	case t.Hosts.Remote:
		text += " in " + english.Plural(len(t.Hosts.Hosts), "worker", "")
	}
	return fmt.Sprintf("%s, %s, %s kernels%s", text, english.Plural(t.Pool.Size(), "thread", ""), t.Kernels.Name, t.roster.devices.describe())
}
