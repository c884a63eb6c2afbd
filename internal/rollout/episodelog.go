package rollout

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// The worlds' episode logs share allLogBytes of memory. A world that can save itself needs little,
// since its log can begin again from its state.
const allLogBytes, savingLogBytes = 32 << 20, 1 << 20

func (c *Collector) logLimit() int {
	if limit := allLogBytes / len(c.worlds); !c.CanSave() || limit < savingLogBytes {
		return limit
	}
	return savingLogBytes
}

func (w *world) recordReset() {
	t := &w.log
	t.Restart(0, nil)
	t.World, t.Longest = w.ID, w.longest
	t.Seed, t.Reseeded = w.Seed, w.Reseed
	t.Stage = w.stage
	if w.worker.Hosts.Live {
		t.Missing = "a game runs by itself, and does not repeat from a seed"
	}
}

// recordActions adds to the episode log the actions of the step that is about to be called.
func (w *world) recordActions() {
	t := &w.log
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

// makeRoom begins the episode log again if it is full. The world is between two calls.
func (w *world) makeRoom() {
	if w.log.Bytes() < w.worker.logBytes {
		return
	}
	if !w.worker.CanSave() {
		w.log.Restart(0, nil)
		limit := humanize.IBytes(uint64(w.worker.logBytes))
		w.log.Missing = fmt.Sprintf("its actions had filled the recorder's %s by step %d", limit, w.Step)
		return
	}
	saved, err := w.save()
	w.recordFrom(saved, err)
}

// recordFrom begins the episode log at a saved state.
func (w *world) recordFrom(saved savedWorld, err error) {
	var state bytes.Buffer
	if err == nil {
		err = gob.NewEncoder(&state).Encode(saved)
	}
	w.log.Restart(w.Step+1, state.Bytes())
	if err != nil {
		w.log.Missing = "the world could not be saved: " + err.Error()
	}
}

func (w *world) recordAnswer(agents []*env.Agent) {
	w.digest = guard.Digest(w.Driver.Groups(), agents)
	if w.log.Missing == "" {
		w.log.Digests = append(w.log.Digests, w.digest)
	}
	if t := w.worker.Transcript; t != nil && w.ID == 0 {
		t.Add(w.Driver.Groups(), agents)
	}
}

// Sample copies the first world's episode log if it holds a whole episode or this many steps, and else gives nil.
func (c *Collector) Sample(steps int64) *episodelog.Log {
	w := c.worlds[0]
	t := &w.log
	answered := int64(len(t.Digests))
	if t.Missing != "" || answered <= t.Last-t.First || w.running && answered <= steps {
		return nil
	}
	return t.Clone()
}

// TwinsAgree reports whether the first two worlds are in their first episode, and have played it alike so far.
func (c *Collector) TwinsAgree() bool {
	if !c.Twins || len(c.worlds) < 2 {
		return false
	}
	one, other := c.worlds[0], c.worlds[1]
	return one.episodes == 1 && other.episodes == 1 && slices.Equal(one.log.Digests, other.log.Digests)
}

// checkSeeding makes a world's first reset twice with the same seed, and warns if the two differ.
func (c *worker) checkSeeding(w *world) error {
	w.prepareReset()
	if answered, err := c.call(w); !answered {
		return err
	}
	w.called = false
	if w.Fault != nil {
		return w.receive()
	}
	agents, _ := w.Driver.Finish()
	digest := guard.Digest(w.Driver.Groups(), agents)
	var before, now guard.Transcript
	before.Add(w.Driver.Groups(), agents)
	if answered, err := c.call(w); !answered {
		return err
	}
	agents, _ = w.Driver.Finish()
	if w.Fault == nil && guard.Digest(w.Driver.Groups(), agents) != digest {
		now.Add(w.Driver.Groups(), agents)
		c.Log.Add(guard.Unseeded(w.Place(""), before.Difference(&now, 0)))
	}
	return w.receive()
}
