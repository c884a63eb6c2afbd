// Package train is the one loop: collect, learn, save, report.
package train

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/dqn"
	"github.com/surefoot-rl/surefoot/internal/cast"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/report"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/seeds"
	"github.com/surefoot-rl/surefoot/internal/team"
	"github.com/surefoot-rl/surefoot/internal/tensorfile"
)

const (
	reportEvery = 100 * time.Millisecond
	// An interrupted run must save the worlds as they were at an update. After a quick batch it
	// simply waits for the next. Before a slow one, it takes a snapshot, so that it need not.
	slowBatch = 200 * time.Millisecond
	// grace is how long an interrupted run waits for its worlds before it saves without them.
	grace = 3 * time.Second
)

// Machinery is what a run is carried out with.
type Machinery struct {
	Hosts   host.Set
	Kernels *kernel.Set
	Team    *team.Team
	Log     *finding.Log
	// Opponent is nil if every agent plays for itself.
	Opponent cast.Opponent
}

// rollout gives the options for running the worlds. Each purpose has episodes of its own.
func (m Machinery) rollout(c *config.Config, purpose string, director *cast.Director) rollout.Options {
	return rollout.Options{
		Hosts: m.Hosts, Casting: director.Cast, Kernels: m.Kernels, Team: m.Team, Log: m.Log,
		Seed: seeds.Seed(c.Seed).Named(purpose), Reseed: c.Reseed, MaxEpisodeSteps: c.MaxEpisodeSteps,
	}
}

// Trainer is a run in memory.
type Trainer struct {
	Machinery
	config    *config.Config
	roster    *roster
	collector *rollout.Collector

	// mu is held by the loop except while it collects. Whoever takes it finds the learners and
	// the state as they were at the last update.
	mu sync.Mutex
	state
	midBatch  bool // the worlds have moved on from the last update
	abandoned bool // the loop must touch nothing more

	dir      *rundir.Dir
	recorder recorder
	savedAt  time.Time
	saving   chan error // of a checkpoint that is being written, or nil
	// For progress: where this process began, and the scores at some recent update.
	firstStep    int64
	firstSeconds float64
	began        time.Time
	scores       atomic.Pointer[report.Result]
	wantScores   atomic.Bool
}

// Start is the checkpoints that a run's weights come from.
type Start struct {
	// Own is the run's newest, if it has one. Unless SameWorlds, they begin new episodes.
	Own        *tensorfile.File
	SameWorlds bool
	// Sources are those of the runs that the "from" settings name.
	Sources map[string]*tensorfile.File
}

// New readies a run. It writes nothing.
func New(c *config.Config, m Machinery, start Start) (_ *Trainer, err error) {
	t := &Trainer{Machinery: m, config: c}
	t.roster = &roster{config: c, device: cpu.New(m.Kernels, m.Team), log: m.Log, sources: start.Sources}
	if c.Opponent == SelfPlay {
		m.Opponent = t.roster.pastSelf
	}
	director, spec := cast.New(c, t.roster.roleFor, m.Opponent), m.Hosts.Spec()
	for i := 0; i < len(spec.Groups) && c.Algo == "dqn" && err == nil; i++ {
		err = dqn.Check(spec.Groups[i])
	}
	if c.Opponent == SelfPlay && c.Seat != "either" && len(spec.Groups) == 2 {
		err = finding.Refuse("in self-play between two groups, the learner must take both seats, or one group would never learn", "Leave out the seat setting.")
	}
	if err == nil && start.Own != nil {
		err = t.restore(start.Own, start.SameWorlds)
	}
	if err == nil {
		err = director.Prepare(spec)
	}
	if err != nil {
		return nil, err
	}
	if groups := t.roster.list(); len(groups) > 0 && !slices.ContainsFunc(groups, func(g *group) bool { return g.role.Learns }) {
		return nil, finding.Refuse("every group is frozen, so there is nothing to train")
	}
	t.collector = rollout.New(m.rollout(c, "train", director))
	maps.Copy(t.collector.Counts, t.Counts)
	t.Counts = t.collector.Counts
	if err := t.collector.Load(t.Snapshot); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Close ends the trainer's own threads.
func (t *Trainer) Close() { t.collector.Close() }

// Run trains until the steps are done, ctx ends or a fault stops it, and saves in every case.
// It calls progress, which may be nil, on the caller's goroutine.
func (t *Trainer) Run(ctx context.Context, dir *rundir.Dir, progress func(report.Progress)) (report.Result, error) {
	metrics, err := dir.OpenMetrics(t.MetricsSize)
	if err != nil {
		return report.Result{Status: report.Stopped}, err
	}
	defer func() { _ = metrics.Close() }()
	t.dir, t.began, t.savedAt, t.firstStep, t.firstSeconds = dir, time.Now(), time.Now(), t.Steps, t.Seconds
	t.recorder = recorder{file: metrics, steps: t.Steps, at: t.began}
	t.publishScores()

	err = t.supervise(ctx, progress)

	t.mu.Lock()
	defer t.mu.Unlock()
	t.abandoned = true
	if _, refused := errors.AsType[*finding.Refusal](err); refused && t.Steps == t.firstStep {
		return report.Failure(errors.Join(err, t.awaitSave())) // an agent's birth showed it, before any work
	}
	if fault, ok := errors.AsType[*finding.Finding](err); ok {
		t.Log.Add(fault)
	}
	if err == nil {
		t.noteUnusedGroups()
	}
	if saveErr := errors.Join(t.save(), t.awaitSave()); saveErr != nil {
		err = saveErr
	}
	t.publishScores()
	return t.result(report.StatusOf(err), t.Steps, t.Seconds), err
}

// supervise runs the loop on another goroutine, so that a world that is stuck cannot keep the
// run from reporting, or from saving when it is interrupted.
func (t *Trainer) supervise(ctx context.Context, progress func(report.Progress)) error {
	show := func(status report.Status) {
		if progress != nil {
			result := t.result(status, t.firstStep+t.collector.Steps(), t.firstSeconds+time.Since(t.began).Seconds())
			progress(report.Progress{Result: result, Total: t.config.Steps, Machinery: t.describe()})
			t.wantScores.Store(true)
		}
	}
	show(report.Running)
	done := make(chan error, 1)
	go func() { done <- t.loop(ctx) }()
	ticker := time.NewTicker(reportEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
			show(report.Running)
		case <-ctx.Done():
		}
	}
	show(report.Interrupted)
	t.mu.Lock()
	if !t.collector.CanSave() || t.Snapshot.Worlds != nil {
		t.collector.Halt()
	}
	t.mu.Unlock()
	select {
	case err := <-done:
		if !errors.Is(err, rollout.ErrHalted) {
			return err
		}
	case <-time.After(grace):
		t.collector.Halt()
	}
	return ctx.Err()
}

