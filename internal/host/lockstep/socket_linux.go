package lockstep

import (
	"errors"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const supported = true

// socket makes system calls that the scheduler need not see. If one fails, the ordinary call after it reports why.
type socket struct {
	conn syscall.RawConn
	// The callbacks, and their arguments and results, are kept here so that a call allocates nothing.
	poll        func(fd uintptr) bool
	hold, ready bool
	write       func(fd uintptr)
	data        []byte
	sent        int
}

func newSocket(conn syscall.RawConn) *socket {
	s := &socket{conn: conn}
	s.poll = func(fd uintptr) bool {
		wanted := [1]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		if s.hold {
			timeout := unix.NsecToTimespec(holdTime.Nanoseconds())
			_, _, _ = unix.RawSyscall6(
				unix.SYS_PPOLL, uintptr(unsafe.Pointer(&wanted)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
		} else if _, err := unix.Poll(wanted[:], int(lookTime.Milliseconds())); err != nil && !errors.Is(err, unix.EINTR) {
			wanted[0].Revents = unix.POLLERR
		}
		s.ready = wanted[0].Revents != 0
		return true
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

// await waits a short while, and reports whether a read would now return at once.
// With hold, the thread keeps its place in the scheduler.
func (s *socket) await(hold bool) bool {
	s.hold = hold
	return s.conn.Read(s.poll) != nil || s.ready
}

// send writes as much as fits without waiting. The peer may take the core before it returns, and the scheduler would
// take that for a call that blocks.
func (s *socket) send(data []byte) int {
	s.data, s.sent = data, 0
	_ = s.conn.Control(s.write)
	return s.sent
}
