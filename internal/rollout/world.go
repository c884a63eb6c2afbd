package rollout

import (
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/guard"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/schema"
)

// world follows the lives in one world.
type world struct {
	host.World
	crew *crew

	running  bool  // an episode is under way
	seeded   bool  // it has been reset in this process
	episodes int64 // begun
	births   int64
	reported int64 // lives that have been reported
	source   rand.PCG
	rng      *rand.Rand

	lives  []life // by slot
	asked  []*env.Agent
	sides  []string
	alike  int // steps on which learners saw the same thing, or -1 once that is settled
	withID []float32

	stretches []doneStretch
	ended     []doneLife
	counted   []string
}

// life is an agent from its first observation to its ending. What is exported is checkpointed.
type life struct {
	role *Role // nil in an empty slot

	Name        string
	Group, Side int
	ID          float32 // shown to the policy, if agent_ids is set
	Number      int64   // among the world's births
	Return      float64
	Length      int64
	Mask        []uint32 // of the latest observation

	// The open transition begins at the last observation of Stretch, which only a learner has.
	Stretch *Stretch
	Action  []float32
	LogProb float32
	Reward  float64

	earlier []float32 // a few observations from before Stretch, for messages
	stream  *stream
}

type doneStretch struct {
	*Stretch
	role *Role
}

type doneLife struct {
	Life
	role *Role
}

func newWorld(id int, spec env.Spec, c *crew) *world {
	w := &world{World: host.World{ID: id, Driver: env.NewDriver(spec)}, crew: c}
	w.rng = rand.New(&w.source)
	return w
}

// nextEpisode numbers the run's episodes so that each world has its own.
func (w *world) nextEpisode() int64 {
	if w.crew.Lives > 0 {
		return w.episodes
	}
	return w.episodes*int64(len(w.crew.worlds)) + int64(w.ID)
}

func (w *world) playing() bool {
	if w.crew.Lives > 0 {
		return w.ID == 0 && w.reported < w.crew.Lives && (w.running || w.episodes < w.crew.Episodes)
	}
	return w.running || w.crew.Episodes == 0 || w.nextEpisode() < w.crew.Episodes
}

func (w *world) prepareReset() bool {
	if w.running || !w.playing() {
		return false
	}
	seed := w.crew.Seed.Numbered(uint64(w.nextEpisode()))
	seed.Named("actions").Start(&w.source)
	w.Step, w.Seed, w.Reseed = 0, uint64(seed), w.crew.Reseed || !w.seeded
	w.sides = w.sides[:0]
	w.episodes++
	w.seeded = true
	return true
}

func (w *world) prepareStep() bool {
	if w.running {
		w.Step++
	}
	return w.running
}

// absorb takes in what the world said in its last call.
func (w *world) absorb() error {
	agents, over := w.Driver.Finish()
	cut := over == env.Running && w.crew.MaxEpisodeSteps > 0 && w.Step >= w.crew.MaxEpisodeSteps
	var endedByWorld []int
	if cut {
		for _, a := range agents {
			if a.Ending != env.Running {
				endedByWorld = append(endedByWorld, a.Slot)
			}
		}
		w.Driver.Cut()
		agents, over = w.Driver.Finish()
	}
	w.running, w.asked = over == env.Running, w.asked[:0]
	for _, a := range agents {
		for a.Slot >= len(w.lives) {
			w.lives = append(w.lives, life{})
		}
		l := &w.lives[a.Slot]
		if l.role != nil {
			if !guard.UsableReward(a.Reward) || !guard.UsableReward(l.Reward+a.Reward) {
				return w.scene(a, l).Reward(l.Reward + a.Reward)
			}
			l.Reward, l.Return = l.Reward+a.Reward, l.Return+a.Reward
			if a.Ending != env.Running {
				if err := w.end(a, l, cut && !slices.Contains(endedByWorld, a.Slot)); err != nil {
					return err
				}
			}
		}
		if a.Asked {
			if err := w.ask(a, l); err != nil {
				return err
			}
		}
	}
	if most := w.crew.maxAgents; most > 0 && len(w.asked) > most {
		return guard.Crowded(w.Place(""), len(w.asked), most)
	}
	w.watchAlike()
	w.counted = append(w.counted, w.Driver.Counted()...)
	return nil
}

