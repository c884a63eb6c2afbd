package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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

// OnProgress receives a run's progress, on the goroutine that called Run. It may be nil.
type OnProgress func(results.Progress)

// Run trains until the steps are done, ctx ends or a fault stops it, and saves in every case.
func (t *Trainer) Run(ctx context.Context, dir *rundir.Dir, progress OnProgress) (result results.Result, err error) {
	if err := t.attach(dir); err != nil {
		return results.Result{Status: results.Stopped}, err
	}
	metrics := t.metrics.file
	defer func() { _ = metrics.Close() }()
	if t.evaluator != nil {
		t.evaluator.readBest(dir, t.config)
	}
	t.readShipment()
	t.status = newStatusWriter(dir, t.Log, t.now)
	defer func() { t.status.end(result, err) }()
	t.publishScores()

	defer t.Watchdog.Start(watchdog.Unobserved(ctx))()
	err = t.supervise(ctx, progress)
	t.Log.Note(err)
	fault, faulted := errors.AsType[*finding.Finding](err)
	if !faulted || fault.Code != watchdog.LearnerHang { // a learner that hangs holds the lock for good
		done := make(chan error, 1)
		go func() { done <- t.finish(err) }()
		err = t.await(ctx, done, progress)
	} else {
		t.collector.Halt() // with overlap, the worlds are still stepping
	}
	if _, refused := errors.AsType[*finding.Refusal](err); refused && t.refusedEarly.Load() {
		return results.Failure(err)
	}
	result = t.lastResult(err) // before the worlds take any more steps
	if err == nil {
		result.OverlapSaving = t.overlapSaving()
		t.noteUnfinishedLessons()
	}
	showChoosing := func() {
		t.show(progress, results.Running, result.Steps, result.Seconds, "Choosing the policy to ship.")
	}
	err = cmp.Or(t.selectPolicy(ctx, err, showChoosing), err)
	t.Log.Note(err)
	result.Shipped = t.reportShipment()
	if err == nil {
		result.TooShort = t.diagnose(ctx)
	}
	result.Status = results.StatusOf(err)
	result.Run = dir.Path()
	result.Findings = t.Log.List()
	return result, err
}

// attach gives the run its folder, and starts its clock. The caller closes the metrics file.
func (t *Trainer) attach(dir *rundir.Dir) error {
	file, err := dir.OpenMetrics(t.MetricsSize)
	if err != nil {
		return err
	}
	t.dir = dir
	t.began = time.Now()
	t.savedAt = t.began
	t.firstStep, t.firstSeconds = t.Steps, t.Seconds
	t.metrics = metricsWriter{file: file, world: map[string]float64{}, steps: t.Steps, at: t.began}
	t.joinLog(dir)
	return nil
}

// await waits for the trainer's own work, unless that is found stuck. An interrupted run shows a long update meanwhile.
func (t *Trainer) await(ctx context.Context, done <-chan error, progress OnProgress) error {
	ticker := time.NewTicker(reportEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if ctx.Err() != nil && t.updates.describe() != "" {
				steps, seconds := t.now()
				t.show(progress, results.Interrupted, steps, seconds, "")
			}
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
		t.refusedEarly.Store(true)
		return errors.Join(err, t.awaitSave())
	}
	if err == nil {
		t.noteUnusedGroups()
		t.noteUnusedImageSettings()
		t.collector.NoteEndless()
	}
	t.publishScores()
	if saveErr := t.watched(watchdog.Saving, t.saveAndWait); saveErr != nil {
		return saveErr
	}
	return err
}

// supervise runs the loop on another goroutine, so that a world that is stuck cannot keep the
// run from reporting, or from saving when it is interrupted.
func (t *Trainer) supervise(ctx context.Context, progress OnProgress) error {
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
	if err := t.await(ctx, halted, progress); err != nil {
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

func (t *Trainer) noteUnusedGroups() {
	names := slices.Concat(t.config.GroupNames(), t.config.Translation().Listed)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if t.groups.find(name) != nil {
			continue
		}
		patterns := t.config.Groups[name].Agents
		if len(patterns) == 0 {
			t.Log.Add(finding.New(finding.Warning, "group.unused",
				fmt.Sprintf("there are settings for group %s, but no agent of it has appeared", name)).In(name))
			continue
		}
		t.Log.Add(finding.New(finding.Warning, "group.unused",
			fmt.Sprintf("no agent's id has matched the patterns of group %s, %q", name, patterns),
			"A pattern must match the whole id; * stands for any text.").In(name))
	}
}
