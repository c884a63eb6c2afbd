//go:build unix

package proc

import (
	"fmt"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Detached keeps Ctrl-C from a program: the trainer saves first, and then ends it.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Family is the process groups of a program and of all that it starts.
type Family struct {
	mu     sync.Mutex
	groups []int
}

// Adopt adds the group that a process leads.
func (f *Family) Adopt(pid int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if pid > 1 {
		f.groups = append(f.groups, pid)
	}
}

// Kill ends every member.
func (f *Family) Kill() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, group := range f.groups {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	f.groups = nil
}

// HowItEnded continues a sentence about a process that has.
func HowItEnded(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return "was killed by " + unix.SignalName(status.Signal())
	}
	return fmt.Sprintf("exited with status %d", state.ExitCode())
}
