package lockstep

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const supported = true

// socket makes system calls that the scheduler does not see. If one fails, the ordinary call after it reports why.
type socket struct {
	conn syscall.RawConn
	// The callbacks and their arguments are kept here, so that a call allocates nothing.
	poll, write func(fd uintptr)
	data        []byte
	sent        int
}

func newSocket(conn syscall.RawConn) *socket {
	s := &socket{conn: conn}
	s.poll = func(fd uintptr) {
		wanted := unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
		timeout := unix.NsecToTimespec(holdTime.Nanoseconds())
		_, _, _ = unix.RawSyscall6(
			unix.SYS_PPOLL, uintptr(unsafe.Pointer(&wanted)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	}
	s.write = func(fd uintptr) {
		data, size := unsafe.SliceData(s.data), uintptr(len(s.data))
		sent, _, errno := unix.RawSyscall6(
			unix.SYS_SENDTO, fd, uintptr(unsafe.Pointer(data)), size, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, 0, 0)
		if errno == 0 {
			s.sent = int(sent)
		}
	}
	return s
}

// await returns once there is something to read, holdTime has passed, or a signal has come.
func (s *socket) await() { _ = s.conn.Control(s.poll) }

// send writes as much as fits without waiting. The peer may take the core before it returns, and the scheduler would
// take that for a call that blocks.
func (s *socket) send(data []byte) int {
	s.data, s.sent = data, 0
	_ = s.conn.Control(s.write)
	return s.sent
}
