package rollout

// tickAsync decides for the worlds that have answered, and then waits for any world to answer.
// One whose call is pending at an update keeps its unfinished transitions, as any world does.
func (c *worker) tickAsync() error {
	if err := c.timeActing((*worker).decide); err != nil {
		return err
	}
	c.due = c.due[:0]
	for _, w := range c.own {
		if w.Pending || w.prepareReset() || w.prepareStep() {
			w.asked = w.asked[:0]
			c.due = append(c.due, w)
		}
	}
	if len(c.due) == 0 {
		return nil
	}
	if answered, err := c.call(c.due...); !answered {
		return err
	}
	for _, w := range c.due {
		var err error
		if w.Left {
			err = w.leave()
		} else if !w.Pending {
			err = w.receive()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leave gives up the episode of a world whose game has disconnected.
func (w *world) leave() error {
	w.forget(w.Fault != nil)
	w.Left, w.inARow = false, 0
	if w.Fault == nil {
		return nil
	}
	return w.worker.reportFault(w.Fault, w.logWith(w.lastFrame(w.Fault)), 0, "Disconnected that game, and went on.")
}
