// Package train is the training loop: collect experience, learn from it, save checkpoints and report progress.
// It owns a run's groups and its files. Its subpackages hold the parts that stand alone, and none imports it.
package train

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train/league"
	"github.com/surefoot-rl/surefoot/internal/train/placement"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
	"github.com/surefoot-rl/surefoot/internal/train/selection"
)

// Trainer is a run in memory.
type Trainer struct {
	runner.Runtime
	config    *config.Config
	groups    *groupSet
	collector experienceSource // nil in an Imitator
	remote    Remote           // the collector, if that is a cluster
	heartbeat *watchdog.Heartbeat
	sideGames sideGames
	// openWorlds is Start.SideWorlds.
	openWorlds OpenWorlds
	evaluator  *evaluator // nil without eval.every
	notes      []string   // for the user to read as the run starts
	// worldPool runs Go worlds while the Runtime's threads learn. It is nil without overlap.
	worldPool *threadpool.Pool

	// mu is held by the loop except while it collects. Whoever takes it finds the learners and
	// the state as they were at the last update.
	mu sync.Mutex
	state
	deferred       *deferredBatch // nil unless a batch has yet to be learned from
	ticks          int64          // the collector's at the last update, if a GPU could act
	midBatch       bool           // the worlds have moved on from the last update
	abandoned      bool           // the loop must touch nothing more
	faultsInStatus bool           // its checkpoint is of version 1, which left them in the status file
	refusedEarly   atomic.Bool    // the first agents showed a reason to refuse the run, before any update

	// In self-play, odds say whom the learner meets. This process has written the past selves before pastWritten.
	odds        league.Odds
	pastWritten int64

	history   selection.History
	shipped   shipment
	loopEnded atomic.Bool
	// selectionEnd is the count of the collector's steps that choosing the policy to ship may go on to.
	selectionEnd atomic.Int64

	dir        *rundir.Dir
	metrics    metricsWriter
	measures   rollout.Measures
	status     *statusWriter
	savedAt    time.Time
	savedBytes int        // of the latest checkpoint
	lookedAt   time.Time  // for whether the folder is still there
	saving     chan error // of a checkpoint that is being written, or nil
	// collecting and learning are the times that this process has spent on each.
	collecting, learning time.Duration

	// For progress: where this process began, and the scores at some recent update.
	firstStep    int64
	firstSeconds float64
	began        time.Time
	scores       atomic.Pointer[results.Result]
	wantScores   atomic.Bool
	updates      updateClock
}

// Start is the checkpoints that a run's weights come from, and any worlds besides those of its Runtime.
type Start struct {
	// Own is the run's newest checkpoint, if it has one, and Saved the settings that it records.
	Own   *safetensors.File
	Saved SavedSettings
	// Sources are the runs that the "from" settings name.
	Sources map[string]*Source

	// Remote, if set, takes the place of the Runtime's hosts.
	Remote Remote
	// EvalWorlds is nil without eval.every.
	EvalWorlds *EvalWorlds
	// SideWorlds, if set, opens worlds for games against a random player, or to test a reset, should the run need them.
	SideWorlds OpenWorlds
	// GoalRewards is set for hindsight replay.
	GoalRewards replay.GoalRewards
	// Notes are lines for the user to read as the run starts.
	Notes []string
}

func newTrainer(c *config.Config, rt runner.Runtime, start Start) *Trainer {
	devices := placement.New(c, rt.Kernels, rt.Pool, rt.Log)
	return &Trainer{
		Runtime: rt,
		config:  c,
		groups: &groupSet{
			config: c, devices: devices, log: rt.Log, sources: start.Sources, goalRewards: start.GoalRewards,
		},
		notes:      start.Notes,
		remote:     start.Remote,
		heartbeat:  rt.Watchdog.Heartbeat(nil),
		sideGames:  sideGames{open: start.SideWorlds},
		openWorlds: start.SideWorlds,
	}
}

// New readies a run. It writes nothing.
func New(c *config.Config, rt runner.Runtime, start Start) (_ *Trainer, err error) {
	t := newTrainer(c, rt, start)
	defer t.closeDevicesOn(&err)
	spec := t.spec()
	t.groups.spec = spec
	t.groups.interval, t.groups.overlap = spec.Interval, c.Overlap
	if err := checkSpec(c, spec); err != nil {
		return nil, err
	}
	if start.Own != nil {
		if err := t.restore(start.Own, start.Saved); err != nil {
			return nil, err
		}
	}
	if t.playsItself() {
		rt.Opponent = t.groups.selfPlayOpponent
		t.openLeague()
	}
	mapper := policymap.NewForTraining(c, t.groups.learnerFor, rt.Opponent)
	if err := mapper.Prepare(spec); err != nil {
		return nil, err
	}
	if len(t.groups.list()) > 0 && len(t.groups.learners()) == 0 {
		return nil, finding.Refuse("every group is frozen, so there is nothing to train")
	}
	if spec.Alone { // no other group is to come
		t.noteUnusedImageSettings()
	}
	if t.remote != nil {
		t.collector = t.remote
		t.remote.Serve(Learner{t})
	} else {
		if c.Overlap && !rt.Hosts.Remote {
			t.worldPool = threadpool.New(rt.Pool.Size(), threadpool.SpinTime)
			rt.Pool = t.worldPool
		}
		options := rt.TrainingOptions(c, mapper, t.report)
		if t.playsItself() {
			options.Rival = t.drawRival
		}
		t.collector = rollout.New(options)
	}
	t.Teacher.Follow(c.Plan(), t.Steps)
	t.collector.SetStage(t.Teacher.Stage())
	counted := t.Counts
	t.Counts, t.measures = t.collector.Totals()
	maps.Copy(t.Counts, counted)
	err = t.collector.Load(t.Snapshot)
	if err == nil && start.EvalWorlds != nil {
		t.evaluator, err = newEvaluator(*start.EvalWorlds, t.groups.policies())
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// checkSpec refuses worlds that the settings cannot train on.
func checkSpec(c *config.Config, spec env.Spec) error {
	if err := checkSeat(c, spec); err != nil {
		return err
	}
	for _, g := range spec.Groups {
		if err := algorithmOf(c).check(g); err != nil {
			return err
		}
	}
	return checkMeasuredGroups(c, spec)
}

func (t *Trainer) spec() env.Spec {
	if t.remote != nil {
		return t.remote.Spec()
	}
	return t.Hosts.Spec()
}

func (t *Trainer) closeDevicesOn(err *error) {
	if *err != nil {
		t.groups.devices.Close()
	}
}

// Close ends the trainer's own threads, and frees its GPU.
func (t *Trainer) Close() {
	t.sideGames.close()
	t.groups.devices.Close()
	t.collector.Close()
	if t.worldPool != nil {
		t.worldPool.Close()
	}
	if t.evaluator != nil {
		t.evaluator.Close()
	}
}
