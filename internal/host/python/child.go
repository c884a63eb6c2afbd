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

// child runs one job in a Python process, and starts another process whenever that is lost. It is a [watchdog.Task].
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

// start starts a process, and reads its answer to the job. After an error the process may still be running.
func (c *child) start(ctx context.Context, answer any) (err error) {
	c.stop()
	c.mu.Lock()
	var p *process
	err = errClosed
	if !c.closed {
		p, err = startProcess(c.python, c.output)
	}
	c.process = p
	c.starting = err == nil
	c.lost = err != nil
	c.mu.Unlock()
	if err != nil {
		return err
	}
	stack := make(chan string, 1)
	cancelKill := context.AfterFunc(ctx, func() {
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
		if !cancelKill() {
			err = &watchdog.Stuck{Stack: <-stack}
		}
	}()
	if c.link, err = p.handshake(); err != nil {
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

// current gives the process, which may be nil, and whether it must be replaced.
func (c *child) current() (p *process, lost bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.process, c.lost
}

// reap waits for a process that has stopped answering to end, and says how it did.
func (c *child) reap() (how, lastOutput string) {
	p := c.markLost()
	p.Wait(exitTime)
	p.end()
	return p.HowItEnded(), p.lastOutput()
}

// exitError reaps the process, and gives an error that says how it ended.
func (c *child) exitError() error {
	how, lastOutput := c.reap()
	return fmt.Errorf("its Python process %s\n%s", how, lastOutput)
}

// markLost makes the next call start another process.
func (c *child) markLost() *process {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lost = true
	return c.process
}

// stop ends the process, and closes its files.
func (c *child) stop() {
	if p := c.markLost(); p != nil {
		p.release()
	}
}

func (c *child) close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.stop()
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
	if p := c.markLost(); p != nil {
		stack = p.stack()
		p.end()
	}
	return stack, true
}
