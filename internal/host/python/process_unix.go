//go:build unix

package python

import (
	"syscall"
	"time"
)

// keeperTime is a little more than keeper.py, the worker's supervisor, takes to end it once its input has closed.
const keeperTime = 3 * time.Second

// stackTime is about how long a worker takes to write its stacks.
const stackTime = 50 * time.Millisecond

func askForStack(pid int) {
	if pid > 1 {
		_ = syscall.Kill(pid, syscall.SIGUSR1)
	}
}
