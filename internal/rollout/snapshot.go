package rollout

import (
	"bytes"
	"encoding/gob"
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// Snapshot is the collector's state just after a flush.
type Snapshot struct {
	// Counts holds each world's episodes and births, so that a world that starts afresh
	// repeats neither a seed nor a life's number.
	Counts [][2]int64 `json:"counts"`
	// Longest holds each world's longest whole episode.
	Longest []int64 `json:"longest,omitempty"`
	// Lateness is the most steps after a life's end at which any world has paid it.
	Lateness int64 `json:"lateness,omitempty"`
	// Refereed means that the worlds are endless, and say who wins each round.
	Refereed bool `json:"refereed,omitempty"`
	// Worlds holds everything else, if the worlds can save themselves.
	Worlds []byte `json:"-"`
}

// savedWorld is stored in checkpoints and reports by its fields' names.
type savedWorld struct {
	Step          int64
	Seed          uint64
	Source        []byte
	Driver, State []byte
	Lives         []life
	Alive         []bool
	Departed      []*departure
	Roster        roster
	Sides         []string
	Match         contest
	Refereed      bool
	Stall         guard.Stall
	Unended       int64
	Stage         curriculum.Stage
}

// CanSave reports whether the worlds can go on from the middle of an episode.
func (c *Collector) CanSave() bool {
	_, ok := c.workers[0].host.(host.Saver)
	return ok
}

// Count notes the counts in s, and drops the worlds' state from it. It is quick.
func (c *Collector) Count(s *Snapshot) {
	s.Counts, s.Longest = s.Counts[:0], s.Longest[:0]
	s.Lateness, s.Worlds = c.lateness(), nil
	s.Refereed = c.refereed()
	for _, w := range c.worlds {
		s.Counts = append(s.Counts, [2]int64{w.episodes, w.births})
		s.Longest = append(s.Longest, w.longest)
	}
}

// Save adds the worlds' state to s, if they can save it.
func (c *Collector) Save(s *Snapshot) error {
	if !c.CanSave() {
		return nil
	}
	saved := map[int]savedWorld{}
	for _, w := range c.worlds {
		if !w.running {
			continue
		}
		one, err := w.save()
		if err != nil {
			return fmt.Errorf("saving world %d: %w", w.ID, err)
		}
		saved[w.ID] = one
	}
	var out bytes.Buffer
	if err := gob.NewEncoder(&out).Encode(saved); err != nil {
		return err
	}
	s.Worlds = out.Bytes()
	return nil
}

func (w *world) save() (saved savedWorld, err error) {
	saved = savedWorld{Step: w.Step, Seed: w.Seed, Lives: w.lives, Sides: w.sides, Stall: w.stall, Unended: w.unended}
	saved.Stage = w.stage
	saved.Departed, saved.Roster = w.departed, w.roster
	saved.Match, saved.Refereed = w.match, w.refereed
	for _, l := range w.lives {
		saved.Alive = append(saved.Alive, l.controller != nil)
	}
	if saved.Source, err = w.source.MarshalBinary(); err != nil {
		return saved, err
	}
	if saved.Driver, err = w.Driver.Save(); err != nil {
		return saved, err
	}
	saved.State, err = w.worker.host.(host.Saver).Save(w.ID)
	return saved, err
}

// Fit gives the counts with which so many worlds go on, and repeat none of the snapshot's seeds.
func (s Snapshot) Fit(worlds int) Snapshot {
	fitted := Snapshot{Counts: make([][2]int64, worlds), Longest: make([]int64, worlds)}
	copy(fitted.Longest, s.Longest)
	if len(s.Counts) == 0 || len(s.Counts) == worlds {
		copy(fitted.Counts, s.Counts)
		return fitted
	}
	var episodes, births int64 // upper bounds: on the episodes of all worlds together, and on the births in one
	for _, count := range s.Counts {
		episodes = max(episodes, count[0]*int64(len(s.Counts)))
		births = max(births, count[1])
	}
	for i := range fitted.Counts {
		fitted.Counts[i] = [2]int64{episodes/int64(worlds) + 1, births}
	}
	return fitted
}

// Load restores a snapshot into a new collector. Worlds whose state it lacks begin new episodes.
func (c *Collector) Load(s Snapshot) error {
	fitted := s.Fit(len(c.worlds))
	for i, w := range c.worlds {
		w.episodes, w.births = fitted.Counts[i][0], fitted.Counts[i][1]
		w.longest, w.lateness = fitted.Longest[i], s.Lateness
		w.refereed = s.Refereed
	}
	if s.Worlds == nil || len(s.Counts) != len(c.worlds) || !c.CanSave() {
		return nil
	}
	var saved map[int]savedWorld
	if err := gob.NewDecoder(bytes.NewReader(s.Worlds)).Decode(&saved); err != nil {
		return fmt.Errorf("reading the worlds' state: %w", err)
	}
	for _, w := range c.worlds {
		if one, ok := saved[w.ID]; ok {
			if err := w.load(one); err != nil {
				return fmt.Errorf("restoring world %d: %w", w.ID, err)
			}
		}
	}
	return nil
}

func (w *world) load(saved savedWorld) error {
	w.Step, w.Seed = saved.Step, saved.Seed
	w.drawParameters(saved.Stage)
	w.lives, w.sides = saved.Lives, saved.Sides
	w.roster = saved.Roster
	w.match, w.refereed = saved.Match, saved.Refereed
	w.stall, w.unended = saved.Stall, saved.Unended
	w.running = true
	w.tainted = true // until its lives have been looked at
	w.Reseed = true
	w.recordReset()
	w.recordFrom(saved, nil)
	if err := w.source.UnmarshalBinary(saved.Source); err != nil {
		return err
	}
	if err := w.Driver.Load(saved.Driver); err != nil {
		return err
	}
	for i, alive := range saved.Alive {
		if alive {
			if err := w.assignController(&w.lives[i]); err != nil {
				return err
			}
			w.controllers = append(w.controllers, w.lives[i].controller)
		}
	}
	if err := w.loadDeparted(saved.Departed); err != nil {
		return err
	}
	agents, _ := w.Driver.Finish()
	for _, a := range agents {
		if a.Asked && !w.lives[a.Slot].Spoiled {
			w.asked = append(w.asked, a)
		}
	}
	return w.worker.host.(host.Saver).Load(w.ID, saved.State)
}
