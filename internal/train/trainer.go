// Package train is the one loop: collect, learn, save, report.
package train

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/cast"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/report"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/seeds"
	"github.com/surefoot-rl/surefoot/internal/tape"
	"github.com/surefoot-rl/surefoot/internal/team"
	"github.com/surefoot-rl/surefoot/internal/tensorfile"
	"github.com/surefoot-rl/surefoot/internal/watch"
)

// Machinery is what a run is carried out with.
type Machinery struct {
	Hosts   host.Set
	Kernels *kernel.Set
	Team    *team.Team
	Log     *finding.Log
	Dog     *watch.Dog
	// Opponent is nil if every agent plays for itself.
	Opponent cast.Opponent
	// Remote, if set, takes the place of Hosts.
	Remote Remote
}

func (m Machinery) spec() env.Spec {
	if m.Remote != nil {
		return m.Remote.Spec()
	}
	return m.Hosts.Spec()
}

// training makes the collector of a run's own worlds.
func (m Machinery) training(c *config.Config, director *cast.Director, report func(*finding.Finding, *tape.Tape)) *rollout.Collector {
	options := m.rollout(c, "train", director)
	first, _ := m.Hosts.Hosts[0].Range()
	options.Report, options.AllWorlds, options.Rehearse = report, c.Worlds, c.Reseed && !m.Hosts.Live && first == 0
	return rollout.New(options)
}

// rollout gives the options for running the worlds. Each purpose has episodes of its own.
func (m Machinery) rollout(c *config.Config, purpose string, director *cast.Director) rollout.Options {
	onFault := rollout.Contain
	if c.Guard.OnFault == "stop" {
		onFault = rollout.Stop
	}
	return rollout.Options{
		Hosts: m.Hosts, Casting: director.Cast, Kernels: m.Kernels, Team: m.Team, Log: m.Log, Dog: m.Dog,
		Seed: seeds.Seed(c.Seed).Named(purpose), Reseed: c.Reseed, MaxEpisodeSteps: c.MaxEpisodeSteps,
		OnFault: onFault, StallSteps: c.Guard.StallSteps, Endless: c.Endless || m.Hosts.Spec().Endless, Opposed: m.Opponent != nil,
		Raw: func(group string) bool { return !c.ForGroup(group).Normalize.Observations },
	}
}

// Trainer is a run in memory.
type Trainer struct {
	Machinery
	config    *config.Config
	roster    *roster
	collector source // nil in an Imitator
	pulse     *watch.Pulse
	sparring  sparring
	judge     *judge // nil without eval.every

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
	scores       atomic.Pointer[report.Result]
	wantScores   atomic.Bool
}

// Start is the checkpoints that a run's weights come from, and where they are evaluated.
type Start struct {
	// Own is the run's newest, if it has one, and Began its record.
	Own   *tensorfile.File
	Began Began
	// Sources are the runs that the "from" settings name.
	Sources map[string]*Source
	// Court is nil without eval.every.
	Court *Court
}

func newTrainer(c *config.Config, m Machinery, start Start, interval float64) *Trainer {
	r := &roster{config: c, devices: newDevices(c, m), log: m.Log, sources: start.Sources, interval: interval}
	return &Trainer{Machinery: m, config: c, roster: r, pulse: m.Dog.Pulse(nil)}
}

// New readies a run. It writes nothing.
func New(c *config.Config, m Machinery, start Start) (_ *Trainer, err error) {
	t := newTrainer(c, m, start, m.spec().Interval)
	defer t.closeDevicesOn(&err)
	if c.Opponent == SelfPlay {
		m.Opponent = t.roster.pastSelf
	}
	director, spec := cast.New(c, t.roster.roleFor, m.Opponent), m.spec()
	for i := 0; i < len(spec.Groups) && err == nil; i++ {
		err = algorithmOf(c).check(spec.Groups[i])
	}
	if c.Opponent == SelfPlay && c.Seat != "either" && len(spec.Groups) == 2 {
		err = finding.Refuse("in self-play between two groups, the learner must take both seats, or one group would never learn", "Leave out the seat setting.")
	}
	if err == nil && start.Own != nil {
		err = t.restore(start.Own, start.Began)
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
	if t.collector = m.Remote; m.Remote != nil {
		m.Remote.Serve(Learner{t})
	} else {
		t.collector = m.training(c, director, t.report)
	}
	counted := t.Counts
	t.Counts, t.measures = t.collector.Totals()
	maps.Copy(t.Counts, counted)
	if err = t.collector.Load(t.Snapshot); err == nil && start.Court != nil {
		t.judge, err = newJudge(*start.Court, t.roster)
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
	if t.collector.Close(); t.judge != nil {
		t.judge.collector.Close()
	}
}
