package train

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train/stats"
)

// An interrupted run must save the worlds as they were at an update. If batches are quick, it finishes
// the one under way. If they take this long, it takes a snapshot before each, so that it need not wait.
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
		}
		if paused(ctx, t.Steps) {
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
		from, wanted := t.Steps, min(full, t.config.Steps-t.Steps)
		began := time.Now()
		var err error
		if collecting, err = t.collect(wanted); err != nil {
			return err
		}
		at := algo.Progress{Steps: t.Steps, Fullness: 1}
		if t.Steps > 0 {
			at.Fullness = float64(wanted) / float64(full)
		}
		if err := t.watched(watchdog.Learning, func() error { return t.learn(at) }); err != nil {
			return err
		}
		t.noteTimes(collecting, time.Since(began)-collecting)
		t.playSideGames(ctx)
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
	if time.Since(t.savedAt) >= checkpointInterval(every, t.savedBytes) {
		return true
	}
	if time.Since(t.lookedAt) < rundir.StatusEvery {
		return false
	}
	t.lookedAt = time.Now()
	return t.dir.FilesMissing()
}

// checkpointInterval grows with a checkpoint that is large, so that a replay buffer does not keep the disk busy.
func checkpointInterval(every time.Duration, bytes int) time.Duration {
	const largeBytes, maxTimes = 250e6, 100
	return time.Duration(float64(every) * min(max(1, float64(bytes)/largeBytes), maxTimes))
}

// collect gathers a batch, and gives the time that the worlds took over it.
func (t *Trainer) collect(steps int64) (collecting time.Duration, err error) {
	if t.deferred != nil && !t.config.Overlap { // it was on before a resume
		if err := t.watched(watchdog.Learning, t.learnDeferred); err != nil {
			return 0, err
		}
	}
	if err := t.beginActing(); err != nil {
		return 0, err
	}
	t.midBatch = true
	if t.deferred != nil {
		collecting, err = t.collectWhileLearning(steps)
	} else {
		began := time.Now()
		t.mu.Unlock()
		err = t.collector.Collect(steps)
		t.mu.Lock()
		collecting = time.Since(began)
	}
	if t.abandoned {
		return 0, rollout.ErrHalted
	}
	if err == nil {
		t.collector.Flush()
		t.midBatch = false
	}
	return collecting, err
}

func (t *Trainer) learn(at algo.Progress) error {
	t.Steps = t.firstStep + t.collector.Steps()
	at.After = t.Steps
	t.observe(at.Steps)
	t.endActing()
	later := t.config.Overlap && t.Steps < t.config.Steps
	var err error // one group's error does not keep the others from their batch, so a checkpoint is consistent
	for _, g := range t.groups.list() {
		batch := g.controller.Batch
		g.score.amend(batch.Arrears)
		g.score.add(batch.Lives)
		t.status.sample(g.controller)
		g.noteMasks(batch.Segments)
		g.study(batch.Segments, at)
		if !later {
			err = cmp.Or(err, g.learn(batch.Segments, at))
		}
		g.publish()
		g.setNoise(t.Steps)
	}
	err = cmp.Or(err, t.groups.devices.Check(), t.followLeague(at.Steps))
	t.teach()
	t.checkHealth()
	if later {
		t.deferBatch(at)
	}
	t.groups.steps = t.Steps
	t.Seconds = t.firstSeconds + time.Since(t.began).Seconds()
	if t.wantScores.CompareAndSwap(true, false) {
		t.publishScores()
	}
	return err
}

// observe takes in a batch that began at a step, before the learners change its rewards and their weights.
func (t *Trainer) observe(from int64) {
	var returns stats.Sample
	for _, g := range t.groups.list() {
		if !g.controller.Learns {
			continue
		}
		current := t.inCurrentLessons(g.controller)
		g.health.Observe(current, g.gamma(), &g.explorer)
		t.history.Observe(current)
		for _, life := range g.controller.Batch.Lives {
			returns.Add(life.Return)
		}
	}
	t.ZeroSum.Add(returns)
	t.Rivalry.Add(t.groups.learners())
	if t.history.CandidateDue(from, t.config.Steps) {
		exploring := slices.ContainsFunc(t.groups.list(), (*group).exploring)
		t.history.AddCandidate(t.groups.policies(), from, exploring)
	}
}
