package rollout

import (
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// world follows the lives in one world.
type world struct {
	host.World
	worker *worker

	running  bool  // an episode is under way
	seeded   bool  // it has been reset in this process
	episodes int64 // begun
	births   int64
	reported int64 // lives that have been reported
	source   rand.PCG
	rng      *rand.Rand

	// These are of the episode's parameters.
	stage  curriculum.Stage
	origin curriculum.Origin
	cohort int64 // the lives begun in it, while the first lives are being scored
	resets int64 // in this process

	lives       []life // by slot
	asked       []*env.Agent
	sides       []string
	alike       int           // steps on which learners saw the same thing, or -1 once that is settled
	controllers []*Controller // that have had a life in this episode
	seatings    []seating     // of this episode, in a world of arenas with no opponent

	departures
	views  []*view // by group
	roster roster

	shown, withID, clamped []float32

	segments    []doneSegment
	ended       []doneLife
	counted     []string
	endedBefore int // the length of ended as the episode began

	match    contest
	results  []Result
	refereed bool  // it is endless, and has said who won a round. Worlds share that at each flush
	played   int64 // whole episodes
	decided  int64 // rounds

	// These are kept only while scoring.
	players []player
	matches []doneMatch

	log     episodelog.Log
	digest  uint32 // of the latest call
	called  bool   // that call has not been taken in
	answers int64  // calls that have returned in this process
	stall   guard.Stall
	trail   trail
	unended int64 // steps since a life ended
	longest int64 // of the episodes that the world has ended itself

	pendingWarning *pendingWarning
	endedLate      bool // since the last flush, an episode has ended that was long enough to seem endless

	faults  []pendingFault
	broken  bool // the episode cannot go on
	tainted bool // some life may be spoiled
	inARow  int  // faults that have restarted it
}

// life is an agent from its first observation to its ending. Checkpoints store its exported fields by name.
type life struct {
	controller *Controller // nil in an empty slot
	ranges     *guard.Ranges
	view       *view
	pipeline   *preprocess.Pipeline
	images     *imageChecks // nil if it sees none
	glimpse    guard.Glimpse
	episode    int64 // the world's count of them, at its birth

	Name, Team  string
	Group, Side int
	Round       round
	ID          float32 // shown to the policy, if agent_ids is set
	Number      int64   // among the world's births
	Born        int64   // the world's step
	Later       bool    // see Life
	Extra       bool    // it counts in no mean, since new parameters may cut it short
	Return      float64
	Length      int64
	Mask        []uint32  // of the latest observation
	Memory      []float32 // after the latest action
	Frames      []byte    // its latest images
	RepeatsLeft int       // of the latest action
	Repeating   bool      // it has been asked, and needs no decision
	Holding     bool      // it holds its random numbers, for now
	Draws       []float32 // the random numbers of the latest decision, if they are held
	HoldsLeft   int       // of those
	Spoiled     bool      // a fault has ended it, though the world has not

	// Stretch is the segment under way, which only a learner has. The fields after it are the open transition,
	// which begins at the segment's last observation and ends at the agent's next.
	Stretch *trajectory.Segment
	Action  []float32
	LogProb float32
	Reward  float64

	earlier        []float32 // a few observations from before Stretch, for messages
	stream         *stream
	awaitingAction bool // the world has yet to say which action was really taken
}

type doneSegment struct {
	*trajectory.Segment
	controller *Controller
}

type doneLife struct {
	Life
	controller *Controller
	number     int64 // among the world's births, or -1 if it never acted
}

func newWorld(id int, spec env.Spec, c *worker) *world {
	w := &world{World: host.World{ID: id, Driver: env.NewDriver(spec)}, worker: c}
	w.byName = map[string]*departure{}
	w.rng = rand.New(&w.source)
	return w
}

// nextEpisode numbers the run's episodes so that each world has its own.
func (w *world) nextEpisode() int64 {
	if w.worker.Lives > 0 {
		return w.episodes
	}
	return w.episodes*int64(max(len(w.worker.worlds), w.worker.AllWorlds)) + int64(w.ID)
}

func (w *world) playing() bool {
	if w.Pending {
		return true
	}
	if w.worker.Matches > 0 {
		return w.ID == 0 && w.decided < w.worker.Matches
	}
	if w.worker.Lives > 0 {
		return w.ID == 0 && w.reported < w.worker.Lives && (w.running || w.episodes < w.worker.Episodes)
	}
	return w.running || w.worker.Episodes == 0 || w.nextEpisode() < w.worker.Episodes
}

func (w *world) prepareReset() bool {
	if w.running && w.needsNewParameters() {
		w.abandon()
	}
	if w.running || !w.playing() {
		return false
	}
	episode := w.nextEpisode()
	if w.worker.Twins && w.ID == 1 && w.episodes == 0 {
		episode = 0
	}
	w.begin(uint64(w.worker.Seed.Numbered(uint64(episode))), w.worker.stage)
	return true
}

func (w *world) begin(seed uint64, stage curriculum.Stage) {
	seeds.Seed(seed).Named("actions").Start(&w.source)
	w.Step, w.Seed = 0, seed
	w.drawParameters(stage)
	w.cohort = 0
	w.resets++
	w.Reseed = w.worker.Reseed || !w.seeded
	w.endedBefore = len(w.ended)
	w.sides = w.sides[:0]
	w.roster.clear()
	w.controllers = w.controllers[:0]
	w.seatings = w.seatings[:0]
	w.beginMatch(0)
	w.pendingWarning = nil
	w.episodes++
	w.seeded = true
	w.recordReset()
}

func (w *world) prepareStep() bool {
	if w.running {
		w.makeRoom()
		w.playOpening()
		w.Step++
		w.recordActions()
	}
	return w.running
}

// closeTransition writes a row of each column that has no bootstrap row.
func (l *life) closeTransition() {
	if s := l.Stretch; s != nil && l.Length > 0 {
		s.Action = append(s.Action, l.Action...)
		s.LogProb = append(s.LogProb, l.LogProb)
		s.Reward = append(s.Reward, float32(l.Reward))
	}
	l.Reward = 0
}

// cutSegments ends the segment of each living learner at its latest observation.
func (w *world) cutSegments() {
	for i := range w.lives {
		l := &w.lives[i]
		s := l.Stretch
		if s == nil || s.Len() == 0 {
			continue
		}
		w.segments = append(w.segments, doneSegment{s, l.controller})
		size := l.controller.kept().Inputs.Size
		past := s.Obs[:s.Len()*size]
		l.earlier = append(l.earlier, tail(past, guard.HistoryLength*size)...)
		l.earlier = append(l.earlier[:0], tail(l.earlier, guard.HistoryLength*size)...)
		l.Stretch = w.worker.newSegment(s.Agent, s.Life, s.Age+int64(s.Len()))
		l.Stretch.Continue(w.shape(l), s)
	}
}

func tail(x []float32, n int) []float32 { return x[max(0, len(x)-n):] }

func (w *world) scene(a *env.Agent, l *life) guard.Scene {
	scene := guard.Scene{Place: w.Place(a.Name), Schema: l.controller.Schema}
	if l.Length > 0 {
		scene.Action = a.Action
	}
	if l.Stretch != nil && l.controller.kept() == scene.Schema {
		scene.History = slices.Concat(l.earlier, tail(l.Stretch.Obs, guard.HistoryLength*scene.Schema.Inputs.Size))
	}
	return scene
}