func (w *world) ask(a *env.Agent, l *life) error {
	if l.role == nil {
		if err := w.bear(a, l); err != nil {
			return err
		}
	}
	s, obs := l.role.Schema, w.seen(l, a.Obs)
	if i := s.Unusable(obs); i >= 0 {
		return w.scene(a, l).Observation(obs, i)
	}
	if choice := s.EmptyChoice(a.Legal); choice >= 0 {
		return w.scene(a, l).Mask(choice)
	}
	schema.PackMask(l.Mask, a.Legal)
	l.closeTransition()
	l.observe(obs)
	w.asked = append(w.asked, a)
	return nil
}

func (w *world) end(a *env.Agent, l *life, cut bool) error {
	s, final := l.role.Schema, w.seen(l, a.Final)
	switch a.Ending {
	case env.Terminated:
		if i := s.Unusable(final); i >= 0 && final[i]-final[i] != 0 {
			w.crew.Log.Add(w.scene(a, l).LastObservation(final, i))
		}
		l.closeTransition()
	case env.Truncated:
		if i := s.Unusable(final); i >= 0 {
			return w.scene(a, l).Observation(final, i)
		}
		if schema.PackMask(l.Mask, a.FinalLegal); s.EmptyChoice(a.FinalLegal) >= 0 {
			for i := range l.Mask { // worlds often clear the mask at the end; the state still has a value
				l.Mask[i] = ^uint32(0)
			}
		}
		l.closeTransition()
		l.observe(final)
	case env.Dropped, env.Running:
	}
	if l.Stretch != nil {
		l.Stretch.Ending = a.Ending
		w.stretches = append(w.stretches, doneStretch{l.Stretch, l.role})
	}
	if w.crew.Lives == 0 || l.Number < w.crew.Lives {
		done := doneLife{Life{Return: l.Return, Length: l.Length, Cut: cut}, l.role}
		for _, told := range w.Outcomes {
			if told.Slot == a.Slot {
				done.Outcome = told.Outcome
			}
		}
		w.ended = append(w.ended, done)
		w.reported++
	}
	l.role, l.Stretch = nil, nil
	return nil
}

func (l *life) closeTransition() {
	if s := l.Stretch; s != nil && l.Length > 0 {
		s.Action, s.LogProb, s.Reward = append(s.Action, l.Action...), append(s.LogProb, l.LogProb), append(s.Reward, float32(l.Reward))
	}
	l.Reward = 0
}

func (l *life) observe(obs []float32) {
	if s := l.Stretch; s != nil {
		s.Obs, s.Mask = append(s.Obs, obs...), append(s.Mask, l.Mask...)
	}
}

// cutStretches ends the stretch of each living learner at its latest observation.
func (w *world) cutStretches() {
	for i := range w.lives {
		l := &w.lives[i]
		s := l.Stretch
		if s == nil || s.Len() == 0 {
			continue
		}
		w.stretches = append(w.stretches, doneStretch{s, l.role})
		size := l.role.Schema.Inputs.Size
		past, latest := s.Obs[:s.Len()*size], s.Obs[s.Len()*size:]
		l.earlier = append(l.earlier, tail(past, guard.HistoryLength*size)...)
		l.earlier = append(l.earlier[:0], tail(l.earlier, guard.HistoryLength*size)...)
		l.Stretch = w.crew.newStretch(s.Life, s.Age+int64(s.Len()))
		l.observe(latest)
	}
}

func tail(x []float32, n int) []float32 { return x[max(0, len(x)-n):] }

func (w *world) scene(a *env.Agent, l *life) guard.Scene {
	scene := guard.Scene{Place: w.Place(a.Name), Schema: l.role.Schema}
	if l.Length > 0 {
		scene.Action = a.Action
	}
	if l.Stretch != nil {
		scene.History = slices.Concat(l.earlier, tail(l.Stretch.Obs, guard.HistoryLength*scene.Schema.Inputs.Size))
	}
	return scene
}
