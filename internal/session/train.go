package session

import (
	"cmp"
	"context"
	"errors"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// pickleFiles matches the objects that the Python package stores in a run.
const pickleFiles = "python*/surefoot_objects.*"

// Train implements surefoot.Train, which documents it.
func Train(ctx context.Context, c config.Config, o Options) (results.Result, error) {
	if err := cmp.Or(resolve(&c, nil), refuseEvalWorlds(&c), checkDemonstrations(&c)); err != nil {
		return results.Failure(err)
	}
	if len(c.Imitate.Recordings) > 0 {
		return results.Failure(finding.Refuse("imitate.recordings is set, but training does not read recordings",
			"To clone them: surefoot imitate RECORDING. To go on from a clone: --from RUN"))
	}
	if o.Out = cmp.Or(o.Out, c.Translation().Out); o.Out != "" {
		if err := rundir.CheckFree(o.Out); err != nil {
			return results.Failure(err)
		}
	}
	suitFlatRuns(&c, c.Opponent, c.Eval.Opponent)
	suitFlatSources(&c)
	var dir *rundir.Dir
	result, err := withTrainingSession(ctx, &c, func(s *session) (results.Result, error) {
		if err := c.Retranslate(s.spec().Groups).Err(); err != nil {
			return results.Failure(err)
		}
		suitAtari(&c, s.spec())
		suitImages(&c, s.spec())
		suitTeams(&c, s.spec())
		if err := cloneDemonstrations(ctx, &c, s.spec(), o.Out, s.Log); err != nil {
			return results.Failure(err)
		}
		return s.train(ctx, &c, train.Start{}, o.tellingOf(&c), func() (_ *rundir.Dir, err error) {
			if dir, err = rundir.Create(o.Out, &c); err == nil {
				dir.KeepExisting(pickleFiles)
			}
			return dir, err
		})
	})
	result.Translated = c.Translation().Notes
	if dir != nil && refusedEarly(result, err) {
		dir.Discard()
	} else if dir != nil {
		_ = dir.Close()
	}
	return result, err
}

// refusedEarly reports whether a run was refused for something that only its first agents showed.
func refusedEarly(r results.Result, err error) bool {
	_, refused := errors.AsType[*finding.Refusal](err)
	return refused && r.Run == ""
}

// openDir makes or opens a run's folder. Whoever supplies it closes the folder.
type openDir func() (*rundir.Dir, error)

// train readies the trainer, and only then opens the run's folder, so that a refusal leaves nothing behind.
func (s *session) train(
	ctx context.Context, c *config.Config, start train.Start, o Options, open openDir,
) (results.Result, error) {
	var err error
	if start.Sources, err = s.readSources(c, start.Own != nil); err != nil {
		return results.Failure(err)
	}
	closeHindsight, err := s.openHindsight(ctx, c, &start)
	if err != nil {
		return results.Failure(err)
	}
	defer closeHindsight()
	return s.withEvalWorlds(ctx, c, func(evalWorlds *train.EvalWorlds) (results.Result, error) {
		start.EvalWorlds = evalWorlds
		start.SideWorlds = s.sideWorlds(c)
		start.Remote = s.remote
		trainer, err := train.New(c, s.Runtime, start)
		start = train.Start{} // a checkpoint may be large, and is not needed once it has been read
		if err != nil {
			return results.Failure(err)
		}
		defer trainer.Close()
		dir, err := open()
		if err != nil {
			return results.Failure(err)
		}
		if err := s.keepOpponents(dir, c); err != nil {
			return results.Failure(dir.Explain(err))
		}
		s.follow(dir)
		s.output.Attach(dir, s.Log)
		result, err := trainer.Run(ctx, dir, o.Progress)
		return result, dir.Explain(err)
	})
}
