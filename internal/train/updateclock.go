package train

import (
	"fmt"
	"sync"
	"time"
)

// slowUpdate is how long an update lasts before the user is told of it.
const slowUpdate = 2 * time.Second

// updateClock times updates, so that a long one does not look like a hang. Any goroutine may use it.
type updateClock struct {
	mu    sync.Mutex
	began time.Time // zero between updates
	last  time.Duration
}

func (c *updateClock) begin() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.began = time.Now()
}

func (c *updateClock) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.began, c.last = time.Time{}, time.Since(c.began)
}

// run times an update on another goroutine, and calls show now and then once it has lasted.
func (c *updateClock) run(update func() error, show func()) error {
	c.begin()
	defer c.end()
	done := make(chan error, 1)
	go func() { done <- update() }()
	for wait := slowUpdate; ; wait = reportEvery {
		select {
		case err := <-done:
			return err
		case <-time.After(wait):
			show()
		}
	}
}

// describe is empty unless an update is under way, and has lasted.
func (c *updateClock) describe() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	lasted := time.Since(c.began)
	if c.began.IsZero() || lasted < slowUpdate {
		return ""
	}
	text := fmt.Sprintf("Updating the network (%v so far", lasted.Truncate(time.Second))
	if c.last >= slowUpdate {
		text += fmt.Sprintf("; the last update took %v", c.last.Round(time.Second))
	}
	return text + ")"
}
