package rollout

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// The worlds' tapes share this memory. A world that can save itself needs little, since its tape
// can begin again from its state.
const allTapes, savingTape = 32 << 20, 1 << 20

func (c *Collector) tapeLimit() int {
	if limit := allTapes / len(c.worlds); !c.CanSave() || limit < savingTape {
		return limit
	}
	return savingTape
}

func (w *world) recordReset() {
	t := &w.tape
	t.Restart(0, nil)
	t.World, t.Seed, t.Reseeded, t.Longest = w.ID, w.Seed, w.Reseed, w.longest
	if w.worker.Hosts.Live {
		t.Missing = "a game runs by itself, and does not repeat from a seed"
	}
}

// recordActions puts on the tape the actions of the step that is about to be called.
func (w *world) recordActions() {
	t := &w.tape
	t.Last = w.Step
	if t.Missing != "" {
		return
	}
	agents, _ := w.Driver.Finish()
	for _, a := range agents {
		if a.Asked {
			t.Actions = append(t.Actions, a.Action...)
		}
	}
}

// makeRoom begins the tape again if it is full. The world is between two calls.
func (w *world) makeRoom() {
	if w.tape.Bytes() < w.worker.tapeBytes {
		return
	}
	if !w.worker.CanSave() {
		w.tape.Restart(0, nil)
		w.tape.Missing = fmt.Sprintf("its actions had filled the recorder's %s by step %d", humanize.IBytes(uint64(w.worker.tapeBytes)), w.Step)
		return
	}
	saved, err := w.save()
	w.recordFrom(saved, err)
}

// recordFrom begins the tape at a saved state.
func (w *world) recordFrom(saved savedWorld, err error) {
	var state bytes.Buffer
	if err == nil {
		err = gob.NewEncoder(&state).Encode(saved)
	}
	w.tape.Restart(w.Step+1, state.Bytes())
	if err != nil {
		w.tape.Missing = "the world could not be saved: " + err.Error()
	}
}

func (w *world) recordAnswer(agents []*env.Agent) {
	w.digest = guard.Digest(agents)
	if w.tape.Missing == "" {
		w.tape.Digests = append(w.tape.Digests, w.digest)
	}
}

// Sample copies the first world's tape if it holds a whole episode or this many steps, and else gives nil.
func (c *Collector) Sample(steps int64) *episodelog.Log {
	w := c.worlds[0]
	t := &w.tape
	if answered := int64(len(t.Digests)); t.Missing != "" || answered <= t.Last-t.First || w.running && answered <= steps {
		return nil
	}
	return t.Clone()
}

// rehearse resets a world with the seed that it is about to get, to see whether it heeds one.
func (c *worker) rehearse(w *world) error {
	w.prepareReset()
	if answered, err := c.call(w); !answered {
		return err
	}
	w.called = false
	if w.Fault != nil {
		return w.absorb()
	}
	agents, _ := w.Driver.Finish()
	digest, before := guard.Digest(agents), make([][]float32, len(agents))
	for i, a := range agents {
		before[i] = slices.Clone(a.Obs)
	}
	if answered, err := c.call(w); !answered {
		return err
	}
	if agents, _ = w.Driver.Finish(); w.Fault == nil && guard.Digest(agents) != digest {
		c.Log.Add(guard.Unseeded(w.Place(""), w.difference(before, agents)))
	}
	return w.absorb()
}

func (w *world) difference(before [][]float32, agents []*env.Agent) string {
	if len(before) != len(agents) {
		return fmt.Sprintf("It began with %d agents, and then with %d.", len(before), len(agents))
	}
	for n, a := range agents {
		for i := range min(len(a.Obs), len(before[n])) {
			if was, is := float64(before[n][i]), float64(a.Obs[i]); was != is {
				return fmt.Sprintf("Observation %s was %s, and then %s.", schema.New(w.Driver.Groups()[a.Group]).InputName(i), schema.Number(was), schema.Number(is))
			}
		}
	}
	return ""
}
