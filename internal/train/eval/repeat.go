package eval

import (
	"context"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// firstEpisode is the start of the first world's first episode, which is played again once the world has been used.
type firstEpisode struct {
	log        *episodelog.Log // nil until there is enough of it
	transcript guard.Transcript
	// matched means that a second new world played it alike, so it holds no luck but its seed's.
	matched bool
}

// take keeps the episode so far, if it is whole or has so many steps.
func (e *firstEpisode) take(collector *rollout.Collector, steps int64) {
	if e.log == nil {
		e.log = collector.Sample(steps)
		e.matched = collector.TwinsAgree()
	}
	if e.log != nil {
		collector.Transcript = nil
	}
}

// repeat plays the episode again, and warns if it goes another way.
func (e *firstEpisode) repeat(options rollout.Options) error {
	if e.log == nil || e.log.First > 0 || !options.Reseed {
		return nil
	}
	differed, again, err := replayOnce(options, e.log)
	if err != nil || differed < 0 || e.transcript.Agrees(again) {
		return err
	}
	at := finding.Place{World: e.log.World, Step: differed}
	difference := e.transcript.Difference(again, differed)
	isLeftover := e.matched
	if isLeftover {
		isLeftover, err = e.resetRepeats(options)
	}
	if isLeftover {
		options.Log.Add(guard.Leftover(at, difference))
	} else {
		options.Log.Add(guard.Unseeded(at, "An episode was played twice, with others in between. "+difference))
	}
	return err
}

// resetRepeats reports whether resets with no step between them all give one start. They do not if the world draws it
// from a generator that was seeded only as the world was made.
func (e *firstEpisode) resetRepeats(options rollout.Options) (bool, error) {
	const resets = 8
	reset := e.log.Clone()
	reset.Last = 0
	var first *guard.Transcript
	for range resets {
		_, start, err := replayOnce(options, reset)
		if first == nil {
			first = start
		}
		if err != nil || !first.Agrees(start) {
			return false, err
		}
	}
	return true, nil
}

// replayOnce gives the first step that differed from the log, or -1.
func replayOnce(options rollout.Options, log *episodelog.Log) (int64, *guard.Transcript, error) {
	options.Log = &finding.Log{} // what it meets has been counted
	options.Transcript = &guard.Transcript{}
	collector := rollout.New(options)
	defer collector.Close()
	how, err := collector.Replay(log)
	return how.Differed, options.Transcript, err
}

// Leftover is a short check of new worlds, for state that reset leaves behind. It gives the warning, or nil.
func Leftover(ctx context.Context, c *config.Config, rt runner.Runtime) *finding.Finding {
	const steps = 5000
	rt.Log = &finding.Log{}
	r, _ := check(ctx, c, rt, steps) // any fault that it meets is training's to report
	if i := slices.IndexFunc(r.Findings, func(f finding.Finding) bool { return f.Code == guard.ResetIncomplete }); i >= 0 {
		return &r.Findings[i]
	}
	return nil
}
