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
	// Tally goes on however many there are, for as long as the worlds get anywhere.
	Tally
)

// Contained faults are too many once they pass both a count and a share of the lives, or once so
// many in a row have restarted one world. A life that ends, or a long episode, breaks the row.
const (
	freeFaults, livesPerFault = 10, 100
	faultsInARow              = 5
	progressSteps             = 1000
)

// ledger counts the faults of every crew.
type ledger struct {
	sync.Mutex
	faults  int64
	stopped bool
}

// judge logs a fault, and returns it if collecting must stop. If w is not nil, its tape shows it.
func (c *Collector) judge(f *finding.Finding, w *world, inARow int, outcome string) error {
	c.ledger.Lock()
	defer c.ledger.Unlock()
	c.ledger.faults++
	lives, tooMany := int64(0), (*finding.Finding)(nil)
	for _, crew := range c.workers {
		lives += crew.births.Load()
	}
	if faults := c.ledger.faults; inARow >= faultsInARow {
		tooMany = guard.TooMany(fmt.Sprintf("%d faults in a row have restarted one world, with no progress between them", inARow))
	} else if c.OnFault == Contain && faults > freeFaults && faults*livesPerFault > lives {
		tooMany = guard.TooMany(fmt.Sprintf("there have been %d faults in %d lives, which is more than both %d and 1%%", faults, lives, freeFaults))
	}
	goesOn := c.OnFault != Stop && tooMany == nil
	if goesOn && c.OnFault == Contain {
		_ = f.With(outcome)
	}
	var episode *episodelog.Log
	if w != nil {
		episode = &w.tape
	}
	c.file(f, episode)
	if goesOn {
		return nil
	}
	if c.OnFault == Contain && !c.ledger.stopped {
		c.Log.Add(tooMany)
	}
	c.ledger.stopped = true
	return f
}

// file logs a finding, with a report if it is the first of its kind. The ledger must be locked.
func (c *Collector) file(f *finding.Finding, episode *episodelog.Log) {
	if episode != nil && c.Report != nil && !c.Log.Has(f) {
		c.Report(f, episode)
	}
	c.Log.Add(f)
}

// record logs a finding that the world's tape shows, and that is not counted as a fault.
func (w *world) record(f *finding.Finding) {
	w.worker.ledger.Lock()
	defer w.worker.ledger.Unlock()
	w.worker.file(f, &w.tape)
}

// trouble is a fault that waits for settle.
type trouble struct {
	*finding.Finding
	// untaped means that the world's seed and actions do not lead to it.
	untaped bool
}

// spoil ends a life for a fault. The agent stays in the world, where it does nothing more of use.
func (w *world) spoil(a *env.Agent, l *life, t trouble) {
	w.drop(l)
	l.Spoiled, w.tainted, w.troubles = true, true, append(w.troubles, t)
	if a.Ending == env.Running || a.Asked && l.Length == 0 {
		w.GivenUp = append(w.GivenUp, a.Slot)
	}
}

// fail ends the episode for a fault.
func (w *world) fail(f *finding.Finding) {
	w.broken, w.troubles = true, append(w.troubles, trouble{Finding: f})
}

// settle judges the faults of a call or a decision, and gives up the episode if it cannot go on.
func (w *world) settle() (err error) {
	outcome := "Ended this agent's life, without its last transition, and went on."
	restart := w.broken || w.running && w.hopeless()
	if w.broken {
		outcome = "Gave up the episode, without its open transitions, and went on."
	} else if restart {
		outcome = "Ended this agent's life, without its last transition, restarted its world, and went on."
	}
	if restart && len(w.troubles) > 0 {
		w.inARow++
	}
	for _, t := range w.troubles {
		taped := w
		if t.untaped {
			taped = nil
		}
		if err = cmp.Or(err, w.worker.judge(t.Finding, taped, w.inARow, outcome)); err != nil {
			break
		}
	}
	w.troubles = w.troubles[:0]
	if restart {
		w.abandon()
	}
	return err
}

// hopeless reports whether spoiled lives leave nothing to learn from. A game against an opponent
// needs both sides.
func (w *world) hopeless() bool {
	spoiled, sound := false, false
	for i := range w.lives {
		if l := &w.lives[i]; l.role != nil {
			spoiled, sound = spoiled || l.Spoiled, sound || !l.Spoiled
		}
	}
	w.tainted = spoiled
	return spoiled && (!sound || w.worker.Opposed)
}

// abandon ends the episode without the world's word. Its lives count in no mean.
func (w *world) abandon() {
	for i := range w.lives {
		if l := &w.lives[i]; l.role != nil {
			if !l.Spoiled {
				w.drop(l)
			}
			l.role = nil
		}
	}
	w.running, w.broken, w.tainted, w.asked, w.GivenUp = false, false, false, w.asked[:0], w.GivenUp[:0]
}

// drop keeps a life's closed transitions, of which the last bootstraps, and nothing else of it.
func (w *world) drop(l *life) {
	if s := l.Stretch; s != nil && s.Age+int64(s.Len()) > 0 {
		s.Ending = env.Dropped
		w.stretches = append(w.stretches, doneStretch{s, l.role})
	}
	l.Stretch = nil
	if l.Number < w.worker.Lives {
		w.reported++
	}
}

// forget gives up the episode of a world that is gone. Unless that is to blame, a score plays it again.
func (w *world) forget(blamed bool) {
	interrupted := w.running || w.called
	w.abandon()
	if interrupted && !blamed && w.worker.Episodes > 0 && w.worker.Lives == 0 {
		w.episodes, w.ended = w.episodes-1, w.ended[:min(w.endedBefore, len(w.ended))]
	}
	w.seeded, w.called, w.answers = false, false, 0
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
		outcome = fmt.Sprintf("Restarted the process, cut short the episodes of its %d worlds, and went on.", len(c.own))
	}
	return c.judge(cause, culprit, blamed.inARow, outcome)
}
