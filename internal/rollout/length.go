package rollout

import "slices"

// trialSteps is how far Measure follows an episode.
const trialSteps = 100_000

// overran reports whether the episode has reached its limit. Where lives are scored in a world that never
// ends, a limit that the user did not set is for each of them, or it would cut one short again and again.
func (w *world) overran() bool {
	c := w.crew
	limit := c.MaxEpisodeSteps
	if limit == 0 || w.Step < limit {
		return false
	}
	if c.Lives == 0 || !c.LimitGrows {
		return true
	}
	return w.unended >= limit || slices.ContainsFunc(w.lives, func(l life) bool {
		return l.role != nil && c.counts(l.Number) && w.Step-l.Born >= limit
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

// Measure is for worlds that have been played, and whose every episode was cut by a limit that the user
// did not set. It follows the first episode much further, and gives its length if it ends, or else 0.
// The worlds must then be rewound before they play again.
func (c *Collector) Measure() (steps int64, err error) {
	limit, episodes := c.MaxEpisodeSteps, c.Episodes
	allCut := c.Longest() == 0 && slices.ContainsFunc(c.worlds, func(w *world) bool { return w.Step == limit })
	if !allCut || !c.LimitGrows || c.Endless || c.Hosts.Live {
		return 0, nil
	}
	defer func() { c.MaxEpisodeSteps, c.Episodes = limit, episodes }()
	c.Rewind()
	c.MaxEpisodeSteps, c.Episodes = trialSteps, 1
	if err := c.Play(); err != nil {
		return 0, err
	}
	c.Harvest()
	return c.Longest(), nil
}
