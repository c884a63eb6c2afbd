package train

import (
	"cmp"
	"context"
	"time"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// An interrupted run must save the worlds as they were at an update. After a quick batch it
// simply waits for the next. Before a slow one, it takes a snapshot, so that it need not.
const slowBatch = 200 * time.Millisecond

func (t *Trainer) loop(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	full := algorithmOf(t.config).batch(t.config)
	if t.evaluationDue() { // it was cut short, or its settings are new
		if err := t.record(ctx); err != nil {
			return err
		}
	}
	for collecting := slowBatch; t.Steps < t.config.Steps && !t.reachedTarget(); {
		t.collector.Count(&t.Snapshot)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if paused(ctx, t.Steps) {
			return ErrPaused
		}
		if len(t.saving) > 0 {
			if err := t.awaitSave(); err != nil {
				return err
			}
		}
		if t.saveDue() {
			if err := t.watched(watchdog.Saving, t.save); err != nil {
				return err
			}
		} else if collecting >= slowBatch {
			if err := t.watched(watchdog.Saving, func() error { return t.collector.Save(&t.Snapshot) }); err != nil {
				return err
			}
		}
		from, wanted, began := t.Steps, min(full, t.config.Steps-t.Steps), time.Now()
		if err := t.collect(wanted); err != nil {
			return err
		}
		collecting = time.Since(began)
		at := algo.Progress{Steps: t.Steps, Fullness: 1}
		if t.Steps > 0 {
			at.Fullness = float64(wanted) / float64(full)
		}
		if err := t.watched(watchdog.Learning, func() error { return t.learn(at) }); err != nil {
			return err
		}
		t.recorder.spent(collecting, time.Since(began)-collecting)
		t.spar(ctx)
		if err := t.record(ctx); err != nil {
			return err
		}
		if err := t.passMilestone(ctx, from); err != nil {
			return err
		}
	}
	return nil
}

// saveDue reports whether it is time for a checkpoint, or the last one has been removed.
func (t *Trainer) saveDue() bool {
	every := t.config.Checkpoint.Every
	if t.saving != nil && every > 0 {
		return false
	}
	if time.Since(t.savedAt) >= every {
		return true
	}
	if time.Since(t.lookedAt) < rundir.StatusEvery {
		return false
	}
	t.lookedAt = time.Now()
	return t.dir.Disturbed()
}

func (t *Trainer) collect(steps int64) error {
	t.midBatch = true
	t.mu.Unlock()
	err := t.collector.Collect(steps)
	t.mu.Lock()
	if t.abandoned {
		return rollout.ErrHalted
	}
	if err == nil {
		t.collector.Flush()
		t.midBatch = false
	}
	return err
}

func (t *Trainer) learn(at algo.Progress) error {
	t.Steps = t.firstStep + t.collector.Steps()
	at.After = t.Steps
	t.observe()
	t.candidates.observe(t.roster, at.Steps, t.config.Steps)
	var err error // one group's does not keep the others from their batch, so a checkpoint is whole
	for _, g := range t.roster.list() {
		g.score.add(g.role.Batch.Lives)
		t.status.sample(g.role)
		noteMasks(g.role, g.role.Batch.Segments)
		at.Suspect = g.health.Streaks[valueDiverged] > 0
		err = cmp.Or(err, g.learner.Learn(g.role.Batch.Segments, at))
		g.explore(t.Steps)
		if g.selves != nil {
			g.selves.advance(at.Steps, t.Steps)
		}
	}
	err = cmp.Or(err, t.roster.devices.check())
	t.examine()
	t.roster.steps = t.Steps
	t.Seconds = t.firstSeconds + time.Since(t.began).Seconds()
	if t.wantScores.CompareAndSwap(true, false) {
		t.publishScores()
	}
	return err
}
