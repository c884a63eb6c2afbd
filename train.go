package surefoot

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/report"
	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/tensorfile"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// Train trains a new run. However it ends, what was learned is saved and the result says how
// far it got. The error is a *[Refusal] if no work was begun, a *[Finding] if a fault stopped
// the run, and ctx's own if that ended it.
func Train(ctx context.Context, c Config, o Options) (Result, error) {
	if err := cmp.Or(settle(&c, nil), refuseCourt(&c)); err != nil {
		return report.Failure(err)
	} else if len(c.Imitate.Recordings) > 0 {
		return report.Failure(finding.Refuse("imitate.recordings is set, but training does not read recordings", "To clone them: surefoot imitate RECORDING. To go on from a clone: --from RUN"))
	}
	if o.Out != "" {
		if err := rundir.CheckFree(o.Out); err != nil {
			return report.Failure(err)
		}
	}
	var dir *rundir.Dir
	result, err := withTrainingSession(ctx, &c, func(s *session) (Result, error) {
		return s.train(ctx, &c, train.Start{}, o, func() (_ *rundir.Dir, err error) {
			dir, err = rundir.Create(o.Out, &c)
			return dir, err
		})
	})
	if dir != nil && refusedAtBirth(result, err) {
		dir.Discard()
	}
	return result, err
}

// refusedAtBirth reports whether a run was refused for something that only its first agents showed.
func refusedAtBirth(r Result, err error) bool {
	_, refused := errors.AsType[*Refusal](err)
	return refused && r.Run == ""
}

// train readies the trainer, and only then opens the run's folder, so that a refusal leaves nothing behind.
func (s *session) train(ctx context.Context, c *Config, start train.Start, o Options, open func() (*rundir.Dir, error)) (Result, error) {
	var err error
	if start.Sources, err = s.readSources(c, start.Own != nil); err != nil {
		return report.Failure(err)
	}
	return s.withCourt(ctx, c, func(court *train.Court) (Result, error) {
		start.Court = court
		trainer, err := train.New(c, s.Machinery, start)
		if start = (train.Start{}); err != nil { // a checkpoint may be large, and is not needed once it has been read
			return report.Failure(err)
		}
		defer trainer.Close()
		dir, err := open()
		if err != nil {
			return report.Failure(err)
		}
		defer func() { _ = dir.Close() }()
		s.output.Attach(dir, s.Log)
		result, err := trainer.Run(ctx, dir, o.Progress)
		return result, dir.Explain(err)
	})
}

// readSources reads the checkpoints that the "from" settings name. Once a run has a checkpoint
// of its own, it no longer depends on them.
func (s *session) readSources(c *Config, optional bool) (map[string]*tensorfile.File, error) {
	sources := map[string]*tensorfile.File{}
	for _, group := range append(c.GroupNames(), "") {
		run := c.SourceOf(group)
		if run == "" || sources[run] != nil {
			continue
		}
		checkpoint, passed, err := rundir.NewestCheckpoint(run)
		if checkpoint == nil && !optional {
			return nil, cmp.Or(err, finding.Refuse(run+" has no checkpoint to start from"))
		}
		sources[run] = checkpoint
		s.Log.AddAll(passed)
	}
	return sources, nil
}

// Resume goes on with a run from its newest checkpoint, or from step 0 if it has none.
// The changes, such as a new total of "steps", become the run's settings.
// It ends as [Train] does, and does no training on a run that has all its steps.
func Resume(ctx context.Context, run string, changes Settings, o Options) (Result, error) {
	stored, c, err := runConfig(run, changes)
	if err := cmp.Or(err, c.CheckChange(&stored).Err(), refuseCourt(&c)); err != nil {
		return report.Failure(err)
	}
	dir, err := rundir.Open(run)
	if err != nil {
		return report.Failure(err)
	}
	defer func() { _ = dir.Close() }()
	checkpoint, passed, err := dir.NewestCheckpoint()
	if err != nil {
		return report.Failure(err)
	}
	reopen := func() (*rundir.Dir, error) {
		if len(changes) == 0 {
			return dir, nil
		}
		return dir, dir.Explain(dir.WriteConfig(&c))
	}
	if len(c.Imitate.Recordings) > 0 {
		log := &finding.Log{}
		log.AddAll(passed)
		return resumeImitation(ctx, run, &c, &stored, train.Start{Own: checkpoint}, log, o, reopen)
	}
	return withTrainingSession(ctx, &c, func(s *session) (Result, error) {
		s.Log.AddAll(passed)
		start := train.Start{Own: checkpoint, SameWorlds: worldSettings(&c) == worldSettings(&stored)}
		checkpoint = nil // it may be large, and is not needed once it has been read
		result, err := s.train(ctx, &c, start, o, reopen)
		if len(changes) > 0 && refusedAtBirth(result, err) {
			err = errors.Join(err, dir.WriteConfig(&stored))
		}
		return result, err
	})
}

// worldSettings sums up the settings under which an episode can go on from where it was.
func worldSettings(c *Config) string {
	text := fmt.Sprintln(c.Environment, config.Format(c.Env), c.Opponent, c.Seat)
	for _, name := range c.GroupNames() {
		text += fmt.Sprintln(name, c.Groups[name].Agents, c.Groups[name].Frozen)
	}
	return text
}
