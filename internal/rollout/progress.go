package rollout

import (
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/guard"
)

// An episode is endless once no life has ended for this many steps, and for so many times the longest
// whole episode. As the run ends, fewer will do if no episode has ended at all.
const endlessSteps, endlessTimes, endlessStepsAtLast = 10_000, 20, 2000

// stalled follows an episode that goes on, and reports whether it is going nowhere.
func (w *world) stalled(agents []*env.Agent) bool {
	paid, ended, asked := false, w.Step == 0, false
	for _, a := range agents {
		paid, ended, asked = paid || a.Reward != 0, ended || a.Ending != env.Running, asked || a.Asked
	}
	if w.unended++; ended {
		w.unended = 0
	}
	if w.Step == progressSteps {
		w.inARow = 0
	}
	c := w.crew
	if c.Endless {
		return false
	}
	if w.unended == max(endlessSteps, endlessTimes*w.longest) && c.MaxEpisodeSteps == 0 {
		w.record(guard.Endless(w.Place(""), w.unended, w.longest))
	}
	if paid || ended || c.StallSteps == 0 {
		w.stall.Progress()
		return false
	}
	if !w.stall.Stalled(w.digest, !asked, max(c.StallSteps, 2*w.longest)) {
		return false
	}
	f := w.stall.Finding(w.Place(""))
	f.Seconds = (c.lifetime + time.Since(c.began)).Seconds() * float64(w.stall.Wasted()) / float64(c.called) / float64(len(c.crews))
	w.record(f)
	return true
}

// NoteEndless warns of worlds that were left before their first episodes had ended.
func (c *Collector) NoteEndless() {
	first := c.worlds[0]
	for _, w := range c.worlds {
		if w.episodes > 1 || !w.running || w.unended != w.Step {
			return
		}
	}
	if !c.Endless && c.MaxEpisodeSteps == 0 && first.unended >= endlessStepsAtLast && first.unended < endlessSteps {
		c.Log.Add(guard.Endless(first.Place(""), first.unended, 0))
	}
}

// Longest is the steps in the longest episode that a world has ended itself.
func (c *Collector) Longest() (steps int64) {
	for _, w := range c.worlds {
		steps = max(steps, w.longest)
	}
	return steps
}

// Expect says that episodes of so many steps are known to end, so that none of twice that is cut.
func (c *Collector) Expect(longest int64) {
	for _, w := range c.worlds {
		w.longest = longest
	}
	if c.LimitGrows {
		c.MaxEpisodeSteps = max(c.MaxEpisodeSteps, 2*longest)
	}
}
