package rollout

// LifeSum sums some lives.
type LifeSum struct {
	Lives, Length int64
	Return        float64
	// Later means that not all were the first of their role in their episode.
	Later bool
}

// Preview sums a role's lives that have ended since the last harvest. Any goroutine may call it.
// Crews tally only when they are asked, so it gives what they had at a tick after the call before.
func (c *Collector) Preview(role *Controller) (sum LifeSum) {
	for _, crew := range c.workers {
		crew.previewWanted.Store(true)
		if tallies := crew.preview.Load(); tallies != nil {
			sum = sum.plus((*tallies)[role])
		}
	}
	return sum
}

func (t LifeSum) plus(u LifeSum) LifeSum {
	return LifeSum{t.Lives + u.Lives, t.Length + u.Length, t.Return + u.Return, t.Later || u.Later}
}

// tally follows a tick.
func (c *worker) tally() {
	if !c.previewWanted.Load() {
		return
	}
	c.previewWanted.Store(false)
	tallies := map[*Controller]LifeSum{}
	for _, w := range c.own {
		for _, done := range w.ended {
			tallies[done.role] = tallies[done.role].plus(LifeSum{1, done.Length, done.Return, done.Later})
		}
	}
	c.preview.Store(&tallies)
}
