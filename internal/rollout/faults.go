package rollout

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// OnFault is what a fault does to collecting.
type OnFault uint8

const (
	// Stop ends it at the first.
	Stop OnFault = iota
	// Contain gives up as little as it can, and goes on until there are too many.
	Contain
	// Continue goes on however many there are, for as long as the worlds get anywhere.
	Continue
)

// Contained faults are too many once they pass both a count and a share of the lives, or once so
// many in a row have restarted one world. A life that ends, or an episode of progressSteps, resets that count.
const (
	minFaultsToStop, livesPerFault = 10, 100
	maxFaultsInARow                = 5
	progressSteps                  = 1000
)

// faultCount counts the faults of every worker.
type faultCount struct {
	sync.Mutex
	faults  int64
	stopped bool
}

// reportFault logs a fault, and returns it if collecting must stop. The episode log, if any, reproduces it.
// The outcome is the sentence that says how the fault was contained.
func (c *Collector) reportFault(f *finding.Finding, episode *episodelog.Log, inARow int, outcome string) error {
	c.faultCount.Lock()
	defer c.faultCount.Unlock()
	c.faultCount.faults++
	var lives int64
	for _, worker := range c.workers {
		lives += worker.births.Load()
	}
	var tooMany *finding.Finding
	faults := c.faultCount.faults
	if inARow >= maxFaultsInARow {
		tooMany = guard.TooMany(fmt.Sprintf(
			"%d faults in a row have restarted one world, with no progress between them", inARow))
	} else if c.OnFault == Contain && faults > minFaultsToStop && faults*livesPerFault > lives {
		tooMany = guard.TooMany(fmt.Sprintf(
			"there have been %d faults in %d lives, which is more than both %d and 1%%", faults, lives, minFaultsToStop))
	}
	c.nameParameters(f, episode)
	goesOn := c.OnFault != Stop && tooMany == nil
	if goesOn && c.OnFault == Contain {
		_ = f.With(outcome)
	}
	c.logFinding(f, episode)
	if goesOn {
		return nil
	}
	if c.OnFault == Contain && !c.faultCount.stopped {
		c.Log.Add(tooMany)
	}
	c.faultCount.stopped = true
	return f
}

// logFinding logs one, with a report if it is the first of its kind. The caller holds faultCount's lock.
func (c *Collector) logFinding(f *finding.Finding, episode *episodelog.Log) {
	if episode != nil && c.Report != nil && !c.Log.Has(f) {
		c.Report(f, episode)
	}
	c.Log.Add(f)
}

// record logs a finding that the world's episode log reproduces, and that is not counted as a fault.
func (w *world) record(f *finding.Finding) { w.recordWith(f, w.lastFrame(f)) }

func (w *world) recordWith(f *finding.Finding, frame []byte) {
	w.worker.faultCount.Lock()
	defer w.worker.faultCount.Unlock()
	w.worker.logFinding(f, w.logWith(frame))
}

// logWith is the episode log, with a picture for its report. It is valid until the world goes on.
func (w *world) logWith(frame []byte) *episodelog.Log {
	log := w.log
	log.Frame = frame
	return &log
}

// pendingFault is a fault that waits for handleFaults.
type pendingFault struct {
	*finding.Finding
	// noReplay means that the world's seed and actions do not lead to it.
	noReplay bool
	// obs is the seen observation that it was found in, if there is one. spoil draws the frame from it.
	obs   []float32
	frame []byte
}

// spoil ends a life for a fault. The agent stays in the world, where it does nothing more of use.
func (w *world) spoil(a *env.Agent, l *life, t pendingFault) {
	t.frame = w.frameOf(t.Finding, l, t.obs)
	w.drop(l)
	l.Spoiled, w.tainted = true, true
	w.faults = append(w.faults, t)
	if a.Ending == env.Running || a.Asked && l.Length == 0 {
		w.GivenUp = append(w.GivenUp, a.Slot)
	}
}

// fail ends the episode for a fault.
func (w *world) fail(f *finding.Finding) {
	w.broken = true
	w.faults = append(w.faults, pendingFault{Finding: f, frame: w.lastFrame(f)})
}

// handleFaults reports the faults of a call or a decision, and gives up the episode if it cannot go on.
func (w *world) handleFaults() (err error) {
	outcome := "Ended this agent's life, without its last transition, and went on."
	restart := w.broken || w.running && w.nothingToLearn()
	if w.broken {
		outcome = "Gave up the episode, without its open transitions, and went on."
	} else if restart {
		outcome = "Ended this agent's life, without its last transition, restarted its world, and went on."
	}
	if restart && len(w.faults) > 0 {
		w.inARow++
	}
	for _, t := range w.faults {
		replayable := w.logWith(t.frame)
		if t.noReplay {
			replayable = nil
		}
		if err = w.worker.reportFault(t.Finding, replayable, w.inARow, outcome); err != nil {
			break
		}
	}
	w.faults = w.faults[:0]
	if restart {
		w.abandon()
	}
	return err
}

// nothingToLearn reports whether spoiled lives leave nothing to learn from. A game against an opponent
// needs both sides.
func (w *world) nothingToLearn() bool {
	spoiled, sound := false, false
	for i := range w.lives {
		if l := &w.lives[i]; l.controller != nil {
			spoiled, sound = spoiled || l.Spoiled, sound || !l.Spoiled
		}
	}
	w.tainted = spoiled
	return spoiled && (!sound || w.worker.Opposed)
}

// abandon ends the episode though the world has not ended it. Its lives count in no mean.
func (w *world) abandon() {
	for i := range w.lives {
		if l := &w.lives[i]; l.controller != nil {
			if !l.Spoiled {
				w.drop(l)
			}
			l.controller = nil
		}
	}
	w.abandonDeparted()
	w.running = false
	w.broken, w.tainted = false, false
	w.asked, w.GivenUp = w.asked[:0], w.GivenUp[:0]
}

// drop keeps a life's closed transitions, of which the last bootstraps, and nothing else of it.
func (w *world) drop(l *life) {
	if s := l.Stretch; s != nil && s.Age+int64(s.Len()) > 0 {
		s.Ending = env.Dropped
		w.segments = append(w.segments, doneSegment{s, l.controller})
	}
	l.Stretch = nil
	if l.Number < w.worker.Lives {
		w.reported++
	}
}

// forget gives up the episode of a world that is gone. An evaluation plays the episode again,
// unless this world caused the loss.
func (w *world) forget(blamed bool) {
	interrupted := w.running || w.called
	w.abandon()
	if interrupted && !blamed && w.worker.Episodes > 0 && w.worker.Lives == 0 {
		w.episodes--
		w.ended = w.ended[:min(w.endedBefore, len(w.ended))]
	}
	w.seeded, w.called = false, false
	w.answers = 0
}

// lose gives up every episode of a host whose worlds are gone. The cause may be nil.
func (c *worker) lose(cause *finding.Finding) error {
	var culprit *world
	if cause != nil && cause.World != nil {
		culprit = c.world(*cause.World)
	}
	for _, w := range c.own {
		w.forget(w == culprit)
	}
	if cause == nil {
		return nil
	}
	blamed := cmp.Or(culprit, c.own[0])
	blamed.inARow++
	c.recovering = cause
	outcome := "Restarted the process, and went on."
	if len(c.own) > 1 {
		outcome = fmt.Sprintf(
			"Restarted the process, cut short the episodes of its %d worlds, and went on.", len(c.own))
	}
	var episode *episodelog.Log
	if culprit != nil {
		episode = culprit.logWith(culprit.lastFrame(cause))
	}
	return c.reportFault(cause, episode, blamed.inARow, outcome)
}
