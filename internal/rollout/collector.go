package rollout

import (
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// How long every world may go with no decision, or with none by a learner, before that is a fault.
const maxEmptyTicks, maxIdleTicks = 1_000_000, 10_000

// ErrHalted is the result of collecting after Halt.
var ErrHalted = errors.New("collecting was halted")

// Reporter stores the episode log that reproduces a finding, and adds its location to the finding.
// Calls never overlap.
type Reporter func(*finding.Finding, *episodelog.Log)

// Options say how to run the worlds.
type Options struct {
	Hosts         host.Set
	PolicyMapping PolicyMapping
	Kernels       *kernel.Set
	// Pool runs hosts that are not remote.
	Pool     *threadpool.Pool
	Log      *finding.Log
	Watchdog *watchdog.Watchdog
	// Report may be nil.
	Report Reporter

	// AllWorlds, if not zero, is how many the run has, of which these are some.
	AllWorlds int

	Seed            seeds.Seed
	Reseed          bool
	MaxEpisodeSteps int64
	// LimitGrows means that MaxEpisodeSteps is not the user's own, so that Expect may raise it.
	LimitGrows bool

	// Parameters are drawn for each episode, at the end of their plan unless SetStage says otherwise.
	Parameters curriculum.Plan

	OnFault OnFault
	// StallSteps is the fewest steps after which an episode that goes nowhere is cut. With 0, none is.
	StallSteps int64
	// Endless means that episodes are meant never to end, and Opposed that one side is an opponent.
	Endless, Opposed bool
	// Rounds has an endless world played in rounds, even if it has no teams.
	Rounds bool
	// Rival, if set, chooses the opponent of each match as that begins. It may change its mind only between flushes.
	// Worlds on different threads call it at once.
	Rival   func(match seeds.Seed) int64
	Opening Opening
	// CheckSeeding has the run's first reset made twice, to see whether the world uses its seed.
	CheckSeeding bool
	// Raw, if set, reports whether a group's observations reach its network as they are.
	Raw func(group string) bool
	// Images, if set, says which of a group's fields a policy would read as images. They are checked as such
	// for a script too.
	Images func(env.Group) []preprocess.Image
	// WatchCameras warns of pictures that are blank, frozen or too dark. It suits only agents that explore.
	WatchCameras bool
	// WatchResets warns of a value that reset leaves as the last episode did.
	WatchResets bool
	// Twins gives the first two worlds the same first episode.
	Twins bool
	// Transcript, if set, is given each of the first world's answers.
	Transcript *guard.Transcript
	// Timed has the calls to the worlds timed, for OwnSeconds.
	Timed bool

	// Teams are those of the settings. An agent that the world gives no team is in the first that InTeam accepts.
	Teams  []string
	InTeam func(team, agent string) bool
	// TeamSpirit is how much of each member's reward is replaced by its team's mean, in segments.
	TeamSpirit float64
	// CriticOnly says which fields no policy sees. If it is nil, they are those that the world marks.
	CriticOnly func(env.Field) bool
	// Privileged means that critics read their controllers' Central inputs, which those fields are among. State and
	// Mates mean that the world's state, and team-mates, are too. Each is checked and kept only then.
	Privileged, State, Mates bool

	// Scored means that the episodes are played for their score. Matches are then reported, and so are
	// the lives in a game that ended before they could act.
	Scored bool
	// Episodes, if not zero, is how many to play in all. With Lives not zero too, the first
	// world plays alone, reports that many of the first lives begun, and stops once they have ended.
	Episodes, Lives int64
	// Matches, if not zero, has the first world play so many rounds instead.
	Matches int64
}

// Collector runs worlds in ticks. In a tick, each world begins an episode if it needs one,
// its agents decide, and it takes one step.
type Collector struct {
	Options
	// Counts totals what the worlds have counted, up to the last flush.
	Counts map[string]int64
	// Measures sums their own numbers likewise.
	Measures Measures

	device      *cpu.Device // that chooses the actions
	twoGroups   bool
	declared    []string       // the teams of the spec, and then those of the settings
	state       *schema.Schema // nil unless the worlds have one that is read
	replaying   bool
	maxAgents   int
	worlds      []*world
	workers     []*worker
	halted      atomic.Bool
	timeUp      atomic.Bool
	faultCount  faultCount
	logBytes    int           // for each world
	controllers []*Controller // those that the last flush gave anything
	results     []Result

	stage           curriculum.Stage
	random          bool // the parameters differ between its episodes
	parametersKnown bool // the worlds have read them all

	ticks      int64 // for each worker to run
	collected  int64 // ticks, in all
	workerTask threadpool.Task
	batched    []*batched
}

// New makes a collector, whose worlds have not begun.
func New(o Options) *Collector {
	spec := o.Hosts.Spec()
	c := &Collector{
		Options:   o,
		Counts:    map[string]int64{},
		Measures:  Measures{},
		maxAgents: spec.MaxAgents,
		twoGroups: len(spec.Groups) == 2,
	}
	c.declareTeams(spec)
	if o.CriticOnly == nil {
		c.CriticOnly = func(f env.Field) bool { return f.CriticOnly }
	}
	if o.State {
		c.readState(spec)
	}
	if o.Hosts.Remote {
		c.Pool = threadpool.New(len(o.Hosts.Hosts), 0)
	}
	c.device = cpu.New(o.Kernels, nil)
	if len(o.Hosts.Hosts) == 1 && !o.Hosts.Remote { // the pool's other threads would have nothing to do
		c.device = cpu.New(o.Kernels, c.Pool)
	}
	for _, h := range o.Hosts.Hosts {
		w := &worker{Collector: c, host: h, measures: Measures{}, scriptChecks: map[*Controller]*imageChecks{}}
		w.tallies, w.joined = map[string]tally{}, map[string]bool{}
		w.heartbeat = o.Watchdog.Heartbeat(w)
		first, count := h.Range()
		for id := first; id < first+count; id++ {
			w.own = append(w.own, newWorld(id, h.Spec(), w))
		}
		c.workers = append(c.workers, w)
		c.worlds = append(c.worlds, w.own...)
	}
	c.logBytes = c.logLimit()
	c.SetStage(curriculum.Stage{})
	c.workerTask = func(_, i int) { c.workers[i].run(c.ticks) }
	return c
}

func (c *Collector) world(id int) *world { return c.worlds[id-c.worlds[0].ID] }

// Close ends the collector's threads. The hosts stay open.
func (c *Collector) Close() {
	if c.Hosts.Remote {
		c.Pool.Close()
	}
}

// Halt makes collecting stop after the current tick, for good. Any goroutine may call it.
func (c *Collector) Halt() { c.halted.Store(true) }

// Steps is the number of learning agents' decisions so far. Any goroutine may call it.
func (c *Collector) Steps() (steps int64) {
	for _, worker := range c.workers {
		steps += worker.steps.Load()
	}
	return steps
}

// Collect runs whole ticks until they hold at least this many steps.
func (c *Collector) Collect(steps int64) error {
	start := c.Steps()
	goal := start + steps
	c.loadBatchers()
	for empty := int64(0); c.Steps() < goal && (!c.timeUp.Load() || c.Steps() == start); {
		// Workers need not wait for each other during ticks that cannot fill the batch.
		before, ticks := c.Steps(), int64(1)
		if perTick := c.maxStepsPerTick(); perTick > 0 && !c.timeUp.Load() {
			ticks = (goal - before + perTick - 1) / perTick
		}
		if err := c.run(ticks); err != nil {
			return err
		}
		c.collected += ticks
		empty += ticks
		switch {
		case c.Steps() > before:
			empty = 0
			c.workers[0].othersActed = false
		case empty >= maxIdleTicks && c.workers[0].othersActed:
			return guard.NoLearners(empty)
		case empty >= maxEmptyTicks:
			return guard.NoAgents(empty)
		}
	}
	return nil
}

// maxStepsPerTick bounds the decisions in a tick. It is 0 if any world has no bound.
func (c *Collector) maxStepsPerTick() (steps int64) {
	if c.maxAgents > 0 {
		return int64(c.maxAgents * len(c.worlds))
	}
	for _, w := range c.worlds {
		if w.Bound == 0 {
			return 0
		}
		steps += int64(w.Bound)
	}
	return steps
}

// CollectWithin is Collect, but once the time is up it ends with the first tick that leaves it any steps.
func (c *Collector) CollectWithin(steps int64, limit time.Duration) error {
	fired := make(chan struct{})
	timer := time.AfterFunc(limit, func() {
		c.timeUp.Store(true)
		close(fired)
	})
	defer func() {
		if !timer.Stop() {
			<-fired
		}
		c.timeUp.Store(false)
	}()
	return c.Collect(steps)
}

// Totals gives Counts and Measures.
func (c *Collector) Totals() (map[string]int64, Measures) { return c.Counts, c.Measures }

// Tick runs one tick.
func (c *Collector) Tick() error { return c.run(1) }

// Playing reports whether any of Options.Episodes is left.
func (c *Collector) Playing() bool { return slices.ContainsFunc(c.worlds, (*world).playing) }

// Flushed lists the controllers that the last flush gave anything.
func (c *Collector) Flushed() []*Controller { return c.controllers }

// Play runs until the worlds have played Options.Episodes.
func (c *Collector) Play() error { return c.run(1<<63 - 1) }

// Rewind readies worlds that have played Options.Episodes to play the same ones again.
// Controllers may have changed meanwhile.
func (c *Collector) Rewind() {
	for _, w := range c.worlds {
		for _, d := range w.departed {
			w.discard(d)
		}
		w.abandon()
		w.episodes, w.played, w.decided = 0, 0, 0
		w.births, w.reported = 0, 0
		w.seeded = false
	}
	for _, worker := range c.workers {
		worker.queues = nil
	}
	clear(c.Counts)
	clear(c.Measures)
}

func (c *Collector) run(ticks int64) error {
	c.ticks = ticks
	if len(c.batched) == 0 {
		c.Pool.Run(len(c.workers), c.workerTask)
	} else if err := c.runTogether(ticks); err != nil {
		return err
	}
	for _, worker := range c.workers {
		if worker.err != nil {
			return worker.err
		}
	}
	if c.halted.Load() {
		return ErrHalted
	}
	return nil
}

// Flush gives each controller its segments and its ended lives. Open transitions are carried over.
func (c *Collector) Flush() {
	for _, controller := range c.controllers {
		b := &controller.Batch
		*b = Batch{Segments: b.Segments[:0], Lives: b.Lives[:0], Matches: b.Matches[:0]}
	}
	c.controllers = c.controllers[:0]
	batchOf := func(controller *Controller) *Batch {
		b := &controller.Batch
		if len(b.Segments)+len(b.Lives)+len(b.Matches) == 0 && !slices.Contains(c.controllers, controller) {
			c.controllers = append(c.controllers, controller)
		}
		return b
	}
	c.results = c.results[:0]
	lateness, refereed := c.lateness(), c.refereed()
	for _, w := range c.worlds {
		w.lateness, w.refereed = lateness, refereed
		c.results = append(c.results, w.results...)
		w.results = w.results[:0]
		w.cutSegments()
		w.cutDeparted()
		for _, done := range w.segments {
			b := batchOf(done.controller)
			b.Segments = append(b.Segments, done.Segment)
			w.worker.inBatch = append(w.worker.inBatch, done.Segment)
		}
		for _, done := range w.ended {
			b := batchOf(done.controller)
			b.Lives = append(b.Lives, done.Life)
		}
		for _, done := range w.matches {
			b := batchOf(done.controller)
			b.Matches = append(b.Matches, done.Match)
		}
		for _, owed := range w.arrears {
			batchOf(owed.controller).Arrears += owed.reward
		}
		for _, name := range w.counted {
			c.Counts[name]++
		}
		w.segments = w.segments[:0]
		w.ended = w.ended[:0]
		w.matches = w.matches[:0]
		w.arrears = w.arrears[:0]
		w.counted = w.counted[:0]
	}
	c.reviewEndless(endlessGrace)
	c.reviewParameters()
	c.flushImageChecks()
	for _, worker := range c.workers {
		c.Measures.Drain(worker.measures)
		for _, r := range worker.ranges {
			r.Flush(c.Log)
		}
	}
}

// NoteConstants warns of the observations' values that have never changed.
func (c *Collector) NoteConstants() {
	var groups [][]*guard.Ranges
	for _, worker := range c.workers {
		for _, r := range worker.ranges {
			i := slices.IndexFunc(groups, func(g []*guard.Ranges) bool { return g[0].Follows(r.Schema) })
			if i < 0 {
				i = len(groups)
				groups = append(groups, nil)
			}
			groups[i] = append(groups[i], r)
		}
	}
	for _, k := range c.workers[0].imageChecks {
		for _, f := range k.cameras.Constants() {
			c.Log.Add(f)
		}
	}
	for _, g := range groups {
		for _, f := range guard.Constants(g) {
			c.Log.Add(f)
		}
	}
}

// OwnSeconds is the time that the worlds' own code has run, over all hosts. It needs Options.Timed.
func (c *Collector) OwnSeconds() (seconds float64) {
	for _, worker := range c.workers {
		spent := worker.inHost
		if timer, ok := worker.host.(host.Timer); ok {
			spent = timer.Spent()
		}
		seconds += spent.Seconds()
	}
	return seconds
}

// ActingShare is the part of collecting, since the last call, that went on choosing actions.
// The rest went on the worlds, and on checking and storing what they said.
func (c *Collector) ActingShare() float64 {
	var acting, all time.Duration
	for _, worker := range c.workers {
		acting += worker.acting
		all += worker.busy
		worker.acting, worker.busy = 0, 0
	}
	return float64(acting) / float64(max(all, 1))
}
