//go:build unix

package bridge

import (
	"fmt"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// keeperTime is a little more than keeper.py takes to end an abandoned worker.
const keeperTime = 3 * time.Second

// stackTime is about how long a worker takes to write its stacks.
const stackTime = 50 * time.Millisecond

func askForStack(pid int) {
	if pid > 1 {
		_ = syscall.Kill(pid, syscall.SIGUSR1)
	}
}

// detached keeps Ctrl-C from the worker: the trainer saves first, and then ends it.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// family is the process groups of the keeper and the worker. The keeper clears up by itself;
// this is for when it has been killed.
type family struct {
	mu     sync.Mutex
	groups []int
}

func (f *family) adopt(pid int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if pid > 1 {
		f.groups = append(f.groups, pid)
	}
}

func (f *family) kill() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, group := range f.groups {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	f.groups = nil
}

func (p *process) howItEnded() string {
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return "was killed by " + unix.SignalName(status.Signal())
	}
	return fmt.Sprintf("exited with status %d", p.cmd.ProcessState.ExitCode())
}
