package rollout

import (
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// An episode is endless once no life has ended for this many steps, and for so many times the longest
// whole episode. As the run ends, fewer will do if no episode has ended at all.
const endlessSteps, endlessTimes, endlessStepsAtLast = 10_000, 20, 2000

// An episode that seems endless may only be long, so training waits this long for it to end before it warns.
const endlessGrace = time.Minute

// pendingWarning is a warning of an endless episode that has yet to be given.
type pendingWarning struct {
	finding *finding.Finding
	log     *episodelog.Log
	since   time.Time
}

// stalled follows an episode that goes on, and reports whether it is going nowhere.
func (w *world) stalled(agents []*env.Agent) bool {
	paid := len(w.Driver.TeamRewards())+len(w.Driver.LateRewards()) > 0
	asked, ended := false, w.Step == 0
	for _, a := range agents {
		paid = paid || a.Reward != 0
		ended = ended || a.Ending != env.Running
		asked = asked || a.Asked
	}
	w.unended++
	if ended {
		w.unended = 0
	}
	if w.Step == progressSteps {
		w.inARow = 0
	}
	c := w.worker
	if c.Endless {
		return false
	}
	if w.unended == endlessAfter(w.longest) && c.MaxEpisodeSteps == 0 {
		w.warnEndless(guard.Endless(w.Place(""), w.unended, w.longest))
	}
	if paid || ended || c.StallSteps == 0 {
		w.stall.Progress()
		return false
	}
	if !w.stall.Stalled(w.digest, !asked, max(c.StallSteps, 2*w.longest)) {
		return false
	}
	f := w.stall.Finding(w.Place(""))
	secondsPerCall := (c.lifetime + time.Since(c.began)).Seconds() / float64(c.called)
	f.Seconds = secondsPerCall * float64(w.stall.Wasted()) / float64(len(c.workers))
	w.record(f)
	return true
}

func endlessAfter(longest int64) int64 { return max(endlessSteps, endlessTimes*longest) }

// warnEndless logs the warning at once, except in training, where it waits for reviewEndless.
func (w *world) warnEndless(f *finding.Finding) {
	if w.worker.AllWorlds == 0 {
		w.record(f)
		return
	}
	w.pendingWarning = &pendingWarning{f, w.logWith(w.lastFrame(f)).Clone(), time.Now()}
}

// reviewEndless warns of episodes that have seemed endless for so long, beside the longest of any world.
// It withdraws the warning if they have ended after all.
func (c *Collector) reviewEndless(grace time.Duration) {
	if c.AllWorlds == 0 {
		return
	}
	limit := endlessAfter(c.Longest())
	var anyEndless, anyEnded bool
	for _, w := range c.worlds {
		isEndless := w.running && w.unended >= limit
		anyEndless, anyEnded = anyEndless || isEndless, anyEnded || w.endedLate
		w.endedLate = false
		if s := w.pendingWarning; s != nil && isEndless && time.Since(s.since) >= grace {
			c.faultCount.Lock()
			c.logFinding(s.finding, s.log)
			c.faultCount.Unlock()
			w.pendingWarning = nil
		}
	}
	if anyEnded && !anyEndless {
		c.Log.Withdraw(guard.Endless(finding.Place{}, 0, 0))
	}
}

// NoteEndless warns, as a run ends, of episodes that seem endless, and of worlds that are still in their first.
// It also has a last look at the cameras, the parameters and the teams.
func (c *Collector) NoteEndless() {
	c.reviewEndless(0)
	c.NoteCameras(guard.AtLast)
	c.NoteParameters()
	c.noteEmptyTeams()
	first := c.worlds[0]
	for _, w := range c.worlds {
		if w.episodes > 1 || !w.running || w.unended != w.Step {
			return
		}
	}
	if !c.Endless && c.MaxEpisodeSteps == 0 && first.unended >= endlessStepsAtLast {
		c.Log.Note(guard.Endless(first.Place(""), first.unended, 0))
	}
}
