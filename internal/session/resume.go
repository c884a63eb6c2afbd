package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// Resume implements surefoot.Resume, which documents it.
func Resume(ctx context.Context, run string, changes config.Settings, o Options) (results.Result, error) {
	file, err := rundir.LoadSettings(run)
	if err == nil {
		err = dropNamedCode(file.Settings, changes, true)
	}
	if err != nil {
		return results.Failure(err)
	}
	stored, c, err := changedConfig(file, changes)
	if err := cmp.Or(err, c.Fixed().Changes(stored.Fixed()).Err(), refuseEvalWorlds(&c)); err != nil {
		return results.Failure(err)
	}
	dir, err := rundir.Open(run)
	if err != nil {
		return results.Failure(err)
	}
	defer func() { _ = dir.Close() }()
	start, skipped, err := resumeFrom(dir, &c, &stored)
	if err != nil {
		return results.Failure(err)
	}
	dir.KeepExisting(rundir.OpponentFiles, pickleFiles)
	if len(c.Imitate.Recordings) > 0 {
		log := &finding.Log{}
		log.AddAll(skipped)
		return resumeImitation(ctx, dir, &c, &stored, start, log, o)
	}
	result, err := withTrainingSession(ctx, &c, func(s *session) (results.Result, error) {
		s.Log.AddAll(skipped)
		taken := start
		start = train.Start{} // a checkpoint may be large, and is not needed once it has been read
		rewritten := false
		result, err := s.train(ctx, &c, taken, o, func() (*rundir.Dir, error) {
			rewritten = true
			return dir, dir.Explain(dir.WriteConfig(&c))
		})
		if rewritten && refusedEarly(result, err) {
			err = errors.Join(err, dir.WriteConfig(&stored))
		}
		return result, err
	})
	result.Environment = c.Environment
	return result, err
}

// resumeFrom reads the checkpoint to go on from, and refuses settings that it cannot go on under.
func resumeFrom(dir *rundir.Dir, c, stored *config.Config) (start train.Start, skipped []finding.Finding, err error) {
	run := dir.Path()
	if err := dir.CheckLinks(); err != nil {
		return start, nil, err
	}
	start.Own, skipped, err = dir.NewestCheckpoint()
	switch {
	case errors.Is(err, rundir.ErrNoneWhole):
		return start, nil, fmt.Errorf("%w\n  Put back a copy of one.\n  %s", err, restartAdvice(run, c))
	case err != nil:
		return start, nil, err
	case start.Own == nil && rundir.HasSaved(run):
		return start, nil, finding.Refuse(run+" has trained, but its checkpoints are gone, so it cannot be resumed",
			"Nothing has been changed.", restartAdvice(run, c))
	case start.Own == nil:
		return start, skipped, nil
	}
	if start.Saved, err = train.ReadSavedSettings(start.Own, stored); err != nil {
		return start, nil, err
	}
	if edits := c.Fixed().WithoutPaths().Changes(start.Saved.Fixed); edits != nil {
		return start, nil, finding.Refuse(
			filepath.Join(run, rundir.ConfigFile)+" no longer has the settings that its checkpoint was trained with",
			append(edits, "Nothing has been changed. To resume, change them back.")...)
	}
	done, total := start.Saved.Steps, start.Saved.Total
	policy, _ := os.ReadFile(filepath.Join(run, model.FileName))
	if shipped, _ := train.ReadTraining(policy); shipped.Steps > done { // its newest checkpoint is gone
		done, total = shipped.Steps, stored.Steps
	}
	if c.Steps < done && c.Steps != total && len(c.Imitate.Recordings) == 0 {
		return start, nil, finding.Refuse(
			fmt.Sprintf("%s has done %s steps, and steps is the new total, so it cannot be %s",
				run, humanize.Comma(done), humanize.Comma(c.Steps)),
			fmt.Sprintf("For %s more: surefoot resume %s --steps %d",
				humanize.Comma(c.Steps), shell.Quote(run), done+c.Steps))
	}
	return start, skipped, nil
}

// restartAdvice is for a run that has no checkpoint to go on from.
func restartAdvice(run string, c *config.Config) string {
	isClone := len(c.Imitate.Recordings) > 0
	if !exists(filepath.Join(run, model.FileName)) {
		return "To train it again, as a new run: surefoot " + rundir.TrainAgain(run, isClone)
	}
	return "To go on from its policy, as a new run: surefoot " + rundir.TrainOn(run, isClone)
}
