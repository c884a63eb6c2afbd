package rollout

import "slices"

// overran reports whether the episode has reached its limit. Where lives are scored in a world that never
// ends, a limit that the user did not set is for each of them, or it would cut one short again and again.
func (w *world) overran() bool {
	c := w.worker
	limit := c.MaxEpisodeSteps
	if limit == 0 || w.Step < limit {
		return false
	}
	if c.Lives == 0 || !c.LimitGrows {
		return true
	}
	return w.unended >= limit || slices.ContainsFunc(w.lives, func(l life) bool {
		return l.controller != nil && c.counts(l.Number) && w.Step-l.Born >= limit
	})
}

// Longest is the steps in the longest episode that a world has ended itself, or life if it is endless.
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

// Overran reports whether a limit that the user did not set has cut episodes, none of which is known to end.
func (c *Collector) Overran() bool {
	reached := slices.ContainsFunc(c.worlds, func(w *world) bool { return w.Step == c.MaxEpisodeSteps })
	return reached && c.LimitGrows && !c.Endless && c.Longest() == 0
}
