package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// Replay plays a report's episode again. The error is the fault, if that or another is met, and
// a plain one if the world did not repeat itself and nothing was.
func Replay(
	ctx context.Context, c *config.Config, rt runner.Runtime, stored *episodelog.Report,
) (results.Result, error) {
	actors := &actorSet{make: func(g env.Group) (*rollout.Controller, error) {
		// Only a learner keeps the earlier observations that a finding shows.
		return &rollout.Controller{Name: g.Name, Schema: schema.New(g), Learns: true}, nil
	}}
	options := rt.Options(c, "train", policymap.New(c, actors.controllerFor, rt.Opponent))
	options.WatchCameras = stored.Finding.Severity == finding.Warning && strings.HasPrefix(stored.Finding.Code, "image.")
	repeat := make(chan rollout.Repeat, 1)
	r, err := actors.run(ctx, options, func(collector *rollout.Collector) error {
		how, err := collector.Replay(&stored.Log)
		collector.NoteCameras(guard.None)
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
	met := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool {
		return f.Code == was.Code && f.Severity == was.Severity
	})
	r.Steps = how.Reached
	r.Replay = &results.Replay{Code: was.Code, Met: met, Step: stored.Log.Last}
	if how.Differed >= 0 && how.Differed < stored.Log.Last {
		r.Replay.Differed = &how.Differed
	}
	err = cmp.Or(err, firstFault(r.Findings))
	if err == nil && !met && r.Replay.Differed != nil {
		err = unrepeated(stored, how.Differed)
	}
	r.Status = results.StatusOf(err)
	return r, err
}

func unrepeated(stored *episodelog.Report, step int64) error {
	advice := "Unless its code has changed, it draws on something other than its seed: " +
		"another generator, the clock, or an earlier episode."
	if !stored.Log.Reseeded {
		advice = "The run had reseed=false, so this episode went on from the random numbers of those before it."
	}
	return fmt.Errorf("the world does not repeat itself, so %s was not met again\n"+
		"  With the same seed and actions, it first differed at step %d of %d.\n  %s",
		stored.Finding.Code, step, stored.Log.Last, advice)
}
