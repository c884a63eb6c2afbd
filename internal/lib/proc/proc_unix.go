//go:build unix

package proc

import (
	"fmt"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// detached starts a new session, which the terminal's Ctrl-C does not reach. The parent can then save its work before
// it ends the child.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// group is the process groups of a child and of all that it starts.
type group struct {
	mu  sync.Mutex
	ids []int
}

// add adds the group that a process leads.
func (g *group) add(pid int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if pid > 1 {
		g.ids = append(g.ids, pid)
	}
}

func (g *group) kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, id := range g.ids {
		_ = syscall.Kill(-id, syscall.SIGKILL)
	}
	g.ids = nil
}

func describeExit(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return "was killed by " + unix.SignalName(status.Signal())
	}
	return fmt.Sprintf("exited with status %d", state.ExitCode())
}
