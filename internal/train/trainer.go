// Package train is the one loop: collect, learn, save, report.
package train

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// Runtime is what a run is carried out with.
type Runtime struct {
	Hosts    host.Set
	Kernels  *kernel.Set
	Pool     *threadpool.Pool
	Log      *finding.Log
	Watchdog *watchdog.Watchdog
	// Opponent is nil if every agent plays for itself.
	Opponent policymap.Opponent
	// Remote, if set, takes the place of Hosts.
	Remote Remote
}

func (m Runtime) spec() env.Spec {
	if m.Remote != nil {
		return m.Remote.Spec()
	}
	return m.Hosts.Spec()
}

// training makes the collector of a run's own worlds.
func (m Runtime) training(c *config.Config, director *policymap.Mapper, report func(*finding.Finding, *episodelog.Log)) *rollout.Collector {
	options := m.rollout(c, "train", director)
	first, _ := m.Hosts.Hosts[0].Range()
	options.Report, options.AllWorlds, options.CheckSeeding = report, c.Worlds, c.Reseed && !m.Hosts.Live && first == 0
	return rollout.New(options)
}

// rollout gives the options for running the worlds. Each purpose has episodes of its own.
func (m Runtime) rollout(c *config.Config, purpose string, director *policymap.Mapper) rollout.Options {
	onFault := rollout.Contain
	if c.Guard.OnFault == "stop" {
		onFault = rollout.Stop
	}
	return rollout.Options{
		Hosts: m.Hosts, PolicyMapping: director.Map, Kernels: m.Kernels, Pool: m.Pool, Log: m.Log, Watchdog: m.Watchdog,
		Seed: seeds.Seed(c.Seed).Named(purpose), Reseed: c.Reseed, MaxEpisodeSteps: c.MaxEpisodeSteps,
		OnFault: onFault, StallSteps: c.Guard.StallSteps, Endless: c.Endless || m.Hosts.Spec().Endless, Opposed: m.Opponent != nil,
		Raw: func(group string) bool { return !c.ForGroup(group).Normalize.Observations },
	}
}

// Trainer is a run in memory.
type Trainer struct {
	Runtime
	config    *config.Config
	roster    *roster
	collector source // nil in an Imitator
	pulse     *watchdog.Heartbeat
	sparring  sparring
	evaluator *evaluator // nil without eval.every

	// mu is held by the loop except while it collects. Whoever takes it finds the learners and
	// the state as they were at the last update.
	mu sync.Mutex
	state
	midBatch       bool // the worlds have moved on from the last update
	abandoned      bool // the loop must touch nothing more
	faultsInStatus bool // its checkpoint is of version 1, which left them there
	refusedAtBirth atomic.Bool

	candidates candidates
	shipped    shipment
	loopEnded  atomic.Bool
	// extraSteps is the count of the collector's that choosing the policy to ship may go on to.
	extraSteps atomic.Int64

	dir      *rundir.Dir
	recorder recorder
	measures rollout.Measures
	status   *statusKeeper
	savedAt  time.Time
	lookedAt time.Time  // for whether the folder is still there
	saving   chan error // of a checkpoint that is being written, or nil
	// For progress: where this process began, and the scores at some recent update.
	firstStep    int64
	firstSeconds float64
	began        time.Time
	scores       atomic.Pointer[results.Result]
	wantScores   atomic.Bool
}

// Start is the checkpoints that a run's weights come from, and where they are evaluated.
type Start struct {
	// Own is the run's newest, if it has one, and Began its record.
	Own   *safetensors.File
	Saved SavedSettings
	// Sources are the runs that the "from" settings name.
	Sources map[string]*Source
	// EvalWorlds is nil without eval.every.
	EvalWorlds *EvalWorlds
}

func newTrainer(c *config.Config, m Runtime, start Start, interval float64) *Trainer {
	r := &roster{config: c, devices: newDevices(c, m), log: m.Log, sources: start.Sources, interval: interval}
	return &Trainer{Runtime: m, config: c, roster: r, pulse: m.Watchdog.Heartbeat(nil)}
}

// New readies a run. It writes nothing.
func New(c *config.Config, m Runtime, start Start) (_ *Trainer, err error) {
	t := newTrainer(c, m, start, m.spec().Interval)
	defer t.closeDevicesOn(&err)
	if c.Opponent == SelfPlay {
		m.Opponent = t.roster.pastSelf
	}
	director, spec := policymap.New(c, t.roster.roleFor, m.Opponent), m.spec()
	for i := 0; i < len(spec.Groups) && err == nil; i++ {
		err = algorithmOf(c).check(spec.Groups[i])
	}
	if c.Opponent == SelfPlay && c.Seat != "either" && len(spec.Groups) == 2 {
		err = finding.Refuse("in self-play between two groups, the learner must take both seats, or one group would never learn", "Leave out the seat setting.")
	}
	if err == nil && start.Own != nil {
		err = t.restore(start.Own, start.Saved)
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
	t.collector = m.Remote
	if m.Remote != nil {
		m.Remote.Serve(Learner{t})
	} else {
		t.collector = m.training(c, director, t.report)
	}
	counted := t.Counts
	t.Counts, t.measures = t.collector.Totals()
	maps.Copy(t.Counts, counted)
	if err = t.collector.Load(t.Snapshot); err == nil && start.EvalWorlds != nil {
		t.evaluator, err = newEvaluator(*start.EvalWorlds, t.roster)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Trainer) closeDevicesOn(err *error) {
	if *err != nil {
		t.roster.devices.close()
	}
}

// Close ends the trainer's own threads, and frees its card.
func (t *Trainer) Close() {
	t.sparring.close()
	t.roster.devices.close()
	t.collector.Close()
	if t.evaluator != nil {
		t.evaluator.collector.Close()
	}
}
