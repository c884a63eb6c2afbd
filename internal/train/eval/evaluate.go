// Package eval plays episodes without learning from them. It scores policies, checks an environment,
// replays a fault, records play, and renders episodes for the board and for videos.
package eval

import (
	"cmp"
	"context"
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// If the default limit cut episodes and none is known to end, one is followed this far to see whether it does.
const maxProbeSteps = 100_000

// evalPurpose names the seeds of every evaluation's episodes.
const evalPurpose = "eval"

// Options say what to play.
type Options struct {
	Policies []*model.Policy
	Episodes int64
	// Noise replaces each policy's own, unless it is 0. Greedy takes the best actions whatever either says.
	Noise  float64
	Greedy bool
	// Longest is the steps in the longest episode that training saw end. None so long is cut.
	Longest int64
	// File, if set, gets the opponent's lives.
	File *recording.Writer

	// probed means that the worlds have played before, and will not say again which parameters they read.
	probed bool
}

func (o Options) noiseOf(p *model.Policy) float32 {
	if o.Greedy {
		return 0
	}
	return cmp.Or(float32(o.Noise), p.Design.Noise)
}

// Evaluate plays whole episodes, chosen by seed, and sums up every life in them.
func Evaluate(ctx context.Context, c *config.Config, rt runner.Runtime, o Options) (results.Result, error) {
	for _, p := range o.Policies {
		runner.CheckInterval(rt.Log, p.Design.Name, p.Design.Interval, rt.Hosts.Spec().Interval)
	}
	var rec *recorder
	if o.File != nil {
		rec = newRecorder(o.File, nil)
		rt.Opponent = rec.trackOpponent(rt.Opponent)
	}
	actors := actorsFor(o)
	r, err := actors.score(ctx, c, rt, o, rec)
	if err != nil || !actors.overran || rt.Hosts.Live { // a game would take too long to probe
		return r, err
	}
	o.Longest, o.probed = probeLength(ctx, c, rt, o), true
	if ctx.Err() != nil {
		return results.Failure(ctx.Err())
	}
	if o.Longest == 0 {
		return r, nil
	}
	return actorsFor(o).score(ctx, c, rt, o, nil)
}

// probeLength follows the first episode far past the usual limit, since one that training never saw end may
// only be long. It gives 0 if that does not end either, or fails.
func probeLength(ctx context.Context, c *config.Config, rt runner.Runtime, o Options) int64 {
	rt.Log = &finding.Log{} // it is no part of the score
	actors := actorsFor(o)
	options := rt.ScoringOptions(c, evalPurpose, policymap.New(c, actors.controllerFor, rt.Opponent), 1)
	options.MaxEpisodeSteps = maxProbeSteps
	collector := rollout.New(options)
	defer collector.Close()
	if _, err := actors.runOn(ctx, collector, actors.playAll); err != nil {
		return 0
	}
	return collector.Longest()
}

// score plays the episodes of an evaluation or a recording. The recorder may be nil.
func (s *actorSet) score(
	ctx context.Context, c *config.Config, rt runner.Runtime, o Options, rec *recorder,
) (results.Result, error) {
	mapper := policymap.New(c, s.controllerFor, rt.Opponent)
	if err := mapper.Prepare(rt.Hosts.Spec()); err != nil {
		return results.Failure(err)
	}
	purpose := evalPurpose
	if rec != nil { // episodes that are added to a recording must differ from those already in it
		purpose = fmt.Sprint("record ", rec.file.Earlier)
	}
	r, err := s.run(ctx, rt.ScoringOptions(c, purpose, mapper, o.Episodes), func(collector *rollout.Collector) error {
		collector.Expect(o.Longest)
		if !o.probed {
			defer collector.NoteParameters()
		}
		if rec != nil {
			return rec.play(collector, s)
		}
		return s.playAll(collector)
	})
	if rec != nil {
		err = cmp.Or(rec.finish(), err)
	}
	if err == nil && r.MeanReturn == nil { // faults may have left nothing to score
		err = firstFault(r.Findings)
	}
	r.Status = results.StatusOf(err)
	r.Parameters = c.Plan().Results()
	return r, err
}
