// Package watchdog finds work that is stuck. Each thread notes on its Heartbeat which call it is in,
// without reading a clock. The Watchdog times those calls from its own goroutine.
package watchdog

import (
	"sync"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// Phase is a kind of work. Each has its own time-out.
type Phase uint8

// The phases.
const (
	idle Phase = iota
	Starting
	Reset
	Step
	Opponent
	Learning
	Saving
	Acting // on a GPU
	phases
)

// Task is work that may get stuck. The watchdog calls it from its own goroutine.
type Task interface {
	Busy() Busy
	// Abort gives the stack of the code that is stuck, and ends that code if it can.
	Abort() (stack string, ended bool)
}

// Busy is how far a task has got. Any change to it is progress.
type Busy struct {
	// Call is the world or the turn that it is in, or -1 if it is between two.
	Call int
	// Starting means that it is making its worlds again.
	Starting bool
	// WaitingFor, if not empty, is what it is waiting for, which may take any time without being a hang.
	WaitingFor string
}

// Site is where a call is in the run.
type Site struct {
	finding.Place
	// Opponent names who is to move, in that phase.
	Opponent string
	// First means that the world has not made such a call yet, so it may be loading or compiling.
	First bool
}

// Owner is the thread that a heartbeat belongs to. It is called only while it is within Enter and Leave.
type Owner interface {
	Locate(phase Phase, call int) (Site, bool)
	// Abandon says that the owner is stuck for good, before the run stops without it.
	Abandon(*Hang)
}

// Hang is a call that outlasted its limit.
type Hang struct {
	*finding.Finding
	Phase Phase
	Call  int
	// Ended means that the code was ended, so the thread can go on.
	Ended bool
}

// Heartbeat is what one thread is doing.
type Heartbeat struct {
	mu      sync.Mutex
	owner   Owner // or nil
	phase   Phase
	task    Task
	entries uint64
	begun   int64         // the calls of this entry
	calls   [phases]int64 // that have returned
	hang    *Hang
}

// Enter marks the start of some calls.
func (p *Heartbeat) Enter(phase Phase, task Task, calls int) {
	p.mu.Lock()
	p.phase, p.task = phase, task
	p.entries++
	p.begun = int64(calls)
	p.mu.Unlock()
}

// Leave marks their end. It returns nil unless they were found to hang.
func (p *Heartbeat) Leave() *Hang {
	p.mu.Lock()
	hang := p.hang
	if hang == nil {
		p.calls[p.phase] += p.begun
	}
	p.phase, p.hang = idle, nil
	p.mu.Unlock()
	return hang
}
