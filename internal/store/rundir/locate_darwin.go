package rundir

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// locate asks the system where an open folder is now. It gives "" if that cannot be known.
func locate(root *os.Root) string {
	self, err := root.Open(".")
	if err != nil {
		return ""
	}
	defer func() { _ = self.Close() }()
	var path [unix.PathMax]byte
	_, _, failure := syscall.Syscall(syscall.SYS_FCNTL, self.Fd(), unix.F_GETPATH, uintptr(unsafe.Pointer(&path)))
	if failure != 0 {
		return ""
	}
	return unix.ByteSliceToString(path[:])
}
