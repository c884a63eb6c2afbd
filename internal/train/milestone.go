package train

import (
	"cmp"
	"context"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
)

// Milestones have a run save, report and wait, at its first update at or past each multiple of a
// count of steps, and at its end. What it learns is unchanged.
type Milestones struct {
	// Every is that count. With 0 it is eval.every, or else a twentieth of the run.
	Every int64
	// Reached is called with the multiple, perhaps at the same time as a call for progress.
	// It must return once the run's context ends.
	Reached func(milestone int64, p results.Progress)
}

type milestonesKey struct{}

// WithMilestones gives the context for a run that has them.
func WithMilestones(ctx context.Context, m Milestones) context.Context {
	return context.WithValue(ctx, milestonesKey{}, m)
}

// passMilestone follows an update, whose batch began at a step.
func (t *Trainer) passMilestone(ctx context.Context, from int64) error {
	m, set := ctx.Value(milestonesKey{}).(Milestones)
	if !set || ctx.Err() != nil {
		return nil
	}
	every := cmp.Or(m.Every, t.config.Eval.Every, (t.config.Steps-1)/20+1)
	milestone := t.Steps / every * every
	switch {
	case t.Steps >= t.config.Steps:
		milestone = t.config.Steps
	case milestone > from:
	case t.reachedTarget():
		milestone = t.Steps
	default:
		return nil
	}
	if err := t.watched(watchdog.Saving, t.saveAndWait); err != nil {
		return err
	}
	t.publishScores()
	m.Reached(milestone, t.progress(results.Running, t.Steps, t.Seconds))
	return nil
}
