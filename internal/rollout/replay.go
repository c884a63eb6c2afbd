package rollout

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// Repeat is how well a world followed its episode log.
type Repeat struct {
	// Differed is the first step on which it returned something else, or -1.
	Differed int64
	// Reached is its last step. It is short of the episode log's if the actions no longer fitted.
	Reached int64
}

// Replay plays an episode log in a new collector that has its world. Only what the last step finds is logged,
// or what ends the episode sooner.
func (c *Collector) Replay(t *episodelog.Log) (r Repeat, err error) {
	w := c.world(t.World)
	log, actions := c.Log, t.Actions
	r.Differed = -1
	c.OnFault, c.replaying = Continue, true
	w.longest = t.Longest
	w.worker.began = time.Now()
	if err := w.prepareReplay(t); err != nil {
		return r, err
	}
	for step := t.First; step <= t.Last && err == nil && !c.halted.Load(); step++ {
		if step > 0 {
			var fit bool
			if actions, fit = w.feed(actions); !fit {
				if r.Differed < 0 {
					r.Differed = r.Reached
				}
				return r, nil
			}
			w.prepareStep()
		}
		found := &finding.Log{}
		c.useLog(found, step == t.Last, log)
		var answered bool
		if answered, err = w.worker.call(w); answered {
			answered = w.Fault == nil
			err = w.receive()
		}
		recorded := step-t.First < int64(len(t.Digests))
		r.Reached = step
		if r.Differed < 0 && (answered != recorded || answered && w.digest != t.Digests[step-t.First]) {
			r.Differed = step
		}
		if !w.running || err != nil {
			log.AddAll(found.List())
		}
		c.Flush()
		w.worker.reclaim()
	}
	if t.Turn != nil && err == nil && w.running {
		err = w.worker.replayTurn(w, t.Turn)
	}
	return r, err
}

// useLog sends findings to found, but on the last step to the real log. The watchdog may be logging one.
func (c *Collector) useLog(found *finding.Log, last bool, log *finding.Log) {
	c.faultCount.Lock()
	defer c.faultCount.Unlock()
	c.Log = found
	if last {
		c.Log = log
	}
}

// prepareReplay readies a world for the first call on an episode log.
func (w *world) prepareReplay(t *episodelog.Log) error {
	if t.First == 0 {
		w.begin(t.Seed, t.Stage)
		return nil
	}
	if !w.worker.CanSave() {
		return errors.New("the report begins from a saved state, but the world can no longer load one")
	}
	var saved savedWorld
	if err := gob.NewDecoder(bytes.NewReader(t.State)).Decode(&saved); err != nil {
		return fmt.Errorf("reading the world's state: %w", err)
	}
	for i := range saved.Lives {
		l := &saved.Lives[i]
		l.RepeatsLeft = 0 // the log has every action
		if len(l.Frames) > 0 {
			l.Stretch = nil // it is laid out for a policy, and a replay has none
		}
	}
	for _, d := range saved.Departed {
		d.Stretch = nil
	}
	return w.load(saved)
}

// feed gives each agent that was asked the next of the actions, if that is one that it may take.
func (w *world) feed(actions []float32) (rest []float32, fit bool) {
	agents, _ := w.Driver.Finish()
	for _, a := range agents {
		if !a.Asked || !w.running {
			continue
		}
		l := &w.lives[a.Slot]
		if len(actions) < len(a.Action) {
			return nil, false
		}
		actions = actions[copy(a.Action, actions):]
		l.Length++
		if l.controller.Schema.Forbidden(a.Action, a.Legal) != "" {
			return nil, false
		}
	}
	return actions, w.running
}

// replayTurn asks an opponent for a move again.
func (c *worker) replayTurn(w *world, turn *episodelog.Turn) error {
	for _, a := range w.asked {
		if l := &w.lives[a.Slot]; a.Slot == turn.Slot && l.controller.Script != nil {
			q := &queue{controller: l.controller, waiting: []waiter{{world: w, agent: a, life: l, seed: turn.Seed}}}
			if err := c.answerByScript(q); err != nil {
				return err
			}
		}
	}
	return w.handleFaults()
}
