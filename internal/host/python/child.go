package python

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
)

var errClosed = errors.New("the Python process has been closed")

// child is a Python process with a job, and another in its place whenever that is lost.
// It is a [watchdog.Task].
type child struct {
	python string
	output io.Writer
	job    any
	// relocate, if set, changes each text of the job as a process starts.
	relocate func(string) string
	// link is for the goroutine that calls the child.
	link *link

	mu       sync.Mutex
	process  *process
	starting bool
	lost     bool
	closed   bool
}

// start starts a process, and reads its answer to the job. If that fails, a process may be left for dismiss.
func (c *child) start(ctx context.Context, answer any) (err error) {
	c.dismiss()
	c.mu.Lock()
	p, err := (*process)(nil), errClosed
	if !c.closed {
		p, err = startProcess(c.python, c.output)
	}
	c.process, c.starting, c.lost = p, err == nil, err != nil
	c.mu.Unlock()
	if err != nil {
		return err
	}
	stack := make(chan string, 1)
	stop := context.AfterFunc(ctx, func() {
		defer close(stack)
		if errors.Is(context.Cause(ctx), watchdog.ErrTooSlow) {
			stack <- p.stack()
		}
		p.end()
	})
	defer func() {
		c.mu.Lock()
		c.starting = false
		c.mu.Unlock()
		if !stop() {
			err = &watchdog.Stuck{Stack: <-stack}
		}
	}()
	if c.link, err = p.greet(); err != nil {
		return err
	}
	if err := c.sendJob(); err != nil {
		return err
	}
	return c.link.receiveJSON(answer, maxMessage)
}

func (c *child) sendJob() error {
	if c.relocate == nil {
		return c.link.sendJSON(c.job)
	}
	text, err := json.Marshal(c.job)
	if err != nil {
		return err
	}
	tree, err := decodeTree(text)
	if err != nil {
		return err
	}
	return c.link.sendJSON(config.MapText(tree, c.relocate))
}

// decodeTree reads JSON, and leaves its numbers as they are written.
func decodeTree(text []byte) (tree any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&tree)
	return tree, err
}

// current is the process, which may be nil, and whether another is needed.
func (c *child) current() (p *process, lost bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.process, c.lost
}

// bury waits for a process that has stopped answering to end, and says how it did.
func (c *child) bury() (how, lastOutput string) {
	p := c.giveUp()
	p.Wait(exitTime)
	p.end()
	return p.HowItEnded(), p.lastOutput()
}

// died buries the process, and gives an error that says how it ended.
func (c *child) died() error {
	how, lastOutput := c.bury()
	return fmt.Errorf("its Python process %s\n%s", how, lastOutput)
}

// giveUp has the next call start another process.
func (c *child) giveUp() *process {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lost = true
	return c.process
}

// dismiss ends the process, and frees all that it had.
func (c *child) dismiss() {
	if p := c.giveUp(); p != nil {
		p.release()
	}
}

func (c *child) close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.dismiss()
}

// Busy implements [watchdog.Task].
func (c *child) Busy() watchdog.Busy {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.starting || c.lost {
		return watchdog.Busy{Call: -1, Starting: true}
	}
	return watchdog.Busy{Call: c.process.status.call()}
}

// Abort implements [watchdog.Task].
func (c *child) Abort() (stack string, ended bool) {
	if p := c.giveUp(); p != nil {
		stack = p.stack()
		p.end()
	}
	return stack, true
}
