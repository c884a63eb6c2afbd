package sweep

import (
	"cmp"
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

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// Commands are functions of package surefoot, which this package cannot import.
type Commands struct {
	NewConfig func(environment string, settings config.Settings) (config.Config, error)
	Train     func(ctx context.Context, c config.Config, out string, p progressFunc) (results.Result, error)
	Resume    func(ctx context.Context, run string, changes config.Settings, p progressFunc) (results.Result, error)
	Evaluate  func(ctx context.Context, run string, changes config.Settings, episodes int) (results.Result, error)
}

type progressFunc = func(results.Progress)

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

// withProgress gives a context in which whatever the run waits for is sent as progress.
func (t *trial) withProgress(ctx context.Context, p Progress) context.Context {
	return watchdog.WithObserver(ctx, func(waiting string) {
		now := p
		now.Waiting = waiting
		t.send(message{Progress: &now})
	})
}

func (t *trial) do(ctx context.Context, c config.Config) Outcome {
	ctx = t.withProgress(ctx, Progress{Steps: t.From})
	if t.Probe {
		return t.probe(ctx, c)
	}
	lock := flock.New(filepath.Join(t.Run, jobLock))
	defer func() { _ = lock.Close() }()
	if err := t.take(ctx, lock); err != nil {
		return failed(err)
	}
	note, err := t.prepare(&c)
	if err != nil {
		return failed(err)
	}
	o := t.trainAndScore(ctx, &c)
	o.Note, o.Cumulative = note, true
	// The sweep puts a run that saved itself elsewhere back in its place.
	o.Findings = slices.DeleteFunc(o.Findings, func(f finding.Finding) bool { return f.Code == "run.rescued" })
	return o
}

var errMoved = errors.New("the sweep's folder has been moved")

// checkOwner makes sure that the trial's path does not now lead into another sweep.
func (t *trial) checkOwner() error {
	if t.Owner == "" {
		return nil
	}
	if owner, _ := readPlain(filepath.Join(t.Run, "..", "..", ownerFile)); string(owner) != t.Owner {
		return errMoved
	}
	return nil
}

// take waits until no other process has the run.
func (t *trial) take(ctx context.Context, lock *flock.Flock) error {
	const retry = 20 * time.Millisecond
	if err := t.checkOwner(); err != nil {
		return err
	}
	if err := os.MkdirAll(t.Run, 0o777); err != nil {
		return rundir.WriteFailure(t.Run, err)
	}
	if info, err := os.Lstat(lock.Path()); err == nil && !info.Mode().IsRegular() {
		_ = os.Remove(lock.Path()) // a link would have the lock made somewhere else
	}
	if free, _ := lock.TryLock(); !free {
		watchdog.Tell(ctx, "Waiting for the trial's last process to save")
	}
	if _, err := lock.TryLockContext(ctx, retry); err != nil {
		return cmp.Or(ctx.Err(), rundir.WriteFailure(lock.Path(), err))
	}
	if isLocked(t.Run) {
		watchdog.Tell(ctx, "Waiting for another process, which is training "+t.Run)
	}
	for isLocked(t.Run) && ctx.Err() == nil {
		time.Sleep(retry)
	}
	return cmp.Or(ctx.Err(), t.checkOwner())
}

// goal is the step at which the job ends.
func (t *trial) goal(c *config.Config) int64 { return min(cmp.Or(t.Until, c.Steps), c.Steps) }

// prepare leaves a run that can be resumed. A new run is also created here and then resumed, because a resume opens
// its folder before it makes the worlds, and the sweep might be renamed in that time.
func (t *trial) prepare(c *config.Config) (note string, err error) {
	if why := whyUnusable(t.Run, c, t.goal(c)); why != "" {
		aside, err := setAside(t.Run)
		if err != nil {
			return "", err
		}
		note = fmt.Sprintf("%s, so it was trained again from the start. What was there is in its %s.", why, aside)
	}
	if exists(filepath.Join(t.Run, rundir.ConfigFile)) {
		return note, rundir.WriteFailure(t.Run, rewind(t.Run, t.From, t.goal(c)))
	}
	dir, err := rundir.Create(t.Run, c)
	if err != nil {
		return "", err
	}
	return note, dir.Close()
}

func (t *trial) trainAndScore(ctx context.Context, c *config.Config) Outcome {
	trained, err := t.advance(ctx, c)
	o := failed(err)
	o.Steps = max(trained.Steps, t.From)
	o.Seconds = trained.Seconds
	o.Findings = trained.Findings
	now := Progress{Steps: o.Steps, MeanReturn: trained.MeanReturn, Evaluating: true}
	t.send(message{Progress: &now, Run: trained.Run}) // its last save may have been somewhere new
	if errors.Is(err, train.ErrPaused) {
		o.Status = Paused
	} else if err != nil {
		return o
	}

	scored, err := t.score(t.withProgress(ctx, now), c, trained.Run)
	if err == nil && scored.MeanReturn == nil {
		err = errors.New("no life ended, so there is no score")
	}
	findings := o.Findings
	for _, f := range scored.Findings {
		if !hasLike(findings, f) {
			findings = append(findings, f)
		}
	}
	if err != nil {
		o = failed(fmt.Errorf("in its evaluation, %w", err))
	} else {
		o.Score = scoreOf(scored, t.Episodes)
	}
	o.Steps = now.Steps
	o.Seconds = trained.Seconds
	o.Findings = findings
	return o
}

func (t *trial) advance(ctx context.Context, c *config.Config) (results.Result, error) {
	if t.goal(c) < c.Steps {
		ctx = train.PauseAt(ctx, t.Until)
	}
	progress := func(p results.Progress) {
		t.send(message{Run: p.Run, Progress: &Progress{Steps: p.Steps, MeanReturn: p.MeanReturn, Waiting: p.Waiting}})
	}
	changes := typed(t.Changes)
	delete(changes, "seed")
	// The run's own copies are the same, but its paths to them may be another machine's.
	for key, path := range map[string]string{"opponent": c.Opponent, "eval.opponent": c.Eval.Opponent} {
		if filepath.Base(filepath.Dir(path)) == sourcesDir {
			changes[key] = path
		}
	}
	return t.Resume(ctx, t.Run, changes, progress)
}

var programSettings = []string{
	"opponent", "python.executable", "python.path", "python.wrappers", "python.mask", "python.legal_actions",
	"godot.engine", "godot.args", "unity.args",
}

// score evaluates the run as eval.every does: against eval.opponent, and with no frozen group in the mean.
func (t *trial) score(ctx context.Context, c *config.Config, run string) (results.Result, error) {
	changes := config.Settings{}
	if t.EvalChanges["environment"] != "" { // eval would treat the run's own programs as untrusted, and drop them
		for _, key := range programSettings {
			changes[key] = valueOf(c, key)
		}
	}
	if c.Eval.Opponent != "" {
		changes["opponent"] = c.Eval.Opponent
	}
	maps.Copy(changes, typed(t.EvalChanges))
	r, err := t.Evaluate(ctx, run, changes, t.Episodes)
	maps.DeleteFunc(r.Groups, func(name string, _ results.Group) bool { return c.Groups[name].Frozen })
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
	if t.Given != nil {
		given := typed(t.Changes)
		for _, key := range t.Given {
			given[key] = nil
		}
		c.NoteGiven(given)
	}
	_, err = t.Train(ctx, c, scratch, func(results.Progress) { stop() })
	o := failed(err)
	o.Suited = suitedIn(scratch, &c)
	return o
}

// failed is the outcome that goes with an error, which may be nil.
func failed(err error) Outcome {
	o := Outcome{Status: Status(results.StatusOf(err))}
	if o.Status == Stopped {
		_, o.Fault = errors.AsType[*finding.Finding](err)
		_, o.Refused = errors.AsType[*finding.Refusal](err)
		o.Error = err.Error()
		o.Machine = rundir.IsWriteFailure(err) || errors.Is(err, errMoved)
	}
	return o
}

// scoreOf pools the groups' lives, as the evaluation's mean does.
func scoreOf(r results.Result, episodes int) *Score {
	var lives int64
	var squares float64
	for _, name := range slices.Sorted(maps.Keys(r.Groups)) {
		if g := r.Groups[name]; g.MeanReturn != nil && g.StdReturn != nil {
			offset := *g.MeanReturn - *r.MeanReturn
			lives, squares = lives+g.Episodes, squares+float64(g.Episodes)*(*g.StdReturn**g.StdReturn+offset*offset)
		}
	}
	return &Score{
		Mean:      *r.MeanReturn,
		Deviation: math.Sqrt(squares / float64(max(lives, 1))),
		Episodes:  min(lives, int64(episodes)),
	}
}
