package surefoot

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/shell"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// Train trains a new run. However it ends, what was learned is saved and the result says how
// far it got. The error is a *[Refusal] if no work was begun, a *[Finding] if a fault stopped
// the run, and ctx's own if that ended it.
func Train(ctx context.Context, c Config, o Options) (Result, error) {
	if err := settle(&c, nil); err != nil {
		return failure(err)
	}
	if o.Out != "" {
		if err := rundir.CheckFree(o.Out); err != nil {
			return failure(err)
		}
	}
	return withSession(ctx, &c, func(s *session) (Result, error) {
		trainer, err := train.New(&c, s.Machinery)
		if err != nil {
			return failure(err)
		}
		defer trainer.Close()
		if err := startFrom(trainer, &c); err != nil {
			return failure(err)
		}
		dir, err := rundir.Create(o.Out, &c)
		if err != nil {
			return failure(err)
		}
		defer func() { _ = dir.Close() }()
		s.output.Attach(dir)
		return trainer.Run(ctx, dir, o.Progress)
	})
}

// startFrom gives the trainer the weights of the run that the config names, if it names one.
func startFrom(trainer *train.Trainer, c *Config) error {
	if c.From == "" {
		return nil
	}
	inherited, err := inherit(c.From)
	if err != nil {
		return err
	}
	source := *c
	if err := append(source.Apply(inherited), c.CheckChange(&source)...).Err(); err != nil {
		return err
	}
	checkpoint, passed, err := rundir.NewestCheckpoint(c.From)
	if err != nil {
		return err
	}
	if checkpoint == nil {
		return finding.Refuse(c.From + " has no checkpoint to start from")
	}
	trainer.Log.AddAll(passed)
	return trainer.Adopt(checkpoint)
}

// Resume goes on with a run from its newest checkpoint, or from step 0 if it has none.
// The changes, such as a new total of "steps", become the run's settings.
// It ends as [Train] does, and does no training on a run that has all its steps.
func Resume(ctx context.Context, run string, changes Settings, o Options) (Result, error) {
	stored, c, err := runConfig(run, changes)
	if err := cmp.Or(err, c.CheckChange(&stored).Err()); err != nil {
		return failure(err)
	}
	dir, err := rundir.Open(run)
	if err != nil {
		return failure(err)
	}
	defer func() { _ = dir.Close() }()
	checkpoint, passed, err := rundir.NewestCheckpoint(run)
	if err != nil {
		return failure(err)
	}
	return withSession(ctx, &c, func(s *session) (Result, error) {
		trainer, err := train.New(&c, s.Machinery)
		if err != nil {
			return failure(err)
		}
		defer trainer.Close()
		if checkpoint == nil {
			err = startFrom(trainer, &c)
		} else {
			err = trainer.Restore(checkpoint, c.Environment == stored.Environment && config.Format(c.Env) == config.Format(stored.Env))
		}
		if err == nil && len(changes) > 0 {
			err = dir.WriteConfig(&c)
		}
		if err != nil {
			return failure(err)
		}
		s.Log.AddAll(passed)
		s.output.Attach(dir)
		return trainer.Run(ctx, dir, o.Progress)
	})
}

// Evaluate plays whole episodes with a run's newest policy, and changes nothing in the run.
// An episode is cut at max_episode_steps, or at 10,000 steps if that is not set.
func Evaluate(ctx context.Context, run string, o EvalOptions) (Result, error) {
	if o.Episodes < 0 || !(o.Noise >= 0 && o.Noise <= 100) {
		return failure(finding.Refuse(fmt.Sprintf("cannot play %d episodes with noise %v: episodes must be at least 1, and noise from 0 to 100", o.Episodes, o.Noise)))
	}
	_, c, err := runConfig(run, o.Settings)
	if err != nil {
		return failure(err)
	}
	policies, err := model.ReadFile(filepath.Join(run, model.FileName))
	if err != nil {
		return failure(finding.Refuse("cannot read the run's policy: "+err.Error(), "To have it written: surefoot resume "+shell.Quote(run)))
	}
	episodes := cmp.Or(o.Episodes, 100)
	c.Worlds = min(c.Worlds, episodes)
	return withSession(ctx, &c, func(s *session) (Result, error) {
		result, err := train.Evaluate(ctx, &c, s.Machinery, train.Evaluation{Policies: policies, Episodes: int64(episodes), Noise: o.Noise})
		result.Run = run
		return result, err
	})
}
