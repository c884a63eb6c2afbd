//go:build !linux

package lockstep

import "syscall"

// Only Linux lets Go make a system call that the scheduler does not see.
const supported = false

type socket struct{}

func newSocket(syscall.RawConn) *socket { return nil }
func (*socket) await(bool) bool         { return true }
func (*socket) send([]byte) int         { return 0 }
