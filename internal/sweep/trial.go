package sweep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/report"
	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/train"
	"github.com/surefoot-rl/surefoot/internal/watch"
)

// Commands are package surefoot's, which lies above this one.
type Commands struct {
	NewConfig func(environment string, settings config.Settings) (config.Config, error)
	Train     func(ctx context.Context, c config.Config, out string, progress func(report.Progress)) (report.Result, error)
	Resume    func(ctx context.Context, run string, changes config.Settings, progress func(report.Progress)) (report.Result, error)
	Evaluate  func(ctx context.Context, run string, changes config.Settings, episodes int) (report.Result, error)
}

// jobLock is held through a whole job, so that a resumed sweep waits for a killed one's trials to save.
const jobLock = ".job.lock"

// trial is a job, in the process that does it.
type trial struct {
	Job
	Commands
	send func(message)
}

func (t *trial) config() (config.Config, error) {
	settings, err := config.Parse("the trial's settings", []byte(t.Config))
	if err != nil {
		return config.Config{}, err
	}
	maps.Copy(settings, typed(t.Changes))
	return t.NewConfig(settings.Word("environment", ""), settings)
}

// telling gives a context whose waits are passed on.
func (t *trial) telling(ctx context.Context, p Progress) context.Context {
	return watch.WithObserver(ctx, func(waiting string) {
		now := p
		now.Waiting = waiting
		t.send(message{Progress: &now})
	})
}

func (t *trial) do(ctx context.Context, c config.Config) Outcome {
	ctx = t.telling(ctx, Progress{Steps: t.From})
	if t.Probe {
		return t.probe(ctx, c)
	}
	if err := os.MkdirAll(t.Run, 0o777); err != nil {
		return failed(err)
	}
	lock := flock.New(filepath.Join(t.Run, jobLock))
	defer func() { _ = lock.Close() }()
	if free, _ := lock.TryLock(); !free {
		watch.Tell(ctx, "Waiting for the trial's last process to save")
	}
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return failed(err)
	}
	trained, err := t.advance(ctx, c)
	o := failed(err)
	o.Steps, o.Seconds, o.Findings = max(trained.Steps, t.From), trained.Seconds, trained.Findings
	if errors.Is(err, train.ErrPaused) {
		o.Status = Paused
	} else if err != nil {
		return o
	}

	now := Progress{Steps: o.Steps, MeanReturn: trained.MeanReturn, Evaluating: true}
	t.send(message{Progress: &now})
	scored, err := t.score(t.telling(ctx, now), &c)
	if err == nil && scored.MeanReturn == nil {
		err = errors.New("no life ended, so there is no score")
	}
	findings := o.Findings
	for _, f := range scored.Findings {
		if !slices.ContainsFunc(findings, func(old finding.Finding) bool { return old.Code == f.Code && old.Field == f.Field }) {
			findings = append(findings, f)
		}
	}
	if err != nil {
		o = failed(fmt.Errorf("in its evaluation, %w", err))
	} else {
		o.Score = scoreOf(scored, t.Episodes)
	}
	o.Steps, o.Seconds, o.Findings = now.Steps, trained.Seconds, findings
	return o
}

func (t *trial) advance(ctx context.Context, c config.Config) (report.Result, error) {
	to := c.Steps
	if t.Until > 0 && t.Until < to {
		ctx, to = train.PauseAt(ctx, t.Until), t.Until
	}
	progress := func(p report.Progress) {
		t.send(message{Opened: true, Progress: &Progress{Steps: p.Steps, MeanReturn: p.MeanReturn, Waiting: p.Waiting}})
	}
	if !exists(filepath.Join(t.Run, rundir.ConfigFile)) {
		return t.Train(ctx, c, t.Run, progress)
	}
	if err := rewind(t.Run, t.From, to); err != nil {
		return report.Failure(err)
	}
	changes := typed(t.Changes)
	delete(changes, "seed")
	return t.Resume(ctx, t.Run, changes, progress)
}

// score evaluates the run on the terms of eval.every: against eval.opponent, and with no frozen group in the mean.
func (t *trial) score(ctx context.Context, c *config.Config) (report.Result, error) {
	changes := config.Settings{}
	if c.Eval.Opponent != "" {
		changes["opponent"] = c.Eval.Opponent
	}
	maps.Copy(changes, typed(t.EvalChanges))
	r, err := t.Evaluate(ctx, t.Run, changes, t.Episodes)
	maps.DeleteFunc(r.Groups, func(name string, _ report.Group) bool { return c.Groups[name].Frozen })
	r.MeanReturn = nil
	r.Complete()
	return r, err
}

// probe ends a run as soon as it has begun.
func (t *trial) probe(ctx context.Context, c config.Config) Outcome {
	scratch, err := os.MkdirTemp("", "surefoot-probe-")
	if err != nil {
		return failed(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	_, err = t.Train(ctx, c, scratch, func(report.Progress) { stop() })
	return failed(err)
}

// failed is the outcome that goes with an error, which may be nil.
func failed(err error) Outcome {
	o := Outcome{Status: Status(report.StatusOf(err))}
	if o.Status == Stopped {
		_, o.Fault = errors.AsType[*finding.Finding](err)
		_, o.Refused = errors.AsType[*finding.Refusal](err)
		o.Error = err.Error()
	}
	return o
}

// scoreOf pools the groups' lives, as the evaluation's mean does.
func scoreOf(r report.Result, episodes int) *Score {
	var lives int64
	var squares float64
	for _, name := range slices.Sorted(maps.Keys(r.Groups)) {
		if g := r.Groups[name]; g.MeanReturn != nil && g.StdReturn != nil {
			offset := *g.MeanReturn - *r.MeanReturn
			lives, squares = lives+g.Episodes, squares+float64(g.Episodes)*(*g.StdReturn**g.StdReturn+offset*offset)
		}
	}
	return &Score{Mean: *r.MeanReturn, Deviation: math.Sqrt(squares / float64(max(lives, 1))), Episodes: min(lives, int64(episodes))}
}
