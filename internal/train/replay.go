package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// Replay plays a report's episode again. The error is the fault, if that or another is met, and
// a plain one if the world did not repeat itself and nothing was.
func Replay(ctx context.Context, c *config.Config, m Runtime, stored *episodelog.Report) (results.Result, error) {
	actors := &troupe{make: func(g env.Group) (*rollout.Controller, error) {
		return &rollout.Controller{Name: g.Name, Schema: schema.New(g), Learns: true}, nil // a learner's messages show its past
	}}
	options := m.rollout(c, "train", policymap.New(c, actors.roleFor, m.Opponent))
	repeat := make(chan rollout.Repeat, 1)
	r, err := perform(ctx, m, actors, options, func(collector *rollout.Collector) error {
		how, err := collector.Replay(&stored.Log)
		repeat <- how
		return err
	})
	if _, faulted := errors.AsType[*finding.Finding](err); err != nil && !faulted {
		return r, err
	}
	how := rollout.Repeat{Differed: -1, Reached: stored.Log.Last}
	if len(repeat) > 0 { // otherwise a step is stuck
		how = <-repeat
	}
	was := stored.Finding
	met := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Code == was.Code && f.Severity == was.Severity })
	r.Steps, r.Replay = how.Reached, &results.Replay{Code: was.Code, Met: met, Step: stored.Log.Last}
	if how.Differed >= 0 && how.Differed < stored.Log.Last {
		r.Replay.Differed = &how.Differed
	}
	if err = cmp.Or(err, firstFault(r.Findings)); err == nil && !met && r.Replay.Differed != nil {
		err = unrepeated(stored, how.Differed)
	}
	r.Status = results.StatusOf(err)
	return r, err
}

func unrepeated(stored *episodelog.Report, step int64) error {
	advice := "Unless its code has changed, it draws on something other than its seed: another generator, the clock, or an earlier episode."
	if !stored.Log.Reseeded {
		advice = "The run had reseed=false, so this episode went on from the random numbers of those before it."
	}
	return fmt.Errorf("the world does not repeat itself, so %s was not met again\n  With the same seed and actions, it first differed at step %d of %d.\n  %s",
		stored.Finding.Code, step, stored.Log.Last, advice)
}

func firstFault(findings []finding.Finding) error {
	if i := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Severity == finding.Fault }); i >= 0 {
		return &findings[i]
	}
	return nil
}
