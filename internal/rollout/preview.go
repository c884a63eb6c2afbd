package rollout

// LifeSum sums some lives.
type LifeSum struct {
	Lives, Length int64
	Return        float64
	// Later means that not all were the first of their controller in their episode.
	Later bool
}

// Preview sums a controller's lives that have ended since the last flush. Any goroutine may call it.
// Workers sum only when they are asked, so the answer is as old as the previous call.
func (c *Collector) Preview(controller *Controller) (sum LifeSum) {
	for _, worker := range c.workers {
		worker.previewWanted.Store(true)
		if sums := worker.preview.Load(); sums != nil {
			sum = sum.plus((*sums)[controller])
		}
	}
	return sum
}

func (t LifeSum) plus(u LifeSum) LifeSum {
	return LifeSum{
		Lives:  t.Lives + u.Lives,
		Length: t.Length + u.Length,
		Return: t.Return + u.Return,
		Later:  t.Later || u.Later,
	}
}

// publishPreview follows a tick.
func (c *worker) publishPreview() {
	if !c.previewWanted.Load() {
		return
	}
	c.previewWanted.Store(false)
	sums := map[*Controller]LifeSum{}
	for _, w := range c.own {
		for _, done := range w.ended {
			one := LifeSum{Lives: 1, Length: done.Length, Return: done.Return, Later: done.Later}
			sums[done.controller] = sums[done.controller].plus(one)
		}
	}
	c.preview.Store(&sums)
}