func (t *Trainer) loop(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for collecting := slowBatch; t.Steps < t.config.Steps; {
		if t.collector.Count(&t.Snapshot); ctx.Err() != nil {
			return ctx.Err()
		}
		if len(t.saving) > 0 {
			if err := t.awaitSave(); err != nil {
				return err
			}
		}
		if time.Since(t.savedAt) >= t.config.Checkpoint.Every && (t.saving == nil || t.config.Checkpoint.Every == 0) {
			if err := t.save(); err != nil {
				return err
			}
		} else if collecting >= slowBatch {
			if err := t.collector.Save(&t.Snapshot); err != nil {
				return err
			}
		}
		full := t.batchSize()
		wanted, began := min(full, t.config.Steps-t.Steps), time.Now()
		if err := t.collect(wanted); err != nil {
			return err
		}
		collecting = time.Since(began)
		at := algo.Progress{Steps: t.Steps, Fullness: 1}
		if t.Steps > 0 {
			at.Fullness = float64(wanted) / float64(full)
		}
		if err := t.learn(at); err != nil {
			return err
		}
		t.recorder.spent(collecting, time.Since(began)-collecting)
		if err := t.record(); err != nil {
			return err
		}
	}
	return nil
}

// batchSize is the steps to collect between updates.
func (t *Trainer) batchSize() int64 {
	if t.config.Algo == "dqn" {
		return t.config.DQN.LearnEvery
	}
	return int64(t.config.PPO.Batch)
}

func (t *Trainer) noteUnusedGroups() {
	for _, name := range t.config.GroupNames() {
		if t.roster.find(name) == nil {
			t.Log.Add(finding.New(finding.Warning, "group.unused", fmt.Sprintf("no agent's id has fitted the patterns of group %s, %q", name, t.config.Groups[name].Agents),
				"A pattern must fit the whole id; * stands for any text.").In(name))
		}
	}
}

func (t *Trainer) collect(steps int64) error {
	t.midBatch = true
	t.mu.Unlock()
	err := t.collector.Collect(steps)
	t.mu.Lock()
	if t.abandoned {
		return rollout.ErrHalted
	}
	if err == nil {
		t.collector.Harvest()
		t.midBatch = false
	}
	return err
}

func (t *Trainer) learn(at algo.Progress) error {
	t.Steps = t.firstStep + t.collector.Steps()
	for _, g := range t.roster.list() {
		g.score.add(g.role.Harvest.Lives)
		if err := g.learner.Learn(g.role.Harvest.Stretches, at); err != nil {
			return err
		}
		if g.explore(t.Steps); g.selves != nil {
			g.selves.advance(at.Steps, t.Steps)
		}
	}
	t.roster.steps = t.Steps
	t.Seconds = t.firstSeconds + time.Since(t.began).Seconds()
	if t.wantScores.CompareAndSwap(true, false) {
		t.publishScores()
	}
	return nil
}

func (t *Trainer) publishScores() {
	scores := map[string]report.Group{}
	for _, g := range t.roster.list() {
		scores[g.role.Name] = g.score.summary()
	}
	t.scores.Store(&report.Result{Groups: scores, Counts: maps.Clone(t.collector.Counts)})
}

func (t *Trainer) result(status report.Status, steps int64, seconds float64) report.Result {
	r := *t.scores.Load()
	r.Status, r.Run, r.Steps, r.Seconds, r.Findings = status, t.dir.Path, steps, seconds, t.Log.List()
	r.Complete()
	return r
}

func (t *Trainer) describe() string {
	count := func(n int, noun string) string {
		if n != 1 {
			noun += "s"
		}
		return fmt.Sprintf("%d %s", n, noun)
	}
	text := t.config.Algo + ", " + count(t.config.Worlds, "world")
	if t.Hosts.Remote {
		text += " in " + count(len(t.Hosts.Hosts), "worker")
	}
	return fmt.Sprintf("%s, %s, %s kernels", text, count(t.Team.Size(), "thread"), t.Kernels.Name)
}
